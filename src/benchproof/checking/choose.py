"""Choosing the tests that get rounds, after a try in which each is repeated a few times."""

import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from benchproof.checking.observe import larger_inputs
from benchproof.checking.prepare.suite import Testing, Way, pair_of
from benchproof.evidence import suspects
from benchproof.evidence.cases import Observed, Pair, SeenCase, why_not
from benchproof.measure.crowding import rounds_at_once
from benchproof.measure.kinds.tests import Subject
from benchproof.measure.runner import ALONE, Played
from benchproof.model import tested
from benchproof.model.counts import queries_figure
from benchproof.model.journal import Counted
from benchproof.model.progress import Progress
from benchproof.model.tested import Orders

_TRIED, _TIMED = 12, 3  # tests for each function
_MOST_TRIED, _MOST_TIMED = 120, 45  # for all functions
_SUSPECTS_A_TRY, _FIRST_SUSPECTS, _LIKELIEST, _MOST_RECOUNTED = 80, 8, 6, 20
_A_PART_OF_IT, _TRIES_IN_COMPANY = 0.1, 2


@dataclass
class Shortlist:
    """The subjects so far, and the suspects that are still to come."""

    suite: Testing
    evidence: Observed
    subjects: dict[Subject, tuple[SeenCase, Way]] = field(default_factory=dict)
    at_once: int = 1
    """So many rounds can run at the same time."""

    def __post_init__(self) -> None:
        self._usable = [case for case in self.evidence.cases if not case.why_not]
        self.waiting = suspects.grown(self._usable)
        self.doubted: list[SeenCase] = []
        """The suspects that nothing but rounds of all the tests can clear."""
        self._tried: dict[bool, dict[SeenCase, Pair]] = {False: {}, True: {}}
        """What the tries have shown, without timers and with them."""
        self.company: dict[SeenCase, Collection[SeenCase]] = {}
        """For each case, those of a try in which it has passed."""
        self._once = {c for c in self._usable if c.has_effects or suspects.is_long(c)}
        self._weighed: set[SeenCase] = set()
        self._next_count = _FIRST_SUSPECTS
        self.larger: list[larger_inputs.SlowInput] | None = None
        """The larger inputs that look far slower. None until they have been searched for."""

    def begin(self) -> None:
        """Choose the best tests of each function, and the first of the suspects."""
        suite, usable = self.suite, self._usable
        tests: dict[int, dict[SeenCase, Pair]] = {}
        for case in (c for c in usable if tested.is_a_test(c.name) and not c.disturbed):
            for timer in (timer for timer in case.timers if not suite.timed[timer].only_on):
                tests.setdefault(timer, {})[case] = case.followed
        count = min(max(_MOST_TRIED // (len(tests) or 1), _TIMED), _TRIED)
        shown = {timer: self._best(timer, tests[timer], True, count) for timer in sorted(tests)}
        unplaced = any(unit not in suite.timed for unit in suite.units)
        fewer = [case for case in usable if suspects.more_queries(case.followed) < 0]
        likely = [*suspects.likeliest(usable, _LIKELIEST, unplaced), *fewer[:_MOST_RECOUNTED]]
        self.more([case for cases in shown.values() for case in cases], [*likely, *self._earlier()])
        count = min(max(_MOST_TIMED // (len(tests) or 1), 1), _TIMED)
        for timer, cases in shown.items():
            tried = {case: pair for case in cases if (pair := self._tried[True].get(case))}
            for first in (False, True):  # as where it fills a cache, or a fixture that tests share
                if chosen := self._best(timer, self._nearby(timer, tried, first), first, count):
                    for case in chosen:
                        self._add(case, first, timer)
                    break

    def more(
        self, for_functions: Collection[SeenCase] = (), others: Collection[SeenCase] = ()
    ) -> None:
        """Try the next suspects. Those that no try can clear come last, since they cost most."""
        self.suite.session.tell(Progress(f"trying the likeliest tests: {self.suite.job.name}"))
        grown = suspects.cheapest(self.waiting[:_SUSPECTS_A_TRY])
        others = [
            c for c in others if c in grown or not (suspects.is_long(c) and c in self.waiting)
        ]
        if not (batch := [*dict.fromkeys([*grown, *for_functions, *others])]):
            self._try_in_company()
            return
        bare = [case for case in (*grown, *others) if suspects.feels_the_timers(case)]
        self._try(True, [c for c in batch if not c.disturbed], for_functions)
        self._try(False, bare, ())
        self._count_queries(batch)
        worse = [case for case in batch if self._growths(case) or case in self._weighed]
        # A real slowdown is among the first few. A noisy machine leaves many more to be cleared.
        count, self._next_count = self._next_count, 2 * self._next_count
        for case in worse[:count]:
            self._add_a_suspect(case)
        self.doubted += [
            case for case in grown if case not in self.doubted and self._is_doubted(case)
        ]
        # Most of the others are noise, which a second try clears far sooner than rounds would.
        for case in (c for c in worse[count:] if not (c in for_functions or suspects.is_busier(c))):
            for tried in self._tried.values():
                tried.pop(case, None)
        rest = (case for case in self.waiting if case not in batch)
        self.waiting = [*worse[count:], *rest]

    def add_larger_inputs(self) -> None:
        self.larger = list(larger_inputs.search(self.suite, self.evidence.cases))
        timed = (one for one in self.larger if one.told.metric == "time")
        self.subjects |= {one.subject: (one.case, one.way) for one in timed}

    def looks_much_slower(self, subject: Subject) -> bool:
        case, timer = self.subjects[subject][0], subject.timer and subject.timer.number
        pair = self._whole(case)[1] if timer is None else self._tried[True].get(case)
        return bool(pair and suspects.is_much_slower(pair, timer))

    def orders(self, way: Way, cases: Collection[SeenCase]) -> Orders:
        """The tests keep their order, so that those of one file or class share its fixtures."""
        ordered = [case for case in self.evidence.cases if case in cases]
        if way.in_company:
            return Orders()
        if way.larger:
            wanted = {one.subject.name: one.n for one in self.larger or ()}
            return larger_inputs.orders(self.suite, ordered, wanted)
        return Orders(
            tests=[case.name for case in ordered],
            repeats=True,
            once=[case.name for case in ordered if case in self._once],
            weighed=[case.name for case in ordered if case in self._weighed],
        )

    def _best(
        self, timer: int, seen: dict[SeenCase, Pair], first: bool, count: int
    ) -> list[SeenCase]:
        entered = {case: pair for case, pair in seen.items() if _enters(timer, pair, first)}
        return suspects.best(timer, not self.suite.timer(timer).only_marks, entered, first, count)

    def _nearby(self, timer: int, tried: dict[SeenCase, Pair], first: bool) -> dict[SeenCase, Pair]:
        """Each version and each file of tests makes all rounds dearer. So leave out the cases that
        need another one, unless they show a growth.
        """
        entered = self._best(timer, tried, first, len(tried))
        taken = {case.place for case, _ in self.subjects.values()} & {c.place for c in entered}
        taken = taken or {case.place for case in entered[:1]}
        return {
            case: pair
            for case, pair in tried.items()
            if case.place in taken or suspects.has_grown_in(case, pair, timer, first)
        }

    def _earlier(self) -> Iterator[SeenCase]:
        """Choose again what had rounds before a resume, and yield its cases."""
        cases = {case.label: case for case in self._usable}
        for one in self.suite.state.series.values():
            function, label = tested.parts_of(one.key or "")
            timer, case = self.evidence.timers.get(function), cases.get(label)
            is_a_time = one.traits.gates and one.unit == "ns"
            if case and one.unit == "bytes":  # or its open rows would never get another figure
                self._weighed.add(case)
            if case and is_a_time and (timer is not None or not function):
                method = one.latest["candidate"].method if "candidate" in one.latest else ""
                self._add(case, method == tested.FIRST_RUN, timer)
                yield case

    def _try(self, timed: bool, cases: Iterable[SeenCase], weighed: Collection[SeenCase]) -> None:
        """If most tests fail when both sides are up, as over a port, the sides go one at a time."""
        suite, wanted = self.suite, [case for case in cases if case not in self._tried[timed]]
        for version in sorted({case.version for case in wanted}):
            own, way = [case for case in wanted if case.version == version], Way(version, timed)
            orders, began_ns = self.orders(way, own), time.time_ns()
            orders.counts_queries = orders.briefly = True
            orders.weighed = [
                c.name
                for c in own
                if not c.has_effects
                and (suspects.needs_weighing(c) or (c in weighed and c not in self._once))
            ]
            for style in dict.fromkeys([suite.style, ALONE]):
                before, suite.style = suite.style, style
                played = suite.play(way, orders, own, watch=True, watch_files=True)
                pairs = {case: pair_of(suite.seen, case.name) for case in own}
                passed = {case: pair for case, pair in pairs.items() if not why_not(pair)}
                if len(passed) >= len(own) / 2:
                    break
            else:
                suite.style = before
            self._note(timed, passed, played, began_ns)

    def _note(
        self, timed: bool, passed: dict[SeenCase, Pair], played: list[Played], began_ns: int
    ) -> None:
        suite, is_the_first = self.suite, not any(self._tried.values())
        self._tried[timed] |= passed
        self.company |= dict.fromkeys(passed, passed.keys())
        self._once |= {case for case, pair in passed.items() if not all(o.runs[1:] for o in pair)}
        self._weighed |= {case for case, pair in passed.items() if suspects.looks_heavier(pair)}
        cores = len(suite.runner.dispatcher.cores)
        apart = suite.style is ALONE or any(case.has_effects for case in passed)
        most = 1 if apart else rounds_at_once(suite.job, played, began_ns, cores)
        self.at_once = most if is_the_first else min(most, self.at_once)

    def _whole(self, case: SeenCase) -> tuple[Way, Pair | None]:
        """Return how the case as a whole is measured, and what its try has shown."""
        timed = not suspects.feels_the_timers(case)
        return Way(case.version, timed), self._tried[timed].get(case) or self._tried[True].get(case)

    def _growths(self, case: SeenCase) -> list[bool]:
        found = suspects.looks_slower(case, pair) if (pair := self._whole(case)[1]) else []
        return [first for first in found if not (first and self._has_moved(case))]

    def _has_moved(self, case: SeenCase) -> bool:
        repeated = case not in self._once or not tested.is_a_test(case.name)
        return repeated and suspects.has_moved(case, self._usable)

    def _is_doubted(self, case: SeenCase) -> bool:
        tried = self._whole(case)[1] is not None
        is_cleared = (tried and self.suite.test_runner.isolates) or self._has_moved(case)
        return not is_cleared and suspects.is_doubted(case, tried)

    def _try_in_company(self) -> None:
        """A test may fail alone, or be slow only after others. Then all the tests make a round."""
        cases, self.doubted = self.doubted, []
        for version in sorted({case.version for case in cases}):
            way = Way(version, timed=False, in_company=True)
            left = [case for case in cases if case.version == version]
            for _ in range(_TRIES_IN_COMPANY):
                if left:
                    self.suite.play(way, Orders())
                left = [c for c in left if suspects.is_slower(pair_of(self.suite.seen, c.name))]
            for case in left:
                subject = Subject(case.name, case.label + tested.IN_COMPANY, first=True)
                self.subjects[subject] = case, way

    def _add_a_suspect(self, case: SeenCase) -> None:
        """Add it with each function that has a part in its growth."""
        for first in self._growths(case) or [False]:
            self._add(case, first, None)
            if not (pair := self._tried[True].get(case)):
                continue
            timers = [
                t for t, part in suspects.shares(pair, first).items() if part >= _A_PART_OF_IT
            ]
            by_its_test = len(timers) == 1 and suspects.is_distorted(pair, first)
            for timer in timers:  # a baseline with a cache enters it only at first
                at_first = first and not suspects.shows_in_later_runs(pair, timer)
                for runs in (runs for runs in (at_first, True) if _enters(timer, pair, runs)):
                    self._add(case, runs, timer, by_its_test)

    def _add(
        self, case: SeenCase, first: bool, timer: int | None, by_its_test: bool = False
    ) -> None:
        """A function whose timer would distort it is judged `by_its_test`, without timers."""
        subject = Subject(case.name, case.label, first or case in self._once)
        way = self._whole(case)[0]
        if timer is not None:
            unit = self.suite.timed[timer]
            # One function in one test is one series, and a cost that has only moved is none.
            is_known = any((s.case, s.function) == (case.label, unit.key) for s in self.subjects)
            if is_known or (first and self._has_moved(case)):
                return
            own = None if by_its_test or self._may_have_gained(case) else self.suite.timer(timer)
            subject = subject._replace(function=unit.key, label=unit.label, timer=own)
            way = Way(case.version, timed=not by_its_test)
        self.subjects.setdefault(subject, (case, way))

    def _may_have_gained(self, case: SeenCase) -> bool:
        """Whether work may only have moved, out of a function that has no time of its own."""
        timers = (t for t in case.timers if self.suite.timer(t).only_marks)
        has_a_source = any(self.suite.timed[timer].shrank for timer in timers)
        return has_a_source and suspects.does_the_same_work(case)

    def _count_queries(self, batch: list[SeenCase]) -> None:
        """A test may have filled a cache for later ones, so what differs counts as it was tried."""
        pairs = {c: c.followed for c in self._usable if not suspects.more_queries(c.followed)}
        pairs = {} if self.suite.state.counted else pairs
        differing = (case for case in batch if suspects.more_queries(case.followed))
        pairs |= {case: self._whole(case)[1] or case.followed for case in differing}
        figures = [
            queries_figure(case.label, case.label, old.queries, new.queries)
            for case, (old, new) in pairs.items()
            if (old.queries or new.queries) and not why_not((old, new))
        ]
        if figures:
            self.suite.session.record(Counted(workload=self.suite.job.name, figures=figures))


def _enters(timer: int, pair: Pair, first: bool) -> bool:
    return all(
        one.runs and all(timer in r.functions for r in one.chosen_runs(first)) for one in pair
    )
