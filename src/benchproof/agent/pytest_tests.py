"""Observes ordinary pytest tests. For rounds it repeats them, each time with fresh fixtures."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .ledger import ledger
from .observer import Observer
from .policy import FAILED, SKIPPED
from .process_clock import clock
from .pytest_collecting import can_be_spared


def register(config: pytest.Config) -> None:
    observer = Observer()
    names: dict[int, str] = {}
    config.option.maxfail, config.option.continue_on_collection_errors = 0, True
    config.pluginmanager.register(_Charging(observer, names), "benchproof-session")
    running = _Repeating if observer.repeats else _AsUsual
    config.pluginmanager.register(running(observer, names), "benchproof-running")


class _Plugin:
    def __init__(self, observer: Observer, names: dict[int, str]) -> None:
        self._observer, self._names = observer, names
        self._reports: list[pytest.TestReport] = []


class _Charging(_Plugin):
    """Chooses the tests, and charges each for its own code and its fixtures', but not pytest's."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_pycollect_makemodule(self, parent: pytest.Collector) -> Generator[None, Any, None]:
        module = (yield).get_result()
        spare = can_be_spared(module, parent)
        if spare and not self._observer.needs_file(module.nodeid, _path(module)):
            vars(module)["collect"] = list

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        began = clock.now()
        if (report := (yield).get_result()).failed:
            ledger.current.time -= clock.now() - began  # describing an error is no start-up
            self._observer.unloaded(report.nodeid, report.longreprtext)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Iterator[None]:
        observer, names = self._observer, self._names
        # xdist adds to an item's name, which is also its hash.
        names.update({id(item): observer.name(item.nodeid) for item in items})
        yield
        names.update({id(i): observer.name(i.nodeid) for i in items if id(i) not in names})
        # Benchmarks have their own check.
        items[:] = [
            item
            for item in items
            if observer.wants(names[id(item)], _path(item))
            and "benchmark" not in getattr(item, "fixturenames", ())
        ]
        if observer.repeats:
            items.sort(key=lambda item: observer.places[names[id(item)]])

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        with self._observer.queries.during(), ledger.charging(self._observer.charges):
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        with ledger.charging(self._observer.charges):
            yield
        if fixturedef.scope in ("session", "package"):
            self._observer.share()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Iterator[None]:
        with ledger.charging(self._observer.charges):
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Iterator[None]:
        if factory := self._observer.repeats and getattr(session.config, "_tmp_path_factory", None):
            factory.getbasetemp()  # a fork would leave its own behind
        with self._observer.rounds(len(session.items)):
            yield

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        codes, config = pytest.ExitCode, session.config
        ended = session.exitstatus in (codes.OK, codes.TESTS_FAILED, codes.NO_TESTS_COLLECTED)
        hands_out = config.pluginmanager.has_plugin("dsession")
        self._observer.finish(not hands_out, ended and not hasattr(config, "workerinput"))


class _AsUsual(_Plugin):
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        with self._observer.once(self._names[id(item)], _path(item), item.user_properties) as found:
            self._reports.clear()
            yield
            found["problem"] = _problem(self._reports)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)


class _Repeating(_Plugin):
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: pytest.Item | None) -> bool:
        names = dict(item.dtest.globs) if hasattr(item, "dtest") else None
        self._observer.repeat(
            self._names[id(item)], partial(_once, item, names), item.user_properties
        )
        pytest.CallInfo.from_call(
            lambda: item.session._setupstate.teardown_exact(nextitem), "teardown"
        )
        return True


def _once(item: Any, doctest_names: dict[str, object] | None) -> str | None:
    if doctest_names is not None:  # doctest empties them
        item.dtest.globs = dict(doctest_names)
    if isinstance(item, pytest.Function) and isinstance(item.parent, pytest.Class):
        vars(item).pop("_instance", None)  # a method gets a new object
        item._obj = None
    del item._report_sections[:], item.user_properties[:]
    # With its parent as the next one, only what is its own is torn down.
    return _problem(runtestprotocol(item, log=False, nextitem=item.parent))


def _problem(reports: list[pytest.TestReport]) -> str | None:
    if any(report.failed for report in reports):
        return FAILED
    return SKIPPED if any(report.skipped for report in reports) else None


def _path(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)
