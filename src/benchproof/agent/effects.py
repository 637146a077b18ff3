"""Noticing that a test reaches beyond its process, from the interpreter's audit events."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STARTS_A_PROCESS, HAS_EFFECTS = "starts_a_process", "has_effects"
_STARTS = ("subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.system")
_MAKES = ("os.mkdir", "tempfile.mkstemp", "tempfile.mkdtemp")
_SENDS = ("socket.connect", "socket.sendto")
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_WATCHED = frozenset((*_STARTS, *_MAKES, *_SENDS, "socket.bind", "open"))


def watch(root: str, note: Callable[[str], None]) -> None:
    """What a process makes for itself, a temporary folder or a server, is not outside."""
    own, served = {root, os.path.realpath(root), "/dev", "/proc"}, []
    absolute, is_folder = os.path.abspath, os.path.isdir

    def is_outside(path: str) -> bool:
        above = (path[:at] for at, letter in enumerate(f"{path}/") if letter == "/")
        return own.isdisjoint(above) and "__pycache__" not in path and not is_folder(path)

    def hear(event: str, details: tuple[Any, ...]) -> None:
        if event not in _WATCHED:
            return
        if event in _STARTS:
            note(STARTS_A_PROCESS)
        elif event == "socket.bind":
            served.append(details[1])
        elif event in _SENDS:
            host = details[1][0] if isinstance(details[1], tuple) else None
            if not (served and (host in _LOOPBACK or details[1] in served)):
                note(HAS_EFFECTS)
        elif not isinstance(details[0], int) and os.path.isabs(path := os.fsdecode(details[0])):
            if event in _MAKES:
                own.update(() if is_folder(path) else [absolute(path)])
            elif details[2] & (os.O_WRONLY | os.O_RDWR) and is_outside(absolute(path)):
                note(HAS_EFFECTS)

    sys.addaudithook(hear)
