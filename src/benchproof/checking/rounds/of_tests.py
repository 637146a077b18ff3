"""The rounds of a workload of ordinary tests."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import filterfalse

from msgspec.structs import replace

from benchproof.analysis import functions
from benchproof.analysis.acceptance import accepting
from benchproof.checking.choose import Shortlist
from benchproof.checking.crosscheck.layouts import may_be_luck
from benchproof.checking.rounds.effort import Effort, IsOpen
from benchproof.evidence import suspects
from benchproof.evidence.cases import SeenCase
from benchproof.measure.dispatcher import Failed
from benchproof.measure.kinds.tests import Subject
from benchproof.measure.runner import TOGETHER
from benchproof.model import tested
from benchproof.model.analysis import Comparison
from benchproof.model.journal import Choice, Relayout, Tested
from benchproof.model.manifest import name_matches

_MOST_BATCHES, _MOST_MISSES, _MOST_URGENT = 5, 3, 3
_COARSE_PERCENT, _GROSS_PERCENT, _FEWEST_SHARED = 10, 900, 2
_IN_TURNS, _APART = "the sides repeat each test in turns", "its tests get in each other's way"


class OfTests(Effort):
    # Their thresholds are coarse, so what a few more rounds do not settle is too noisy.
    patience_seconds, patience_after_a_regression = 5, 0

    def __init__(
        self, choice: Shortlist, found: Tested, is_open: IsOpen, is_a_first_look: bool = False
    ) -> None:
        super().__init__(choice.suite.session, choice.suite.state, is_open)
        self._choice, self._suite, self._found = choice, choice.suite, found
        self._due: list[Subject] = []
        self._misses = Counter[Subject]()
        self._batches, known = 1, self.state.choice
        self._has_a_design = bool(known and known.design == self._suite.style.name)
        if choice.evidence.cases:
            choice.begin()
        if is_a_first_look:
            choice.waiting, choice.doubted, choice.larger = [], [], []
        self._record()

    @property
    def looks_worse(self) -> bool:
        return bool(self._worse())

    def measure(self) -> None:
        """A round has a pair of processes for each way in which its tests must run."""
        choice, suite, fixed = self._choice, self._suite, self.session.settings.rounds
        had = {subject: self._rounds(subject) for subject in self._due}
        ways = sorted({choice.subjects[subject][1] for subject in had})
        # Other rounds would disturb those of all the tests.
        at_once = 1 if any(way.in_company or way.larger for way in ways) else choice.at_once
        at_once = min(at_once, fixed - min(had.values())) if fixed else at_once
        with self.session.recording_failures():
            for part, way in enumerate(ways, 1):
                own = {s: case for s in had for case, its in [choice.subjects[s]] if its == way}
                suite.kind.subjects = list(own)
                # A test that has failed among fewer may need what one of the others leaves.
                failed = (case for s, case in own.items() if self._misses[s])
                cases = set(own.values()).union(*(choice.company.get(c, ()) for c in failed))
                orders = choice.orders(way, cases)
                if self._can_share_processes(own):
                    lacking = self.to_clear - min(had[subject] for subject in own)
                    orders.rounds = max(math.ceil(lacking / at_once), _FEWEST_SHARED)
                try:
                    rounds = suite.play(way, orders, cases, (part, len(ways)), at_once)
                finally:
                    suite.kind.subjects = ()
                if failures := [failure for played in rounds for failure in played.failures]:
                    raise Failed(*failures[:2])
        self._misses.update(subject for subject in had if self._rounds(subject) == had[subject])

    def _can_share_processes(self, subjects: Mapping[Subject, SeenCase]) -> bool:
        """Forks of one process share its luck, which is a few percent, and their first runs copy
        its memory. That luck could hide from the whole test a small function's slowdown. A budget
        drops all that a process which it cuts short has done.
        """
        settings, rules = self.session.settings, self.state.entry.rules
        is_fine = any(rule.percent and rule.percent < _COARSE_PERCENT for rule in rules)
        is_dear = any(
            subject.first or suspects.is_long(case) or self._choice.looks_much_slower(subject)
            for subject, case in subjects.items()
        )
        return not (is_fine or is_dear or settings.budget or settings.rounds)

    def judge(self) -> bool:
        while not self.state.failures:
            self._look()
            if self._due or not (self._take_more_suspects() or self._take_larger_inputs()):
                return bool(self._due)
        return False

    def expected_seconds(self) -> float:
        fewest = min(map(self._rounds, self._due), default=self.to_clear)
        return max(self.to_clear - fewest, 1) / self._choice.at_once * self.step_seconds

    def _look(self) -> None:
        run_state, fixed = self.session.run_state, self.session.settings.rounds
        rows = self._questioned(
            functions.by_test(run_state, self.state) if self.state.rounds else []
        )
        self.rows = functions.by_function(rows)
        named = {replace(row, key=functions.subject_of(row)): row.key for row in rows}
        still_open = list(filter(self.is_open, _news(list(named), self.rows)))
        alive = [s for s in self._choice.subjects if self._misses[s] < _MOST_MISSES]
        can_run = {tested.series_key(subject.function, subject.case) for subject in alive}
        self.waiting = self.worth_more_rounds(still_open)
        failed = {_sort(row) for row in self.rows if self.has_regressed([row])}
        if failed and not self.session.settings.strict:
            # A failure waits only for news: the name of a function, or another sort of finding.
            failed |= {"time"} if failed & {"function", "larger"} else set()
            failed -= {"larger"}
            worse = filter(_is_past_its_threshold, self.waiting)
            self.waiting = [row for row in worse if _sort(row) not in failed]
        # A function that looks slower is proved first, since the rest may then be needless.
        urgent = [row for row in self._worse() if row.key != row.tests[0] and row.rounds >= 2]
        urgent = [row for row in urgent if named[row] in can_run]
        urgent = sorted(urgent, key=_in_thresholds, reverse=True)[:_MOST_URGENT]
        keys = {named[row] for row in urgent or self.waiting}
        # A test is accepted with a function that has grown as much. The machine's speed drifts,
        # so the two must have the same rounds.
        accepts = bool(self.session.manifest.accepted)
        run_whole = {row.tests[0] for row in urgent or self.waiting if accepts or row.unit != "ns"}

        def is_due(subject: Subject) -> bool:
            rounds, key = self._rounds(subject), tested.series_key(subject.function, subject.case)
            is_open = key in keys or subject.case in run_whole
            return rounds < fixed if fixed else is_open or not rounds

        self._due = list(filter(is_due, alive))

    def _worse(self) -> list[Comparison]:
        young = (row for row in self.waiting if row.rounds < 2 * self.to_decide)
        return list(filter(_is_past_its_threshold, young))

    def _questioned(self, rows: list[Comparison]) -> list[Comparison]:
        """A finding in machine code must hold with that at other addresses."""
        state = self.state
        lucky = {r.benchmark or "" for r in rows if may_be_luck(r, state.method)} - state.relaid
        if not (lucky and self._suite.test_runner.relinks):
            return rows
        self.session.record(Relayout(workload=state.entry.name, benchmarks=sorted(lucky)))
        return functions.by_test(self.session.run_state, state)

    def _take_more_suspects(self) -> bool:
        """Only a pass needs them all. What is accepted, or is due to that, needs no rounds."""
        choice, patterns = self._choice, self.session.manifest.accepted
        if not (choice.waiting or choice.doubted) or self.check_has_failed:
            return False
        proved = {row.key or "" for row in self.rows if row.verdict == "regressed"}
        keys = (row.key or "" for row in self.rows if accepting(row, patterns).accepted)
        timers = {choice.evidence.timers.get(key, -1) for key in keys}

        def is_settled(case: SeenCase) -> bool:
            names = (case.label, case.name, self._found.workload)
            accepted = any(name_matches(name, pattern) for name in names for pattern in patterns)
            return accepted or case.label in proved or suspects.is_due_to(case, timers)

        choice.waiting = list(filterfalse(is_settled, choice.waiting))
        choice.doubted = list(filterfalse(is_settled, choice.doubted))
        before = len(choice.subjects)
        if goes_on := self._batches < _MOST_BATCHES or not choice.waiting:
            choice.more()
        self._batches += len(choice.subjects) > before
        self._record()
        return goes_on

    def _take_larger_inputs(self) -> bool:
        """After a failure they are for a function that looks only a little slower than it is."""
        slower = (
            row for row in self.rows if _sort(row) == "function" and self.has_regressed([row])
        )
        is_modest = any((row.percent_change or 0) < _GROSS_PERCENT for row in slower)
        if self._choice.larger is not None or (self.check_has_failed and not is_modest):
            return False
        self._choice.add_larger_inputs()
        self._record()
        return True

    def _record(self) -> None:
        choice, name, style = self._choice, self._found.workload, self._suite.style
        whole = (s.case for s in choice.subjects if not s.function)
        later = [case.label for case in choice.waiting]
        later += [case.label + tested.IN_COMPANY for case in choice.doubted]
        grown = [*dict.fromkeys([*whole, *later])]
        earlier = self.state.tested.larger if self.state.tested else []
        told = [*earlier, *(one.told for one in choice.larger or ())]
        larger = list({(one.function, one.case): one for one in told}.values())
        self.session.record(replace(self._found, grown=grown, larger=larger))
        if choice.subjects and not self._has_a_design:
            reason, self._has_a_design = _IN_TURNS if style is TOGETHER else _APART, True
            self.session.record(Choice(workload=name, design=style.name, reason=reason))

    def _rounds(self, subject: Subject) -> int:
        key = self.session.secrets.text(tested.series_key(subject.function, subject.case))
        is_beside = (
            subject.first and not subject.function and (key, tested.FIRST_RUN) in self.state.series
        )
        series = self.state.series.get((key, tested.FIRST_RUN if is_beside else "time"))
        return len(series.values["candidate"]) if series else 0


def _news(rows: list[Comparison], gravest: list[Comparison]) -> Iterator[Comparison]:
    """Leave out a function's other tests once it has regressed in one, unless they may fail.

    A test's growth is put down to a function, and accepted with it, only if that is proved there.
    """
    shown = {(row.key, row.metric) for row in gravest if row.verdict == "regressed"}
    whole = (row for row in rows if row.key == row.tests[0] and row.unit == "ns" and row.gates)
    may_fail = {row.tests for row in whole if row.verdict in ("regressed", "inconclusive")}
    for row in rows:
        if (row.key, row.metric) not in shown or row.tests in may_fail or _sort(row) == "larger":
            yield row


def _is_past_its_threshold(row: Comparison) -> bool:
    return (row.percent_change or 0) >= row.threshold_percent


def _in_thresholds(row: Comparison) -> float:
    return (row.percent_change or 0) / (row.threshold_percent or 1)


def _sort(row: Comparison) -> str:
    if tested.WITH_A_LARGER in row.tests[0]:
        return "larger"
    if row.key != row.tests[0]:
        return "function"
    return "import" if not tested.is_a_test(row.key) else "time" if row.unit == "ns" else row.metric
