"""The rounds of a command or a suite of benchmarks: what it measures next, and how long."""

import math
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from benchproof.analysis import paired
from benchproof.analysis.workload_state import WorkloadState
from benchproof.checking.crosscheck.audit import Audit
from benchproof.checking.crosscheck.layouts import Layouts
from benchproof.checking.rounds.effort import Effort, IsOpen, stands_out
from benchproof.measure.designs.choice import Chooser
from benchproof.measure.designs.design import Pairing
from benchproof.measure.job import Job
from benchproof.measure.set_time import refuse_a_set_time
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.measure.warmup import WarmUp
from benchproof.model.analysis import Comparison
from benchproof.model.journal import WHOLE, Event
from benchproof.model.manifest import SIDES
from benchproof.model.metric import ALLOCATION_METRICS, is_speed
from benchproof.runs.session import Session

# A verdict costs a sort, so long runs look only after the rounds have grown by a fraction.
_ROUNDS_A_LOOK = 32


class OfBenchmarks(Effort):
    def __init__(self, session: Session, state: WorkloadState, is_open: IsOpen, job: Job) -> None:
        super().__init__(session, state, is_open)
        percent, _ = state.series[None, "time"].threshold(state.entry.rules)
        pairing = Pairing(
            suite=session.start(job),
            threshold=math.log1p(percent / 100),
            cpu_times=state.cpu_times,
            rounds_to_decide=partial(session.run_state.rounds_to_decide, state),
            warm=WarmUp(),
            needs=lambda: None if session.settings.rounds else state.needs(),
        )
        self.layouts, self.audit = Layouts(session, state, pairing), Audit(state, pairing)
        self.chooser = Chooser(pairing, session.settings.rounds)
        self._looked_at, self._throttled = 0, False

    @property
    def benchmarks(self) -> int | None:
        return len(self.suite.names) - len(self.suite.left_out) if self.suite.names else None

    @property
    def usual_seconds(self) -> float:
        """Go's second rows are not in its own command. Any others on all CPUs are left out too."""
        narrow = {one.name for one in self.suite.members.values() if not one.advice.parallel}
        return len(SIDES) * self.audit.usual_seconds(narrow)

    @property
    def cannot_settle(self) -> bool:
        return self.chooser.design.cannot_settle

    @property
    def suite(self) -> SuiteRunner:
        return self.chooser.pairing.suite

    @property
    def broken(self) -> bool:
        return bool(self.state.failures) or self.suite.exhausted

    @property
    def rounds_left(self) -> int:
        """How many rounds are left if they are fixed, or else how many can run at once."""
        if not (fixed := self.session.settings.rounds):
            return self.chooser.design.at_once
        relaid = (
            s for s in self.state.deciding() if s.origin in self.state.relaid and not s.own_way
        )
        return fixed - min([self.state.rounds, *(len(s.values["candidate"]) for s in relaid)])

    def take_its_part(self) -> None:
        """Leave their benchmarks to the other shards. One that takes no turns stays whole."""
        members, (part, parts) = self.suite.members, self.suite.runner.job.part
        if parts > 1 and self.suite.takes_turns and (reach := self.state.reach):
            keys = sorted(key for key, member in members.items() if len(member.sides) > 1)
            own = keys[part::parts] or keys[:1]
            elsewhere = [members.pop(key).name for key in keys if key not in own]
            same = {name: basis for name, basis in reach.same.items() if name not in elsewhere}
            self.session.record(replace(reach, same=same, elsewhere=elsewhere))
            self.suite.start_again()

    def follow(self, step: Iterator[Event]) -> None:
        self.session.follow(self.chooser.follow(step))

    def measure(self) -> None:
        self.layouts.draw()
        self.follow(self._step())

    def judge(self) -> bool:
        more = self.look()
        if not (more or self.broken or self.rests_on_evidence) and self.state.doubt:
            with self.on_the_clock():
                self.follow(self.chooser.design.finish())
            more = self.look()  # the check may have started it again
        if check := self.check(ending=not more):
            with self.on_the_clock():
                self.follow(check)
            more = self.look(at_once=True)
        return more

    def _step(self) -> Iterator[Event]:
        fixed, own = self.session.settings.rounds, list(filter(self.is_dear, self.waiting))
        if self.rounds_left > 0 if fixed else len(own) < len(self.waiting) or not own:
            yield from self.chooser.design.measure(self.rounds_left)
        yield from self.audit.rounds(self._short_of_rounds() if fixed else self._origins(own))

    def check(self, ending: bool) -> Iterator[Event] | None:
        """Return the check on the figures themselves, if it is due and delays no regression."""
        session, budget = self.session, self.session.settings.budget or math.inf
        ripe = ending or self.state.rounds >= self.to_clear or session.elapsed > budget / 4
        if self.broken or not ripe:
            return None
        if due := self.audit.due:
            found = [r for r in self.rows if r.gates and r.verdict in ("regressed", "improved")]
            if self.check_has_failed and not session.settings.strict:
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

    def is_dear(self, row: Comparison) -> bool:
        """Rounds in a harness's own way are dear, and seldom steady enough for `unchanged`."""
        return self.state.series[row.key, row.metric].own_way

    def _origins(self, rows: list[Comparison]) -> set[str]:
        return {self.state.series[row.key, row.metric].origin for row in rows}

    def _short_of_rounds(self) -> set[str]:
        """Return the benchmarks that go their harness's own way, and lack some fixed rounds."""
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
        self.waiting = self.worth_more_rounds(still_open)
        self._choose_benchmarks()
        return bool(self.waiting) or not (rounds or self.suite.left_out)

    def expected_seconds(self) -> float:
        timed = {row.benchmark for row in self.waiting if row.benchmark}
        return self._seconds_of_rounds() + self.audit.expected_seconds(timed)

    def _seconds_of_rounds(self) -> float:
        design, whole = self.chooser.design, self.chooser.pairing.warm.seconds_a_round
        timed = 1 - len(self.suite.left_out) / (len(self.suite.names) or 1)
        step = self.step_seconds or whole * timed
        if self.session.settings.rounds:
            return design.steps_for(self.rounds_left) * step
        needs = sorted(row.more_rounds or 0 for row in self.waiting if row.rounds >= self.to_clear)
        had = min((row.rounds for row in self.waiting), default=self.to_clear)
        if had < self.to_clear:
            return design.steps_for(self.to_clear - had) * step
        least = design.steps_for(max(needs[len(needs) // 2 :][:1], default=0)) * step
        patience = max(self.patience(self.seconds) - self.seconds, step)
        return least if self.session.settings.budget else min(least, patience)

    @property
    def rests_on_evidence(self) -> bool:
        return all(row.rests_on for row in self.rows if row.gates)

    def _leave_out(self, wanted: list[Comparison]) -> bool:
        """Leave out what is not reached and needs no second look. False if nothing is left."""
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

    def _choose_benchmarks(self) -> None:
        """Those that run edited code, or look much changed, come first. The whole process needs
        every benchmark to run.
        """
        series = self.state.series
        waiting = ((series[row.key, row.metric], row) for row in self.waiting)
        sources = [(one.source, row) for one, row in waiting if not one.own_way]
        counted = (s.source for s in series.values() if s.metric in ALLOCATION_METRICS)
        open_counts = {source for source, row in sources if row.metric in ALLOCATION_METRICS}
        reach, most = self.state.reach, 2 * self.to_decide
        same = reach.same.items() if reach else ()
        doubted = {name for name, basis in same if basis != "small_edit"}  # a time is all they need
        self.suite.counts_settled = set(filter(None, counted)) - open_counts | doubted
        reached = doubted.union(reach.first if reach else ())
        wanted: set[str | None] = {
            name
            for name, row in sources
            if (name in reached or stands_out(row)) and name and row.rounds < most
        }
        if not wanted or wanted >= set(self.suite.names) - self.suite.left_out:
            wanted = {name for name, _ in sources}
        everything = None in wanted or wanted >= set(self.suite.names)
        self.suite.start_again() if everything else self.suite.keep(set(filter(None, wanted)))
