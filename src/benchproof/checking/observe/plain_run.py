"""Running a project's tests as its user would, once each and in their order, on both sides.

A second run has the timers, and counts each test's work. Where the change edits its own tests, the
baseline's come first, since they were written without it in mind.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from benchproof.agent.policy import FAILED, FINISHED, UNLOADED
from benchproof.change.change import is_on_the_sidelines
from benchproof.change.units import units_of
from benchproof.checking.prepare.suite import (
    BASELINES,
    CANDIDATES,
    EACH_ITS_OWN,
    Seen,
    Testing,
    Way,
    pair_of,
)
from benchproof.evidence import suspects
from benchproof.evidence.cases import ALWAYS_FAIL, SKIPPED, Observed, SeenCase, why_not
from benchproof.instruments.outline import TOP, last_name
from benchproof.measure.dispatcher import Failed
from benchproof.measure.provenance.own_code import OwnCodeGuard
from benchproof.measure.runner import ALONE
from benchproof.measure.warmup import refusals
from benchproof.model.journal import Failure, Note
from benchproof.model.manifest import SIDES
from benchproof.model.progress import Progress
from benchproof.model.tested import AS_EDITED, BROKEN_BY_THE_CHANGE, Orders, is_a_test
from benchproof.runtimes import table
from benchproof.runtimes.junit import ANY_RUNNER

_MOST_RETRIED = 20
_SAME_WORK = 0.05
_LONG_NS = 1e9
_NO_TEST = "has no test that ran. Give the command that runs yours: benchproof check -- COMMAND"
_NO_REPORT = (
    "passed, but wrote no JUnit XML with a test, into the project or to its output. Have it write "
    "that, or measure a program that does the work: benchproof check --setup BUILD -- PROGRAM"
)


def observe(suite: Testing, others_run: Sequence[str] | None) -> Observed:
    """Raises `Failed`. `others_run` has the endings of the sources that other tests run. It is None
    beside benchmarks, which are there for whatever must be built.
    """
    if not suite.units:
        return Observed(foreign=suite.job.changed)
    job, passes = suite.job, _Passes(suite)
    with passes.guard.openings.counting(), refusals(job):
        passes.run()
    # Beside benchmarks, what looked like tests may all have been benchmarks.
    if not any(is_a_test(case.name) for case in passes.cases):
        problems = [f"cannot load {file}: {error}" for file, error in passes.unloaded.items()]
        if problems or others_run is not None:
            problems.append(_NO_REPORT if suite.test_runner is ANY_RUNNER else _NO_TEST)
            sides = SIDES[1:] if passes.unloaded.keys() - passes.never_loaded else SIDES
            raise Failed(*(job.failure(side, problems[0]) for side in sides))
    for note in passes.guard.conclude():
        suite.session.record(note)
    origins, openings = job.origins, passes.guard.openings
    files = {unit.file for unit in suite.units}
    built = origins.builds if origins else {}
    run_as_they_are = (*suite.test_runner.endings, *(others_run or ()))
    compiled = (file for file in files if file.endswith(job.conventions.compiled))
    foreign = [f for f in compiled if not (f.endswith(run_as_they_are) or is_on_the_sidelines(f))]
    opened = None if built else openings.differing
    if not any(case.followed[1].runs for case in passes.cases):
        suite.timed.clear()  # the timers did not work, so any test may run any function
    return Observed(
        timers=suite.timer_numbers,
        cases=passes.cases,
        opened=None if opened is None else files & opened,
        unloaded=passes.unloaded,
        foreign=job.foreign,
        overlooked=job.overlooked,
        users=[number for number, unit in enumerate(suite.timed) if unit not in suite.units],
        broken=[
            case
            for case in passes.cases
            if case.version == EACH_ITS_OWN or not suite.test_files
            if case.why_not == BROKEN_BY_THE_CHANGE and why_not(case.followed)
        ],
        unbuilt=() if built or others_run is None else foreign,
    )


def observe_some(suite: Testing, files: list[str]) -> Observed:
    """Observe only the quick tests of these files. Raises `Failed`."""
    passes = _Passes(suite)
    with refusals(suite.job):
        passes.add(BASELINES, Orders(tests=[], files=files, briefly=True))
    cases = [case for case in passes.cases if not case.disturbed]
    return Observed(suite.timer_numbers, cases)


def _without_timers(failure: Failure, roots: Sequence[Path]) -> Note:
    errors = re.findall(r"(?im)^.*\berror\b.*", failure.error_output)
    cause = errors[0].strip() if errors else f"`{failure.command}` {failure.problem}"
    for root in roots:
        cause = cause.replace(f"{root}/", "")
    message = f"no function can be named, since the tests do not work with timers: {cause}"
    return Note(workload=failure.workload, kind="no_timers", message=message)


class _Passes:
    def __init__(self, suite: Testing) -> None:
        self._suite, self.guard = suite, OwnCodeGuard(suite.job)
        self.cases: list[SeenCase] = []
        self.unloaded: dict[str, str] = {}
        self.never_loaded: set[str] = set()
        self.failures: tuple[Failure, ...] = ()

    def run(self) -> None:
        suite = self._suite
        lacking = self.add(BASELINES, Orders())
        if suite.test_files:
            # Any test may need an edited helper. The files that no longer load have none to name.
            wanted = Orders(tests=lacking, files=suite.test_files)
            is_broken = self.failures or self.unloaded.keys() - {*self.never_loaded, *wanted.files}
            lacking = self.add(CANDIDATES, Orders() if is_broken else wanted)
            old = {
                c.name for c in self.cases if c.version == BASELINES and c.why_not != ALWAYS_FAIL
            }
            if (kept := [name for name in lacking if name in old]) or self.failures:
                self.add(EACH_ITS_OWN, Orders() if self.failures else Orders(tests=kept))
        if self.failures:
            raise Failed(*self.failures)

    def add(self, version: int, orders: Orders) -> list[str]:
        """Run one version twice, and return the names of the tests that none has compared yet."""
        suite, way = self._suite, Way(version, timed=False)
        suite.session.tell(Progress(f"running the tests: {suite.job.name}"))
        plain = self._pass(way, orders)
        if version == BASELINES and not orders.briefly and self._got_in_each_others_way(way, plain):
            plain = self._pass(way, orders)
        if self.failures:
            return []
        followed = self._follow(way._replace(timed=True), orders, plain)
        if self.failures and suite.timed:
            suite.session.record(_without_timers(self.failures[0], suite.roots))
        self.failures = ()  # timers only add
        old, new = ({t: o.error for t, o in s.items() if o.problem == UNLOADED} for s in plain)
        if orders.tests is None:
            self.unloaded, self.never_loaded = new, old.keys() & new.keys()
        elif version != EACH_ITS_OWN:
            self.unloaded = {t: e for t, e in self.unloaded.items() if t not in orders.files} | new
        self.cases += self._new_cases(version, plain, followed)
        usable = {case.name for case in self.cases if case.why_not in (None, SKIPPED)}
        own = (case.name for case in self.cases if case.name not in usable and is_a_test(case.name))
        return list(dict.fromkeys(own))

    def _follow(self, way: Way, orders: Orders, plain: Seen) -> Seen:
        """Run the tests again, with timers. Long ones may be spared, if the others show all."""
        self._suite.session.tell(Progress(f"counting the tests' work: {self._suite.job.name}"))
        pairs = {name: pair_of(plain, name) for name in plain[0]}
        long = [name for name, pair in pairs.items() if suspects.times(pair)[0] > _LONG_NS]
        counting = replace(orders, follows=True, counts_queries=True, uncounted=long)
        if orders.briefly:
            quick = [n for n in pairs if is_a_test(n) and not (why_not(pairs[n]) or n in long)]
            return self._pass(way, replace(counting, tests=quick, files=[], briefly=False))
        spared = suspects.unsuspected(pairs)
        seen = self._pass(way, replace(counting, spared=spared))
        if self.failures or not (spared := [name for name in spared if name not in seen[0]]):
            return seen
        rest = plain
        if not self._shows_all(seen):
            rest = self._pass(way, replace(counting, tests=spared, files=[]))
        for own, more in zip(seen, rest, strict=True):
            own.update({name: more[name] for name in spared if name in more})
        return seen

    def _shows_all(self, seen: Seen) -> bool:
        """Whether each timer is in a test that passes, and there are no queries to be counted."""
        passed = (pair for name in seen[0] if not why_not(pair := pair_of(seen, name)))
        entered = {t for pair in passed for one in pair for t in one.runs[0].functions}
        entered.update(*(case.timers for case in self.cases if not case.why_not))
        queries = any(one.queries for side in seen for one in side.values())
        return len(entered) == len(self._suite.timed) and not queries

    def _pass(self, way: Way, orders: Orders) -> Seen:
        try:
            [played] = self._suite.play(way, orders, watch=True, lists_code=True)
        except Failed as unbuilt:
            self.failures = unbuilt.failures
            return {}, {}
        self.guard.note([played])
        if any(outcome.timed_out for outcome in played.outcomes.values()) and not way.timed:
            raise Failed(*played.failures)
        seen, job = self._suite.seen, self._suite.job
        sides = (side for side, own in zip(job.programs, seen, strict=True) if FINISHED not in own)
        self.failures = played.failures or tuple(
            job.failure(s, "ended before its tests") for s in sides
        )
        return seen

    @property
    def _is_unbuilt(self) -> bool:
        return any(failure.step == "setup" for failure in self.failures)

    def _got_in_each_others_way(self, way: Way, seen: Seen) -> bool:
        """If tests fail only while both sides run, as over a port, the sides go one at a time."""
        suite, style = self._suite, self._suite.style
        failed = [{t for t, one in side.items() if one.problem == FAILED} for side in seen]
        some = [*sorted(failed[0] ^ failed[1]), *sorted(failed[0] & failed[1])][:_MOST_RETRIED]
        if style is ALONE or not (some or self.failures) or self._is_unbuilt:
            return False
        suite.style = ALONE
        if self.failures:
            return True
        suite.play(way, Orders(tests=some))
        passed = ({t for t, one in side.items() if not one.problem} for side in suite.seen)
        if all(map(set.isdisjoint, failed, passed)):
            suite.style = style
        return suite.style is ALONE

    def _new_cases(self, version: int, plain: Seen, followed: Seen) -> Iterator[SeenCase]:
        """Yield those that no earlier version has run in the same way."""
        earlier = {case.name: case for case in self.cases if not case.why_not}
        edited = self._suite.edited_tests | (
            self._edited_tests() if version == EACH_ITS_OWN else set()
        )
        for name in dict.fromkeys(chain(*plain)):
            if name == FINISHED or any(one.problem == UNLOADED for one in pair_of(plain, name)):
                continue
            is_edited = not edited.isdisjoint([*re.findall(r"\w+", name), name.partition(" > ")[0]])
            label = self._suite.session.secrets.text(name) + AS_EDITED * (name in earlier)
            pair = pair_of(followed, name)
            case = SeenCase(label, name, version, pair_of(plain, name), pair, is_edited)
            if known := earlier.get(name):
                old, new = known.followed[0].work, pair[0].work
                if case.why_not or abs(new - old) <= old * _SAME_WORK:
                    continue
            yield case

    def _edited_tests(self) -> set[str]:
        """Return the edited functions' own names, and the files whose nameless ones are edited."""
        suite = self._suite
        units = (u for f in suite.test_files for u in units_of(f, suite.roots, table.SYNTAXES))
        return {
            u.file if u.name == TOP else last_name(u.name) for u in units if u.kind == "function"
        }
