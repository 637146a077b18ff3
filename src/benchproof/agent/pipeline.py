"""What a pipeline uses to time its own stages."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from contextlib import AbstractContextManager
    from typing import Any, TypeVar

    from .clock import Meter

    Before = TypeVar("Before")
    After = TypeVar("After")

_RESERVED = "kind benchmark summary name samples min median mean p95 p99 max total pass_ir_sizes"


class Stages:
    """One run of a pipeline. What is recorded twice under one name is added up."""

    def __init__(self, meter: Callable[[], Meter], size: Callable[[Any], int] | None) -> None:
        self._meter, self._size = meter, size
        self._figures: dict[tuple[str, str], list[int]] = {}
        self._sizes: dict[str, tuple[int, int]] = {}
        self._units: dict[str, float] = {}
        self._timing_phases = True

    def phase(self, name: str, *, kind: str = "phase") -> AbstractContextManager[None]:
        """Time the body of a `with` statement. `kind` is the record's `summary`."""
        if kind in ("", "pass", "memory"):
            raise ValueError(f"{kind!r} cannot be the kind of a phase")
        return _Span(self._meter() if self._timing_phases else None, self._list(kind, name))

    def run_pass(self, name: str, function: Callable[[Before], After], value: Before) -> After:
        """Time `function(value)`, count its allocations, and record the size before and after.

        A pass that returns None is taken to have changed `value` in place.
        """
        before = self._size(value) if self._size else 0
        with _Span(self._meter(), self._list("pass", name)):
            result = function(value)
        after = self._size(value if result is None else result) if self._size else 0
        so_far = self._sizes.get(name, (0, 0))
        self._sizes[name] = (so_far[0] + before, so_far[1] + after)
        return result

    def memory(self, name: str, size: int) -> None:
        """Record a number of bytes."""
        if size < 0:
            raise ValueError(f"the memory of {name!r} cannot be {size}")
        self._list("memory", name).append(int(size))

    def units(self, **counts: float) -> None:
        """Say how much a run handles, as in `units(line=900)`. Each unit gives a rate."""
        self._units.update(counts)

    def _list(self, kind: str, name: str) -> list[int]:
        if not name:
            raise ValueError("a stage needs a name")
        return self._figures.setdefault((kind, name), [])


class _Span:
    def __init__(self, meter: Meter | None, figures: list[int]) -> None:
        self._meter, self._figures = meter, figures
        self._began = 0

    def __enter__(self) -> None:
        if self._meter:
            self._meter.open()
            self._began = self._meter.tick()

    def __exit__(self, *_: object) -> None:
        if self._meter:
            self._figures.append(self._meter.close(self._began, self._meter.tick()))


def check_labels(fields: Iterable[str]) -> None:
    for field in fields:
        stem = field[:-3] if field.endswith("_ns") else field
        if stem in _RESERVED.split() or field.startswith("mean_"):
            raise ValueError(f"{field!r} is a field of every summary record; choose another name")
