"""Counting how often files are opened, by any process and however briefly."""

import ctypes
import os
import struct
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

_IN_OPEN = 0x20
_IN_CLOSE_NOWRITE = 0x10  # only so that the kernel does not merge two opens into one event
_IN_Q_OVERFLOW = 0x4000
_EVENT = struct.Struct("iIII")


class OpenCounter:
    """Counts how often files are opened. Without Linux's inotify it counts none."""

    def __init__(self, files: Sequence[Path], bytecode: Mapping[str, str]) -> None:
        self._bytecode = bytecode
        self._files = set(files)
        self._folders: dict[int, Path] = {}
        self._descriptor = -1
        self.complete = False
        """No opening can have been missed."""

    def __enter__(self) -> Self:
        if sys.platform == "linux" and self._files:
            self._descriptor = ctypes.CDLL(None).inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            self.complete = self._descriptor >= 0
            self._watch()
        return self

    def _watch(self) -> None:
        add_watch, events = ctypes.CDLL(None).inotify_add_watch, _IN_OPEN | _IN_CLOSE_NOWRITE
        folders = {file.parent for file in self._files}
        for folder in folders | {f / name for f in folders for name in self._bytecode}:
            watch = add_watch(self._descriptor, bytes(folder), events)
            self._folders[watch] = folder
            self.complete &= watch >= 0 or not folder.is_dir()

    def __exit__(self, *_: object) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)

    def opened(self) -> Counter[Path]:
        """Since the last call."""
        counts = Counter[Path]()
        if self._descriptor < 0:
            return counts
        self._watch()  # the last run may have made a folder of bytecode
        with suppress(BlockingIOError):
            while True:
                events, offset = os.read(self._descriptor, 65536), 0
                while offset < len(events):
                    watch, mask, _, length = _EVENT.unpack_from(events, offset)
                    offset += _EVENT.size + length
                    name = os.fsdecode(events[offset - length : offset].rstrip(b"\0"))
                    self.complete &= not mask & _IN_Q_OVERFLOW
                    if mask & _IN_OPEN and (file := self._file(watch, name)) in self._files:
                        counts[file] += 1
        return counts

    def _file(self, watch: int, name: str) -> Path:
        folder = self._folders[watch]
        if ending := self._bytecode.get(folder.name):
            return folder.parent / (name.partition(".")[0] + ending)
        return folder / name
