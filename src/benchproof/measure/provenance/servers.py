"""The servers that setups have left running."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchproof.measure.conventions import Conventions
from benchproof.measure.launcher import procfs

_LISTENING_TCP, _LISTENING_UNIX = "0A", "00010000"


class Listening(NamedTuple):
    addresses: frozenset[str]
    own_files: set[Path]
    """The code in its side's checkout that it has mapped, or that its arguments name."""
    interprets: bool


def left_running(root: Path) -> list[int]:
    """Find the side's processes among our descendants. The launcher adopts any orphans."""
    mark = b"BENCHPROOF_ROOT=" + os.fsencode(root)
    pids = [pid for pid, _ in procfs.family(os.getpid())]
    return [pid for pid in pids[1:] if mark in procfs.read(f"/proc/{pid}/environ").split(b"\0")]


def servers(root: Path, conventions: Conventions) -> list[Listening]:
    found = []
    for pid in left_running(root):
        with suppress(OSError):
            if addresses := addresses_of(pid):
                cwd, program = (Path(f"/proc/{pid}", link).readlink() for link in ("cwd", "exe"))
                words = re.split(r"[\0:]", os.fsdecode(procfs.read(f"/proc/{pid}/cmdline")))
                stems = (word.replace(".", "/") for word in words if len(word) < 200)
                modules = (cwd / (stem + end) for stem in stems for end in conventions.interpreted)
                files = {*map(Path, procfs.code_files(pid)), *modules}
                own = {
                    file
                    for file in files
                    if file.is_relative_to(root) and conventions.is_code(file)
                }
                found.append(Listening(addresses, own, conventions.is_interpreter(program.name)))
    return found


def addresses_of(pid: int) -> frozenset[str]:
    """Return the ports and socket paths on which the process listens."""
    sockets = set()
    for link in procfs.entries(f"/proc/{pid}/fd"):
        with suppress(OSError):
            sockets.add(str(Path(link).readlink()).removeprefix("socket:[").removesuffix("]"))
    found = set()
    for table in ("tcp", "tcp6", "unix") if any(map(str.isdecimal, sockets)) else ():
        with suppress(OSError):
            text = Path(f"/proc/{pid}/net/{table}").read_text(errors="replace")
            for row in map(str.split, text.splitlines()[1:]):
                if table != "unix" and row[3] == _LISTENING_TCP and row[9] in sockets:
                    found.add(f"port {int(row[1].rpartition(':')[2], 16)}")
                elif table == "unix" and row[3] == _LISTENING_UNIX and row[6] in sockets:
                    found.update(path for path in row[7:8] if path.startswith("/"))
    return frozenset(found)
