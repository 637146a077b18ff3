"""What one workload measures next, when it has had enough, and how long that will take."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from benchproof.analysis import exact, paired
from benchproof.analysis.acceptance import accepting
from benchproof.analysis.workload_state import WorkloadState
from benchproof.checking.crosscheck.audit import Audit
from benchproof.checking.crosscheck.layouts import Layouts
from benchproof.measure.designs.choice import Chooser
from benchproof.measure.set_time import refuse_a_set_time
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.model.analysis import Comparison, fails, looks_unchanged
from benchproof.model.journal import WHOLE, Event
from benchproof.model.metric import ALLOCATION_METRICS, is_speed
from benchproof.runs.session import Session

# Without a budget, what stays open is given up once the workload has had this long. A command must
# also have had so many times the rounds that can prove any change.
_PATIENCE_SECONDS = 30
_PATIENCE_ROUNDS = 3
# A suite goes on for so many times as long as it took until each benchmark could be `unchanged`.
_SUITE_PATIENCE = 1.4
_PATIENCE_SECONDS_A_BENCHMARK = 2
# A verdict that is too wide open to pass gets this much longer.
_MORE_SECONDS_FOR_A_BOUND = 240
_STANDS_OUT = 3.5  # thresholds
_MOST_ROUNDS_AHEAD = 300
# Once a benchmark has regressed and this long has passed, the answer is not kept waiting for proof
# that the others are as unchanged as they look.
_PATIENCE_AFTER_REGRESSION_SECONDS = 10
# A verdict costs a sort, so long runs look only after the rounds have grown by a fraction.
_ROUNDS_A_LOOK = 32

IsOpen = Callable[[Comparison], bool]


def unproved(row: Comparison) -> bool:
    return row.gates and row.verdict == "inconclusive"


@dataclass
class Effort:
    session: Session
    state: WorkloadState
    chooser: Chooser
    is_open: IsOpen
    layouts: Layouts
    audit: Audit
    seconds: float = 0
    step_seconds: float = 0
    """What the latest rounds took, as many as ran at the same time."""
    rows: list[Comparison] = field(default_factory=list)
    waiting: list[Comparison] = field(default_factory=list)
    """The comparisons that are worth more rounds, with those that have had none."""
    _looked_at: int = 0
    _throttled: bool = False
    _cleared_seconds: float | None = None

    @property
    def suite(self) -> SuiteRunner:
        return self.chooser.pairing.suite

    @property
    def broken(self) -> bool:
        return bool(self.state.failures) or self.suite.exhausted

    @property
    def rounds_left(self) -> int:
        """Where they are fixed. Else it is only more than can run at the same time."""
        if not (fixed := self.session.settings.rounds):
            return self.chooser.design.at_once
        relaid = (
            s for s in self.state.deciding() if s.origin in self.state.relaid and not s.own_way
        )
        return fixed - min([self.state.rounds, *(len(s.values["candidate"]) for s in relaid)])

    def step(self) -> Iterator[Event]:
        """The next rounds."""
        fixed, own = self.session.settings.rounds, self._in_own_way(self.waiting)
        if self.rounds_left > 0 if fixed else len(own) < len(self.waiting) or not own:
            yield from self.chooser.design.measure(self.rounds_left)
        yield from self.audit.rounds(self._short_of_rounds() if fixed else self._origins(own))

    def check(self, ending: bool) -> Iterator[Event] | None:
        """The check on the figures themselves, if it is due. It need not delay a regression."""
        session, budget = self.session, self.session.settings.budget or math.inf
        ripe = ending or self.state.rounds >= self._to_clear or session.elapsed > budget / 4
        if self.broken or not ripe:
            return None
        if due := self.audit.due:
            found = [r for r in self.rows if r.gates and r.verdict in ("regressed", "improved")]
            if self._has_regressed(self.rows) and not session.settings.strict:
                due = [name for name in due if name in self._origins(found)]
            return self.audit.run(due, (budget - session.elapsed) / 8) if due else None
        job, whole = self.suite.runner.job, [r for r in self.rows if r.gates and not r.benchmark]
        times = [r for r in whole if is_speed(r.unit) and r.rounds and r.verdict != "regressed"]
        times = [r for r in times if ending or (r.percent_change or 0) < r.threshold_percent]
        seen = job.kind.may_run_for_a_set_time or self.chooser.design.sees_a_set_time
        if self._throttled or seen or not times or self.suite.names:
            return None
        self._throttled, used = True, self.state.series[None, "cpu_time"].values["candidate"]
        return refuse_a_set_time(self.suite.runner, used)

    def _has_regressed(self, rows: Iterable[Comparison]) -> bool:
        every = chain(rows, exact.comparisons(self.state))
        return any(fails(accepting(row, self.session.manifest.accepted)) for row in every)

    def _in_own_way(self, rows: list[Comparison]) -> list[Comparison]:
        return [row for row in rows if self.state.series[row.key, row.metric].own_way]

    def _origins(self, rows: list[Comparison]) -> set[str]:
        return {self.state.series[row.key, row.metric].origin for row in rows}

    def _short_of_rounds(self) -> set[str]:
        """The benchmarks that go their harness's own way, where the rounds are fixed."""
        own, fixed = (s for s in self.state.deciding() if s.own_way), self.session.settings.rounds
        return {s.origin for s in own if len(s.values["candidate"]) < (fixed or 0)}

    def look(self, at_once: bool = False) -> bool:
        """Judge, and choose the benchmarks of the next rounds. False if there need be none."""
        rounds, fixed = self.state.rounds, self.session.settings.rounds
        if self.broken:
            return False
        if not (fixed or at_once) and 0 < rounds - self._looked_at <= rounds // _ROUNDS_A_LOOK:
            return True
        self._looked_at, self.rows = rounds, paired.comparisons(self.session.run_state, self.state)
        if self.layouts.question(self.rows):
            self.rows = paired.comparisons(self.session.run_state, self.state)
        timed = [row for row in (*self.rows, *self._unmeasured()) if not row.rests_on]
        still_open = list(filter(self.is_open, timed))
        if not self._leave_out([row for row in timed if row.gates] if fixed else still_open):
            return False
        if fixed:
            self.waiting = still_open
            self.suite.start_again()
            return self.rounds_left > 0 or bool(self._short_of_rounds())
        self.waiting = self._worth_more_rounds(still_open)
        if self._must_reach_a_bound():
            chosen = set(self.waiting)
            self.waiting = [row for row in still_open if row.wide_open or row in chosen]
        self._choose_benchmarks()
        return bool(self.waiting) or not (rounds or self.suite.left_out)

    def expected_seconds(self) -> float:
        """From now on, if what is open stays as clear as it looks."""
        design, whole = self.chooser.design, self.chooser.pairing.warm.seconds_a_round
        timed = 1 - len(self.suite.left_out) / (len(self.suite.names) or 1)
        step = self.step_seconds or whole * timed
        if self.session.settings.rounds:
            return design.steps_for(self.rounds_left) * step
        needs = sorted(row.more_rounds or 0 for row in self.waiting if row.rounds >= self._to_clear)
        had = min((row.rounds for row in self.waiting), default=self._to_clear)
        if had < self._to_clear:
            return design.steps_for(self._to_clear - had) * step
        least = design.steps_for(max(needs[len(needs) // 2 :][:1], default=0)) * step
        patience = max(self._patience(self.seconds) - self.seconds, step)
        return least if self.session.settings.budget else min(least, patience)

    @property
    def _to_decide(self) -> int:
        return self.session.run_state.rounds_to_decide(self.state)

    @property
    def _to_clear(self) -> int:
        return self.state.method.rounds_to_clear(*self.session.run_state.terms(self.state))

    def _patience(self, cleared_seconds: float) -> float:
        """A suite's. The argument stands in until each benchmark could have been `unchanged`."""
        cleared = (self._cleared_seconds or cleared_seconds) * _SUITE_PATIENCE
        timed = len(self.suite.names) - len(self.suite.left_out)
        return max(_PATIENCE_SECONDS, cleared, _PATIENCE_SECONDS_A_BENCHMARK * timed)

    @property
    def rests_on_evidence(self) -> bool:
        return all(row.rests_on for row in self.rows if row.gates)

    def _leave_out(self, wanted: list[Comparison]) -> bool:
        """What is not reached, unless its look needs a second one. False if nothing is left."""
        same = self.state.reach.same if self.state.reach else {}
        sources = self._origins(wanted)
        self.suite.left_out = same.keys() - sources - {WHOLE}
        return bool(sources) or WHOLE not in same

    def _unmeasured(self) -> list[Comparison]:
        judged = {(row.key, row.metric) for row in self.rows}
        return [
            Comparison(
                workload=s.workload,
                benchmark=s.benchmark,
                key=s.key,
                metric=s.metric,
                verdict="inconclusive",
            )
            for s in self.state.deciding()
            if (s.key, s.metric) not in judged
            and (self.state.reach or s.own_way or not self.state.rounds)
        ]

    def _must_reach_a_bound(self) -> bool:
        """Only a pass needs one."""
        session = self.session
        rows = (
            row for one in session.run_state.workloads.values() for _, row in one.judged.values()
        )
        regressed = self._has_regressed(rows)
        in_time = self.seconds < self._patience(0) + _MORE_SECONDS_FOR_A_BOUND
        possible = in_time and not self.chooser.design.cannot_settle
        return session.manifest.kind == "check" and possible and not regressed

    def _worth_more_rounds(self, still_open: list[Comparison]) -> list[Comparison]:
        settings, to_decide, to_clear = self.session.settings, self._to_decide, self._to_clear
        rounds = to_decide * _PATIENCE_ROUNDS
        if self.chooser.design.cannot_settle:
            return still_open if self.state.rounds < rounds else []
        if self._cleared_seconds is None and all(row.rounds >= to_clear for row in still_open):
            self._cleared_seconds = self.seconds
        if settings.budget:
            return still_open
        # Rounds in a harness's own way are dear, and seldom steady enough for `unchanged`.
        dear = {r for r in self._in_own_way(still_open) if (r.more_rounds or math.inf) > to_decide}
        still_open = [r for r in still_open if r not in dear or r.rounds < 2 * to_decide]
        regressed = self._has_regressed(row for row in self.rows if row.benchmark)
        if regressed and not settings.strict and self.seconds >= _PATIENCE_AFTER_REGRESSION_SECONDS:
            still_open = [r for r in still_open if r.rounds < to_clear or not _is_harmless(r)]
        if not self.suite.names:
            # Contention shows only while several CPUs are free, and so takes longer to prove.
            rounds *= 2 if any(row.parts and _stands_out(row) for row in still_open) else 1
            tired = self.seconds >= _PATIENCE_SECONDS and self.state.rounds >= rounds
            return [] if tired else still_open
        if self.seconds < self._patience(self.seconds):
            return [row for row in still_open if row.rounds < rounds or not _hopeless(row)]
        # What looks like a change is never given up before it could have been proved.
        return [r for r in still_open if r.rounds < 2 * to_decide and _looks_changed(r)]

    def _choose_benchmarks(self) -> None:
        """Those that run edited code, or look much changed, come first. The whole process needs
        every benchmark to run.
        """
        series = self.state.series
        waiting = ((series[row.key, row.metric], row) for row in self.waiting)
        sources = [(one.source, row) for one, row in waiting if not one.own_way]
        counted = (s.source for s in series.values() if s.metric in ALLOCATION_METRICS)
        open_counts = {source for source, row in sources if row.metric in ALLOCATION_METRICS}
        reach, most = self.state.reach, 2 * self._to_decide
        doubted = set(reach.same if reach else ())  # if they are open, a time is all they need
        self.suite.counts_settled = set(filter(None, counted)) - open_counts | doubted
        reached = doubted.union(reach.first if reach else ())
        wanted: set[str | None] = {
            name
            for name, row in sources
            if (name in reached or _stands_out(row)) and name and row.rounds < most
        }
        if not wanted or wanted >= set(self.suite.names) - self.suite.left_out:
            wanted = {name for name, _ in sources}
        everything = None in wanted or wanted >= set(self.suite.names)
        self.suite.start_again() if everything else self.suite.keep(set(filter(None, wanted)))


def _stands_out(row: Comparison) -> bool:
    size = abs(row.percent_change or 0)
    return is_speed(row.unit) and row.rounds >= 2 and size >= _STANDS_OUT * row.threshold_percent


def _is_harmless(row: Comparison) -> bool:
    bounded = row.at_most_percent is not None and row.at_most_percent < row.threshold_percent
    return looks_unchanged(row) or (bounded and not is_speed(row.unit))


def _hopeless(row: Comparison) -> bool:
    return (row.more_rounds or math.inf) > _MOST_ROUNDS_AHEAD


def _looks_changed(row: Comparison) -> bool:
    """One stray round moves the mean a little, so that must stand out."""
    if row.percent_change is None:
        return True
    size = max(abs(row.percent_change), abs(row.mean_percent_change or 0) / _STANDS_OUT)
    return size >= row.threshold_percent
