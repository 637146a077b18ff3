"""Repeats ordinary pytest tests, each time with fresh fixtures of its own."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .pytest_collecting import collect_only_if_selected
from .repeating import FAILS, SKIPPED, Repeater


class OrdinaryTests:
    def __init__(self, config: pytest.Config) -> None:
        self._repeater = Repeater()
        config.option.maxfail, config.option.continue_on_collection_errors = 0, True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_pycollect_makemodule(self, parent: pytest.Collector) -> Generator[None, Any, None]:
        selected = "\n".join(self._repeater.harness.selection or ())
        collect_only_if_selected((yield).get_result(), parent, selected)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Iterator[None]:
        yield
        # Benchmarks have their own check.
        items[:] = [
            item
            for item in items
            if self._repeater.is_selected(_name(item))
            and "benchmark" not in getattr(item, "fixturenames", ())
        ]
        if (order := self._repeater.harness.selection) and self._repeater.repeats:
            items.sort(key=lambda item: order[_name(item)])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        repeats = self._repeater.repeats
        # With its parent as the next one, only what is its own is torn down.
        once = partial(_once, item, item.parent if repeats else nextitem, not repeats)
        self._repeater.observe(_name(item), once, item.user_properties)
        if repeats:
            pytest.CallInfo.from_call(
                lambda: item.session._setupstate.teardown_exact(nextitem), "teardown"
            )
        return True

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        with self._repeater.queries.during(), self._repeater.on_the_clock():
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self) -> Iterator[None]:
        with self._repeater.on_the_clock():
            yield

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._repeater.finish()
        if self._repeater.harness.selection is not None:
            session.exitstatus = pytest.ExitCode.OK


def _once(item: Any, following: Any, log: bool) -> str | None:
    if getattr(item, "_instance", None) is not None and not log:  # a method gets a new object
        item._obj = None
        del item._instance
    del item._report_sections[:], item.user_properties[:]
    reports = runtestprotocol(item, log=log, nextitem=following)
    if any(report.failed for report in reports):
        return FAILS
    return SKIPPED if any(report.skipped for report in reports) else None


def _name(item: pytest.Item) -> str:
    """On one line, and without the path of this side."""
    name = item.nodeid.replace(os.environ.get("BENCHPROOF_ROOT", "\0") + os.sep, "")
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name).strip()
