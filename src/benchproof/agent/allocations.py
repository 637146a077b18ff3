"""Counting every allocation between two marks, with memray."""

from __future__ import annotations

import gc
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    _T = TypeVar("_T")

LIBRARIES = "BENCHPROOF_LIBRARIES"
"""Where benchproof's own memray is. It serves any interpreter of the same version."""
LONGEST_COUNTED_NS = 1_000_000
"""A longer call is counted only on request, since counting makes it up to 30 times slower."""
# A mark is a mapping of a size that nothing else asks for, so it stands out in the capture.
_MARK_BYTES = 4099


class Tally:
    """A meter whose figure is the number of a span in the capture."""

    def __init__(self) -> None:
        self._spans = 0
        self._counts: list[tuple[int, int, int]] = []

    def open(self) -> None:
        pass

    def tick(self) -> int:
        mmap.mmap(-1, _MARK_BYTES).close()
        return 0

    def close(self, began: int, ended: int) -> int:
        self._spans += 1
        return self._spans - 1

    def count(self, span: int, empty: int) -> tuple[int, int, int] | None:
        """Return a span's allocations, frees and bytes, less those of the `empty` span."""
        if len(self._counts) != self._spans:  # a mark went astray, so no span can be trusted
            return None
        made, freed, size = (max(a - b, 0) for a, b in zip(self._counts[span], self._counts[empty]))
        return made, freed, size

    @contextmanager
    def tracking(self) -> Iterator[None]:
        """Starting memray takes some 20 ms, so one capture should serve many spans."""
        import tempfile

        path = sys.path[:]
        sys.path += filter(None, [os.environ.get(LIBRARIES)])
        try:
            import memray

            with tempfile.TemporaryDirectory(prefix="benchproof-") as folder:
                destination = memray.FileDestination(f"{folder}/capture", compress_on_exit=False)
                with memray.Tracker(destination=destination, trace_python_allocators=True):
                    sys.setprofile(None)  # memray's own hook would allocate a frame for each call
                    yield
                with memray.FileReader(f"{folder}/capture") as reader:
                    self._counts = _split(reader, memray.AllocatorType)
        finally:
            sys.path[:] = path


def steadily(run: Callable[[], _T]) -> _T:
    """Run it twice, and return the second result, whose counts do not depend on earlier code.

    A collection refills the interpreter's free lists, which spares later code some allocations.
    So a full one empties them first, and no other follows. From 3.12 on, code also allocates when
    it first runs after a profiler's hook has come and gone.
    """
    thresholds = gc.get_threshold()
    gc.collect()
    gc.set_threshold(0)
    try:
        run()
        return run()
    finally:
        gc.set_threshold(*thresholds)


def _split(reader: Any, kinds: Any) -> list[tuple[int, int, int]]:
    frees = {int(kinds.FREE), int(kinds.PYMALLOC_FREE), int(kinds.MUNMAP)}
    records = reader.get_allocation_records()
    counts = []
    for record in records:
        if record.size != _MARK_BYTES or record.allocator != kinds.MMAP:
            continue
        made = freed = total = 0
        for record in records:
            if record.allocator in frees:
                freed += 1
            elif (size := record.size) == _MARK_BYTES and record.allocator == kinds.MMAP:
                break
            else:
                made += 1
                total += size
        counts.append((made, freed, total))
    return counts
