"""The `benchmark` fixture, as tests written for pytest-benchmark or pytest-codspeed expect it."""

from __future__ import annotations

import random
import statistics
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import GeneratorType
from typing import TYPE_CHECKING, Any

from . import records
from .case import Case
from .clock import Clock
from .harness import Harness
from .sampling import Sampler
from .work import Work

if TYPE_CHECKING:
    import pytest

    from .work import Arguments


_FIGURES = (
    "min max mean stddev rounds median iqr q1 q3 iqr_outliers stddev_outliers outliers ld15iqr "
    "hd15iqr ops total iterations data"
)
_DESCRIPTIVE = ("name", "fullname", "group", "param", "params", "extra_info", "options")
_OPTIONS = "disable_gc timer min_rounds max_time min_time warmup"


class Stats:
    """A benchmark's figures in seconds, which tests read as attributes, items or under `.stats`."""

    def __init__(self, fixture: BenchmarkFixture, evals: int, totals: list[int]) -> None:
        vars(self).update({name: getattr(fixture, name) for name in _DESCRIPTIVE})
        self.fixture, self.cprofile_stats = fixture, None
        self.data = [max(total, 1) / evals / 1e9 for total in totals]
        ordered = self.sorted_data = sorted(self.data)
        self.iterations, self.rounds, self.total = evals, len(ordered), sum(ordered)
        self.min, self.max, self.median = ordered[0], ordered[-1], statistics.median(ordered)
        self.mean, self.ops = self.total / self.rounds, self.rounds / self.total
        self.q1, self.q3 = ordered[self.rounds // 4], ordered[self.rounds * 3 // 4]
        self.iqr = self.q3 - self.q1
        self.stats, self.has_error = self, False
        low, high = self.q1 - 1.5 * self.iqr, self.q3 + 1.5 * self.iqr
        usual = [time for time in ordered if low <= time <= high]
        self.ld15iqr, self.hd15iqr, self.iqr_outliers = (
            usual[0],
            usual[-1],
            self.rounds - len(usual),
        )

    @property
    def stddev_outliers(self) -> int:
        deviation = self.stddev
        return sum(abs(time - self.mean) > deviation for time in self.data)

    @property
    def outliers(self) -> str:
        return f"{self.stddev_outliers};{self.iqr_outliers}"

    def as_dict(self, *_: object, flat: bool = False, **__: object) -> dict[str, Any]:
        """Stand in for both of pytest-benchmark's `as_dict`, so give the figures in both places."""
        figures = {name: getattr(self, name) for name in _FIGURES.split()}
        described = {name: getattr(self, name) for name in _DESCRIPTIVE}
        return {**described, **figures, **({} if flat else {"stats": figures})}

    @property
    def stddev(self) -> float:
        return statistics.stdev(self.data) if self.rounds > 1 else 0

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def get(self, name: str, default: Any = None) -> Any:
        return getattr(self, name, default)


class BenchmarkFixture:
    def __init__(self, item: pytest.Item, case: Case, harness: Harness, disabled: bool) -> None:
        marker, callspec = item.get_closest_marker("benchmark"), getattr(item, "callspec", None)
        options = marker.kwargs if marker else {}
        self.name, self.fullname = item.name, item.nodeid
        self.param: str | None = callspec and callspec.id
        self.params: dict[str, Any] | None = callspec and callspec.params
        self.group: object = options.get("group")
        self.extra_info: dict[str, Any] = {}
        self.options = {
            name: options.get(name, item.config.getoption(f"benchmark_{name}", None))
            for name in _OPTIONS.split()
        }
        self.disabled, self.enabled = disabled, not disabled
        self.stats: Stats | None = None
        self._case, self._harness = case, harness
        self._used = self.has_error = False
        flag = item.config.getoption("benchmark_disable_gc", False)
        self._collect = not options.get("disable_gc", flag)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function_to_benchmark = args[0] if args else kwargs.pop("function_to_benchmark")
        args = args[1:]
        work = Work(function_to_benchmark, lambda: (args, kwargs), None, self._collect)
        measured, count = self._begin()
        result = self._measure(work, count) if measured else self._once(work)
        if work.awaited and sys.modules["asyncio"]._get_running_loop():
            return function_to_benchmark(*args, **kwargs)  # an async test may go on to await it
        return result

    def _measure(self, work: Work, count: bool | None) -> Any:
        row = self._harness.measure(self._case, work, work, count)
        self._harness.count_allocations()
        self.stats = Stats(self, row["evals"], row["sample_total_ns"])
        if isinstance(work.result, GeneratorType):
            message = f"{self._case.name} times the making of a generator, and none of its work"
            self._harness.turns.remark("generator_not_drained", message)
        return work.result

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        """Make exactly the calls that are asked for, so allocations are not counted."""
        if rounds < 1 or iterations < 1 or warmup_rounds < 0:
            raise ValueError("pedantic needs at least one round and one iteration")
        if setup and iterations > 1:
            raise ValueError("with `setup`, `iterations` must be 1")

        def prepare() -> Arguments:
            made = setup() if setup else None
            if made and (args or kwargs):
                raise TypeError("give the arguments either through `setup` or directly")
            return made or (args, kwargs or {})

        work = Work(target, prepare, teardown, self._collect)
        if not self._begin()[0]:
            return self._once(work)
        sampler = Sampler(partial(work.sample, keep=True), self._harness.turns, work.start_trace())
        sampler.measure_exactly(rounds, iterations, warmup_rounds)
        self._harness.add(self._case, sampler)
        self._harness.turns.tell_queries(work.queries.told())
        self.stats = Stats(self, sampler.evals, sampler.totals)
        return work.result

    def weave(self, *_: object, **__: object) -> None:
        raise NotImplementedError("benchproof does not support benchmark.weave")

    def _begin(self) -> tuple[bool, bool | None]:
        if self._used:
            raise RuntimeError("the benchmark fixture can be used only once in a test")
        self._used = True
        random.seed(0)  # as pytest-codspeed does, and it gives both sides the same draws
        return (False, False) if self.disabled else self._harness.turns.announce(self._case)

    def _once(self, work: Work) -> Any:
        self.stats = Stats(self, 1, [work.sample(1, Clock(), keep=True)])
        return work.result

    def _annotate(self, properties: Sequence[tuple[str, object]]) -> None:
        """Add the group and extra figures after the test, which may set them at any point."""
        if row := self._harness.rows.get(self._case.key):
            if self.group is not None:
                row["group"] = records.plain(str(self.group))
            if self.extra_info:
                row["extra_info"] = records.plain(self.extra_info)
            if numbers := self._harness.numbers([*properties, *self.extra_info.items()]):
                row["own_figures"] = numbers
