"""For the audit: pytest-benchmark's own fixture does the timing, and we write down its mean."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Mapping
from typing import Any

import pytest

from . import records
from .case import Case
from .harness import Harness


class OwnWay:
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
            random.seed(0)
            self._harness.turns.announce(self._cases[item])
        yield
        found = getattr(fixture, "stats", None)
        if found and found.stats.data:
            case, calls = self._cases[item], found.iterations * found.stats.rounds
            total = round(found.stats.mean * calls * 1e9)
            self._harness.rows[case.key] = records.bench_end(case, calls, [total])
