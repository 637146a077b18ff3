"""Runs a pytest-benchmark or pytest-codspeed suite with our harness.

pytest finds this plugin only in a folder that benchproof adds to a measured process's PYTHONPATH.
"""

from __future__ import annotations

import inspect
import os
import random
import sys
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

import pytest

from .case import Case
from .harness import BadSetting, Harness
from .policy import OBSERVATIONS, ONLY_BENCHMARKS
from .pytest_collecting import can_be_spared
from .pytest_fixture import BenchmarkFixture
from .pytest_own_way import TheirFixture
from .pytest_stand_in import allow_hooks, stand_in

_NAMES = ("benchmark", "codspeed_benchmark")
"""Of both the fixtures and the markers."""
_SEEDS = ("randomly_seed", "random_order_seed", "hypothesis_seed")
_RIVALS = (
    *("benchmark", "pytest_benchmark.plugin", "pytest-benchmark"),
    *("codspeed", "pytest_codspeed.plugin", "codspeed_plugin"),
)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser
) -> Iterator[None]:
    stand_in(parser)
    # A least coverage is never reached by a few tests, nor by calls that are timed untraced.
    early_config.known_args_namespace.cov_fail_under = 0
    if os.environ.get("BENCH_SELECT") or OBSERVATIONS in os.environ:
        early_config.known_args_namespace.cov_source = []
    yield


def pytest_plugin_registered(plugin: object, manager: pytest.PytestPluginManager) -> None:
    allow_hooks(plugin, manager)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Iterator[None]:
    if getattr(config.option, "numprocesses", None):
        config.option.maxfail = 0  # xdist reads it before any test is known
        # Its workers would disturb each other. A run with no benchmark never gets a selection.
        if os.environ.get("BENCH_SELECT"):
            config.option.numprocesses, config.option.dist = 0, "no"
    for seed in _SEEDS if OBSERVATIONS in os.environ else ():  # both sides must draw alike
        if not str(getattr(config.option, seed, 0)).isdigit():
            setattr(config.option, seed, 1 if seed == "randomly_seed" else "1")
    # A checkout has no saved run to compare with.
    config.option.benchmark_compare = config.option.benchmark_compare_fail = None
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> Iterator[None]:
    """The other plugins have added their flags and hooks. Ours comes last, so its fixtures win."""
    config, manager = session.config, session.config.pluginmanager
    for name in _NAMES:
        config.addinivalue_line("markers", f"{name}: measured by benchproof")
    if OBSERVATIONS in os.environ:
        from . import pytest_tests

        pytest_tests.register(config)
        yield
        return
    try:
        harness = Harness()
    except BadSetting as error:
        pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
    own = harness.turns.own_way
    theirs = manager.get_plugin("pytest-benchmark") if own and not own["stand_in"] else None
    for name in _RIVALS:
        if manager.has_plugin(name) and not (theirs and "benchmark" in name):
            manager.unregister(name=name)
    benchmarks = Benchmarks(config, harness)
    manager.register(benchmarks, "benchproof-session")
    manager.register(
        TheirFixture(theirs, harness, benchmarks.cases) if theirs else _UsualName(benchmarks),
        "benchproof-fixture",
    )
    yield


class _UsualName:
    def __init__(self, benchmarks: Benchmarks) -> None:
        self._benchmarks = benchmarks

    @pytest.fixture(name="benchmark")
    def _benchmark(self, request: pytest.FixtureRequest) -> BenchmarkFixture:
        return self._benchmarks.fixture(request.node)


class Benchmarks:
    def __init__(self, config: pytest.Config, harness: Harness) -> None:
        # `addopts` often turns benchmarks off for everyday runs; only a typed flag counts here.
        typed = config.invocation_params.args
        self._skipped = "--benchmark-skip" in typed and "--benchmark-only" not in typed
        self._disabled = "--benchmark-disable" in typed and "--benchmark-enable" not in typed
        self._harness = harness
        self.cases: dict[pytest.Item, Case] = {}
        self._fixtures: dict[pytest.Item, BenchmarkFixture] = {}
        self._with_tests = bool(harness.turns.own_way and harness.turns.own_way["in_company"])
        self._with_tests &= ONLY_BENCHMARKS not in os.environ
        self._errors: list[str] = []
        self._explained, self._calling = 0, False

    @pytest.fixture(name="codspeed_benchmark")
    def _codspeed_benchmark(self, request: pytest.FixtureRequest) -> BenchmarkFixture:
        return self.fixture(request.node)

    def fixture(self, item: pytest.Item) -> BenchmarkFixture:
        if self._skipped:
            pytest.skip("--benchmark-skip was given")
        if item not in self._fixtures:
            case = self.cases.setdefault(item, _case(item))
            self._fixtures[item] = BenchmarkFixture(item, case, self._harness, self._disabled)
        return self._fixtures[item]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_pycollect_makemodule(self, parent: pytest.Collector) -> Generator[None, Any, None]:
        selected = "" if self._with_tests else "\n".join(self._harness.selection or ())
        module = (yield).get_result()
        if selected and can_be_spared(module, parent) and module.nodeid not in selected:
            vars(module)["collect"] = list

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Iterator[None]:
        found = [item for item in items if _has_fixture(item) or _has_marker(item)]
        yield
        if self._skipped or self._disabled:
            return
        typed = config.invocation_params.args
        chooses = any(str(word).startswith(("-m", "-k", "--deselect")) for word in typed)
        if not chooses and set(found).isdisjoint(items):  # `addopts` has deselected them all
            items += found
        cases = {item: _case(item) for item in items}
        self.cases.update({i: c for i, c in cases.items() if _has_fixture(i) or _has_marker(i)})
        self._harness.turns.only_benchmarks = len(self.cases) == len(items)
        if self.cases:
            config.option.maxfail = 0  # one failure must not hide the other benchmarks
        places = {i: p for i, case in cases.items() if (p := self._harness.place(case)) is not None}
        only = self._harness.filter or config.getoption("benchmark_only", False)
        if self._harness.selection is None and not (
            self.cases and (only or ONLY_BENCHMARKS in os.environ)
        ):
            if not self._harness.turns.left_out:
                return
        elif self._with_tests and not only:
            last = max(map(items.index, places), default=0)
            places = {i: 0 for i in items[: last + 1] if i in places or i not in self.cases}
        elif self._harness.selection is None:
            places = {item: place for item, place in places.items() if item in self.cases}
        config.hook.pytest_deselected(items=[item for item in items if item not in places])
        items[:] = sorted(places, key=places.__getitem__)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        """Both sides must draw the same data, in a module as in a fixture or the test itself."""
        random.seed(collector.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if case := self.cases.get(item):
            random.seed(case.key)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Iterator[None]:
        """A marked test without the fixture is measured whole, as by pytest-codspeed."""
        self._calling = True
        if item not in self.cases or _has_fixture(item):
            yield
            self._calling = False
            return
        fixture, function = self.fixture(item), getattr(item, "obj", None)
        # Only a plain function can be called without pytest's own machinery around it.
        plain = type(item) is pytest.Function and not inspect.iscoroutinefunction(function)
        attribute = "obj" if plain else "runtest"
        original = getattr(item, attribute)
        setattr(item, attribute, partial(fixture, original))
        yield
        self._calling = False
        setattr(item, attribute, original)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        case = self.cases.get(item)
        if report.failed and self.cases and not self._disabled:
            case = case or _case(item)
            crash = getattr(report.longrepr, "reprcrash", None)
            cause = crash.message.partition("\n")[0] if crash else f"in {report.when}"
            self._harness.fail(case, cause, report.longreprtext)
            report.benchproof_told = self._harness.turns.connected  # xdist passes it on
        elif report.skipped and case and not self._calling:  # or else it is a subtest
            self._harness.withdraw(case, _why_skipped(report))
        if report.when == "teardown" and case:
            self._harness.turns.running(None)
        if report.when == "teardown" and item in self._fixtures:
            self._fixtures.pop(item)._annotate(item.user_properties)

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if getattr(report, "benchproof_told", False):
            self._explained += 1
        elif report.failed:
            self._errors = [*self._errors[-2:], f"{report.nodeid}:\n{report.longreprtext[-1500:]}"]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.pytest_runtest_logreport(report)
        if report.skipped:
            self._harness.withdraw(Case.named(report.nodeid), _why_skipped(report))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.cases and not self._disabled:
            self._harness.write(list(self.cases.values()))
        nothing = session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        if nothing and self._harness.selection is not None:
            session.exitstatus = pytest.ExitCode.OK  # the selected ones are the other side's
        elif nothing:
            self._errors.append("pytest selected no test")
        elif (
            session.exitstatus == pytest.ExitCode.TESTS_FAILED
            and self._explained == session.testsfailed > 0
        ):
            session.exitstatus = pytest.ExitCode.OK  # the launcher has heard of each

    def pytest_unconfigure(self) -> None:
        """pytest reports on standard output, which benchproof does not keep."""
        self._harness.turns.close()
        if self._errors:
            print(*self._errors, sep="\n", file=sys.stderr)


def _case(item: pytest.Item) -> Case:
    path, _, name = item.nodeid.partition("::")
    if root := os.environ.get("BENCHPROOF_ROOT"):  # a parameter may be a path in this side
        name = name.replace(root + os.sep, "")
    return Case(path or "pytest", name or item.name, item.runtest)


def _why_skipped(report: pytest.TestReport | pytest.CollectReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].replace("Skipped: ", "", 1)
    return f"it fails, as it is marked to. {getattr(report, 'wasxfail', '')}".strip()


def _has_fixture(item: pytest.Item) -> bool:
    return any(name in getattr(item, "fixturenames", ()) for name in _NAMES)


def _has_marker(item: pytest.Item) -> bool:
    return any(item.get_closest_marker(name) for name in _NAMES)
