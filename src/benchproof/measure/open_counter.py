"""Noticing a workload that reads the user's working tree, where it should read its own checkout.

However that comes about (a script that resets PYTHONPATH, `python -I`, a linked package), both
sides then run the same code, and every change looks like none.
"""

import ctypes
import os
import struct
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

_IN_OPEN = 0x20
_IN_CLOSE_NOWRITE = 0x10  # only so that the kernel does not merge two opens into one event
_EVENT = struct.Struct("iIII")


class OpenCounter:
    """Counts how often files are opened. Without Linux's inotify it counts none."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = set(files)
        self._folders: dict[int, Path] = {}
        self._descriptor = -1

    def __enter__(self) -> Self:
        if sys.platform == "linux" and self._files:
            self._descriptor = ctypes.CDLL(None).inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            self._watch()
        return self

    def _watch(self) -> None:
        add_watch, events = ctypes.CDLL(None).inotify_add_watch, _IN_OPEN | _IN_CLOSE_NOWRITE
        folders = {file.parent for file in self._files}
        for folder in folders | {folder / "__pycache__" for folder in folders}:
            self._folders[add_watch(self._descriptor, bytes(folder), events)] = folder

    def __exit__(self, *_: object) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)

    def opened(self) -> Counter[Path]:
        """Since the last call."""
        counts = Counter[Path]()
        if self._descriptor < 0:
            return counts
        self._watch()  # the last run may have made a __pycache__
        with suppress(BlockingIOError):
            while True:
                events, offset = os.read(self._descriptor, 65536), 0
                while offset < len(events):
                    watch, mask, _, length = _EVENT.unpack_from(events, offset)
                    offset += _EVENT.size + length
                    name = os.fsdecode(events[offset - length : offset].rstrip(b"\0"))
                    if mask & _IN_OPEN and (file := self._file(watch, name)) in self._files:
                        counts[file] += 1
        return counts

    def _file(self, watch: int, name: str) -> Path:
        folder = self._folders[watch]
        if folder.name == "__pycache__":
            return folder.parent / f"{name.partition('.')[0]}.py"
        return folder / name


def shared_file(rounds: Sequence[Counter[Path]]) -> Path | None:
    """A file that both sides opened alike in every round, as an editor hardly would."""
    if len(rounds) < 2:
        return None
    # The first round may have read bytecode from a folder that was too new to be watched.
    even = (f for f in rounds[0] if all(later[f] and later[f] % 2 == 0 for later in rounds[1:]))
    return min(even, default=None)
