"""Counting how often files are opened, by any process and however briefly."""

import ctypes
import os
import struct
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from benchproof.agent.system import LINUX

_IN_OPEN = 0x20
_IN_CLOSE_NOWRITE = 0x10  # only so that the kernel does not merge two opens into one event
_IN_Q_OVERFLOW, _IN_ISDIR = 0x4000, 0x40000000
_EVENT = struct.Struct("iIII")
_SECONDS_A_READ = 0.05  # the kernel keeps only some thousands of events


class OpenCounter:
    """Counts the openings of the folders and their files, or none without Linux's inotify. The
    kernel may refuse more folders at some point, so the important ones come first."""

    def __init__(self, folders: Iterable[str], bytecode: Mapping[str, str]) -> None:
        self._bytecode, self._wanted = bytecode, list(dict.fromkeys(folders))
        self._folders: dict[int, str] = {}
        self._counts = Counter[tuple[int, bytes]]()
        self._descriptor = -1
        self._lock, self._ended = threading.Lock(), threading.Event()
        self.complete = False
        """No opening can have been missed."""

    def __enter__(self) -> Self:
        if LINUX and self._wanted:
            self._descriptor = ctypes.CDLL(None).inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            self.complete = self._descriptor >= 0
        if self.complete:
            self._watch([*self._wanted, *self._caches()])
            threading.Thread(target=self._keep_reading, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def opened(self) -> Counter[Path]:
        """Count the openings since the last call."""
        found = Counter[Path]()
        if self._descriptor >= 0:
            self._read()
            with self._lock:
                counts, self._counts = self._counts, Counter()
            for (watch, name), count in counts.items():
                found[self._file(watch, os.fsdecode(name))] += count
            self._watch(self._caches())  # the last run may have made one
        return found

    def _caches(self) -> list[str]:
        return [f"{folder}/{name}" for folder in self._wanted for name in self._bytecode]

    def _watch(self, folders: list[str]) -> None:
        add_watch, events = ctypes.CDLL(None).inotify_add_watch, _IN_OPEN | _IN_CLOSE_NOWRITE
        for folder in folders:
            watch = add_watch(self._descriptor, os.fsencode(folder), events)
            self._folders.setdefault(watch, folder)
            self.complete &= watch >= 0 or not Path(folder).is_dir()

    def _keep_reading(self) -> None:
        """Read events until the end, then close, which would make a caller wait for the kernel."""
        while not self._ended.wait(_SECONDS_A_READ):
            self._read()
        os.close(self._descriptor)

    def _read(self) -> None:
        with self._lock, suppress(BlockingIOError):
            while True:
                events, offset = os.read(self._descriptor, 65536), 0
                while offset < len(events):
                    watch, mask, _, length = _EVENT.unpack_from(events, offset)
                    offset += _EVENT.size + length
                    self.complete &= not mask & _IN_Q_OVERFLOW
                    if mask & _IN_OPEN and not (mask & _IN_ISDIR and length):
                        self._counts[watch, events[offset - length : offset].rstrip(b"\0")] += 1

    def _file(self, watch: int, name: str) -> Path:
        folder = Path(self._folders[watch])
        if name and (ending := self._bytecode.get(folder.name)):
            return folder.parent / (name.partition(".")[0] + ending)
        return folder / name
