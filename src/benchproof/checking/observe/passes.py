"""Running a project's tests as its user would, once each and in their order, on both sides.

The first pass has the timers, and counts each test's work. A second one has neither, and takes only
the tests that may have changed. Where the change edits its own tests, the baseline's come first,
since they were written without it in mind.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, filterfalse
from pathlib import Path

from msgspec.structs import replace

from benchproof.agent.policy import FAILED, FINISHED, START_UP, UNLOADED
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
from benchproof.evidence.cases import ALWAYS_FAIL, SKIPPED, SeenCase, why_not
from benchproof.instruments.outline import TOP, last_name
from benchproof.measure.dispatcher import Failed
from benchproof.measure.provenance.own_code import OwnCodeGuard
from benchproof.measure.runner import ALONE
from benchproof.model.journal import Failure, Note
from benchproof.model.progress import Progress
from benchproof.model.tested import AS_EDITED, Orders, is_a_test
from benchproof.runtimes import table

_MOST_RETRIED = 20
_SAME_WORK = 0.05


def _without_timers(failure: Failure, roots: Sequence[Path]) -> Note:
    errors = re.findall(r"(?im)^.*\berror\b.*", failure.error_output)
    cause = errors[0].strip() if errors else f"`{failure.command}` {failure.problem}"
    for root in roots:
        cause = cause.replace(f"{root}/", "")
    message = f"no function can be named, since the tests do not work with timers: {cause}"
    return Note(workload=failure.workload, kind="no_timers", message=message)


def _loading_more(seen: Seen, are_alike: bool) -> Iterator[str]:
    """Yield the imports and the start-up that load code for tests which the baseline lacks."""
    unloaded = [{t for t, one in side.items() if one.problem == UNLOADED} for side in seen]
    if unloaded[0] - unloaded[1]:
        yield START_UP
    passed = [{t for t, one in side.items() if one.runs and not one.problem} for side in seen]
    if not are_alike or any(map(is_a_test, passed[1] - passed[0])):
        for name in filterfalse(is_a_test, seen[1]):
            old, new = pair_of(seen, name)
            if new.has_loaded_more_than(old):
                yield name


class Passes:
    def __init__(self, suite: Testing) -> None:
        self._suite, self.guard = suite, OwnCodeGuard(suite.job)
        self.cases: list[SeenCase] = []
        self.unloaded: dict[str, str] = {}
        self.never_loaded: set[str] = set()
        self.failures: tuple[Failure, ...] = ()
        self.is_partial = False
        """A pass with timers has not come to its end."""

    def run(self, orders: Orders) -> list[str]:
        """Return the files that the orders spare, unless they have had to run all the same."""
        suite, spared = self._suite, orders.spared
        lacking = self.add(BASELINES, orders)
        if spared and suspects.runs_outside_tests(self.cases):
            lacking, spared = self.add(BASELINES, Orders(tests=[], files=spared)), []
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
        return spared

    def add(self, version: int, orders: Orders) -> list[str]:
        """Run one version, and return the names of the tests that none has compared yet."""
        suite = self._suite
        followed, plain, trouble = self._both(version, orders)
        if suite.shares_processes and self._may_need_isolation(version, plain):
            suite.shares_processes = False
            followed, plain, trouble = self._both(version, orders)
        if version == BASELINES and not orders.briefly and self._got_in_each_others_way(plain):
            followed, plain, trouble = self._both(version, orders)
        if self.failures:
            return []
        if trouble and suite.timed:
            suite.session.record(_without_timers(trouble[0], suite.roots))
        old, new = ({t: o.error for t, o in s.items() if o.problem == UNLOADED} for s in plain)
        if orders.tests is None:
            self.unloaded, self.never_loaded = new, old.keys() & new.keys()
        elif version != EACH_ITS_OWN:
            self.unloaded = {t: e for t, e in self.unloaded.items() if t not in orders.files} | new
        self.cases += self._new_cases(version, plain, followed)
        usable = {case.name for case in self.cases if case.why_not in (None, SKIPPED)}
        own = (case.name for case in self.cases if case.name not in usable and is_a_test(case.name))
        return list(dict.fromkeys(own))

    def _both(self, version: int, orders: Orders) -> tuple[Seen, Seen, tuple[Failure, ...]]:
        """Return what the passes have shown, and how the first has failed. Timers only add."""
        suite, way = self._suite, Way(version, timed=False)
        suite.session.tell(Progress(f"running the tests: {suite.job.name}"))
        if suite.kind.yardstick and version == BASELINES and not suite.overdue:
            suite.kind.yardstick.unlink(missing_ok=True)  # it may be that of only a few tests
        following = replace(orders, follows=True, counts_queries=True)
        followed = self._pass(way._replace(timed=True), following)
        pairs = {name: pair_of(followed, name) for name in chain(*followed) if name != FINISHED}
        cases = [SeenCase(name, name, version, pair, pair) for name, pair in pairs.items()]
        trouble, orders = self.failures, replace(orders, coverage=None)
        self.is_partial |= bool(trouble)
        if trouble:
            return followed, self._pass(way, orders), trouble
        again = suspects.for_a_plain_run(cases, self._has_unplaced_edits())
        again = [case for case in again if not (orders.briefly and case.why_not)]
        # What does not load with timers may have tests that nobody has named yet.
        unloaded = any(case.does_not_load for case in again)
        if not (wanted := [case.name for case in again if is_a_test(case.name)]) and not unloaded:
            return followed, followed, ()
        suite.session.tell(Progress(f"running some tests again: {suite.job.name}"))
        others = {c.name for c in cases if is_a_test(c.name) and not c.why_not}.difference(wanted)
        if unloaded or wanted[suite.test_runner.most_named :] or not (others or orders.briefly):
            plain = self._pass(way, replace(orders, spared=[*orders.spared, *others]))
        else:
            plain = self._pass(way, Orders(tests=wanted))
        for case in () if self.failures else (c for c in cases if not c.does_not_load):
            # A test may need one that has now been left out.
            lacks_company = why_not(pair_of(plain, case.name)) and not case.why_not
            if lacks_company or case.name not in plain[0]:
                for side, one in zip(plain, case.followed, strict=True):
                    side[case.name] = one
        return followed, plain, ()

    def _has_unplaced_edits(self) -> bool:
        """Whether a test may have run an edit that has no timer."""
        suite, openings = self._suite, self.guard.openings
        return any(
            unit.kind in ("dependency", "setting") or openings.may_have_read(unit.file)
            for unit in suite.units
            if unit not in suite.timed or unit.at_import
        )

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

    def _may_need_isolation(self, version: int, seen: Seen) -> bool:
        """Whether a failure may be due to what another file has left in its process.

        The edits account for a failure on the side that has the other's version of the tests.
        """
        troubles = (FAILED, UNLOADED)
        giver = seen[:1] if version == BASELINES else seen[1:] if version == CANDIDATES else seen
        failed = any(one.problem in troubles for side in giver for one in side.values())
        return (failed or bool(self.failures)) and not self._is_unbuilt

    def _got_in_each_others_way(self, seen: Seen) -> bool:
        """If tests fail only while both sides run, as over a port, the sides go one at a time."""
        suite, style = self._suite, self._suite.style
        failed = [{t for t, one in side.items() if one.problem == FAILED} for side in seen]
        some = [*sorted(failed[0] ^ failed[1]), *sorted(failed[0] & failed[1])][:_MOST_RETRIED]
        if style is ALONE or not (some or self.failures) or self._is_unbuilt:
            return False
        suite.style = ALONE
        if self.failures:
            return True
        suite.play(Way(BASELINES, timed=False), Orders(tests=some))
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
        crossed = {case.name: case.followed[0] for case in self.cases if case.version == CANDIDATES}
        loading_more = set(_loading_more(plain, are_alike=version != EACH_ITS_OWN))
        for name in dict.fromkeys(chain(*plain)):
            if name == FINISHED or any(one.problem == UNLOADED for one in pair_of(plain, name)):
                continue
            is_edited = not edited.isdisjoint([*re.findall(r"\w+", name), name.partition(" > ")[0]])
            label = self._suite.session.secrets.text(name) + AS_EDITED * (name in earlier)
            pair, bare = pair_of(followed, name), pair_of(plain, name)
            if version == EACH_ITS_OWN and name in crossed:
                is_edited |= suspects.has_a_larger_input(pair, crossed[name])
            loads_more = name in loading_more and all(map(suspects.loads_more_slowly, (bare, pair)))
            case = SeenCase(label, name, version, bare, pair, is_edited, loads_more)
            if known := earlier.get(name):
                old, new = known.followed[0].work, pair[0].work
                is_needless = case.why_not or abs(new - old) <= max(old, 0) * _SAME_WORK
                # As where a module has moved, so that the old tests cannot import it.
                was_cut_short = known.plain[0].has_loaded_more_than(known.plain[1])
                if is_needless and not (loads_more and was_cut_short):
                    continue
            yield case

    def _edited_tests(self) -> set[str]:
        """Return the edited functions' own names, and the files whose nameless ones are edited."""
        suite = self._suite
        units = (u for f in suite.test_files for u in units_of(f, suite.roots, table.SYNTAXES))
        return {
            u.file if u.name == TOP else last_name(u.name) for u in units if u.kind == "function"
        }
