"""For the audit: pytest-benchmark's own fixture does the timing, and we write down its mean."""

from __future__ import annotations

import math
import os
import random
from collections.abc import Callable, Iterator, Mapping
from time import process_time, thread_time
from typing import Any

import pytest

from . import records
from .case import Case
from .clock import Clock
from .harness import Harness
from .policy import PADDING
from .sampling import level_the_collector
from .work import on_a_roomy_stack

_LONG_CALL_NS = 1e6


def _agree_on_the_calls(fixture: Any, call_ns: int) -> None:
    """With few calls, one more can bring a whole collection. So both sides make the same number.

    It is drawn for each round, or the same collection could always fall just outside one side's.
    """
    if call_ns >= _LONG_CALL_NS and hasattr(fixture, "_max_time"):
        drawn = 0.75 + len(os.environ.get(PADDING, "")) % 32 / 64
        calls = math.ceil(fixture._max_time * 1e9 * drawn / call_ns)
        fixture._min_rounds, fixture._max_time = max(fixture._min_rounds, calls), 0


class TheirFixture:
    def __init__(self, session: Any, harness: Harness, cases: Mapping[pytest.Item, Case]) -> None:
        """`session` is pytest-benchmark's."""
        self._harness, self._cases = harness, cases
        share, options = (harness.turns.own_way or {})["share"], session.options
        options["max_time"] = float(options["max_time"]) * share
        options["min_rounds"] = math.ceil(options["min_rounds"] * share)
        # `addopts` often turns benchmarks off for everyday runs. And nothing is to be saved.
        session.disabled = session.skip = False
        session.save = session.autosave = session.json = session.histogram = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: Any) -> Iterator[None]:
        fixture = item.funcargs.get("benchmark") if item in self._cases else None
        if fixture is not None:
            case, theirs = self._cases[item], type(fixture)
            # It insists on a fixture of its own class.
            methods = {name: self._timed(case, theirs, name) for name in ("__call__", "pedantic")}
            fixture.__class__ = type(theirs.__name__, (theirs,), methods)
        yield

    def _timed(self, case: Case, theirs: type, method: str) -> Callable[..., Any]:
        def timed(fixture: Any, /, *args: Any, **kwargs: Any) -> Any:
            turns = self._harness.turns
            random.seed(0)
            turns.announce(case)
            fixture.disabled |= turns.only_company  # which makes one call
            _agree_on_the_calls(fixture, turns.advice.get("call_ns", 0))
            level_the_collector()
            # Its set-up between rounds would be taken for time that it had to itself.
            with turns.own_turn(alone=method == "pedantic") as parallel:
                (clock := Clock(wall_only=parallel)).open()
                began = clock.tick()
                result = on_a_roomy_stack(getattr(theirs, method))(fixture, *args, **kwargs)
                share = clock.own_share(began)
            if found := fixture.stats:
                calls = found.iterations * found.stats.rounds
                by_the_wall = getattr(fixture, "_timer", None) not in (process_time, thread_time)
                total = round(found.stats.mean * calls * 1e9 * (share if by_the_wall else 1))
                self._harness.rows[case.key] = records.bench_end(case, calls, [total])
            return result

        return timed
