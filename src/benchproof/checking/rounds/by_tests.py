"""Timing the edited functions in a project's ordinary tests.

One pass finds the tests that run them. A trial repeats the likeliest, and the best of those get the
rounds. Both sides have the baseline's tests, which were written before the change. If
those do not build on the new code, each side has its own, and the edited ones are left out.
"""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

from msgspec import structs

from benchproof.agent.policy import FRESH_LAYOUT
from benchproof.agent.repeating import FAILS
from benchproof.analysis import functions
from benchproof.checking.crosscheck.layouts import may_be_luck
from benchproof.checking.observe.choosing_tests import (
    Seen,
    best,
    has_time,
    likeliest,
    looks_slower,
    queries_sent,
    querying,
    why_not,
)
from benchproof.checking.prepare.tested_edits import Edits, edited_tests, edits_for
from benchproof.instruments.targets import Target
from benchproof.instruments.timers import Timer, in_place
from benchproof.measure.crowding import rounds_at_once
from benchproof.measure.dispatcher import Failed
from benchproof.measure.job import Job
from benchproof.measure.kinds.tests import Subject, Tests
from benchproof.measure.launcher.messages import Advice, Direction
from benchproof.measure.runner import ALONE, TOGETHER, Played, RoundStyle, Slot
from benchproof.measure.warmup import counting_queries
from benchproof.model import tested
from benchproof.model.analysis import Comparison, fails
from benchproof.model.counts import queries_figure
from benchproof.model.journal import Choice, Counted, Note, Purpose, Relayout, Tested
from benchproof.model.manifest import SIDES, Check, Side
from benchproof.model.progress import Progress
from benchproof.model.series import Series
from benchproof.runs.session import OtherFiles, Session
from benchproof.runtimes import table

_TRIED, _TIMED = 8, 3  # tests for each function
_MOST_TRIED, _MOST_TIMED, _MOST_COUNTED = 90, 45, 20
_PATIENCE_ROUNDS, _MOST_ROUNDS = 12, 60
_PATIENCE_SECONDS = 30
_VARIABLES = "the candidate's setting"
_IN_TURNS = "the sides repeat each test in turns"


def measure_in_tests(session: Session, job: Job, only: Collection[str] | None) -> None:
    """`only` has the labels of the functions that the benchmarks do not run, if there are any."""
    with session.recording_failures():
        try:
            _Testing(session, job).run(only)
        except Failed as failed:
            files, states = session.manifest.suite_files, session.run_state.workloads.values()
            early = session.can_begin_again and not any(state.rounds for state in states)
            on_new_code = all(failure.side == "candidate" for failure in failed.failures)
            if early and on_new_code and files and files.taken_from == "baseline":
                raise OtherFiles(structs.replace(files, taken_from=None)) from None
            raise


class _Testing:
    def __init__(self, session: Session, job: Job) -> None:
        testing = table.testing(job.programs["candidate"].shown)
        assert testing and isinstance(job.kind, Tests)
        self._session, self._testing, self._kind = session, testing, job.kind
        self._state = session.run_state.workloads[job.name]
        self._runner = session.start(job).runner
        self._job, self._style, self._jobs = self._runner.job, TOGETHER, 1
        self._left_out: dict[str, str] = {}
        self._asked: set[str] = set()
        files = session.manifest.suite_files
        self._edited = edited_tests(job, files.paths) if files and not files.taken_from else set()

    def run(self, only: Collection[str] | None) -> None:
        session, name = self._session, self._job.name
        edits = edits_for(self._job, self._testing, only)
        if isinstance(asked := session.manifest.invocation, Check) and asked.variables:
            edits = edits._replace(others=[_VARIABLES, *edits.others], import_matters=True)
        if not (edits.targets or edits.others or edits.import_matters):
            session.record(Tested(workload=name, unrun=edits.unseen))
            return
        session.tell(Progress(f"looking for the tests that run edited code: {name}"))
        with self._timers(edits.targets):
            old, new = self._pass(edits)
        self._count_queries(old, new)
        running = {
            target: [test for test in {**old, **new} if _runs(number, target, test, old, new)]
            for number, target in enumerate(edits.targets)
        }
        subjects = self._subjects(edits, running, old, new)
        timed = {subject.timer for subject in subjects}
        with self._timers(edits.targets, only=timed):
            subjects = self._trial(subjects)
            shown = {subject.key for subject in subjects}
            missed = [t.label for t in edits.targets if t.key not in shown and t.on_both_sides]
            missed += [file for file in edits.others[:1] if file not in shown]
            found = Tested(
                workload=name,
                tests=len(new.keys() - {tested.OUTSIDE}),
                reaching=len(set(chain(*running.values()))),
                left_out=dict(Counter(self._left_out.values())),
                unrun=[*missed, *edits.unseen],
            )
            session.record(found)
            if subjects:
                self._kind.subjects = subjects
                self._rounds()
        self._offer_a_benchmark()

    @contextmanager
    def _timers(
        self, targets: list[Target], only: Collection[int | None] | None = None
    ) -> Iterator[None]:
        timers: dict[str, dict[str, Timer]] = {}
        for number, target in enumerate(targets):
            if only is None or number in only:
                own = timers.setdefault(target.file, {})
                own[target.function] = Timer(number, only_marks=not target.on_both_sides)
        folder, files = Path(tempfile.mkdtemp(dir=self._session.scratch)), self._job.changed
        programs = self._job.programs
        driven = {s: self._testing.drive(p, files, folder / s[0]) for s, p in programs.items()}
        self._runner.job = replace(self._job, programs=driven)
        written = (self._testing.timed(program, timers) for program in programs.values())
        with in_place({file: text for side in written for file, text in side.items()}):
            yield

    def _pass(self, edits: Edits) -> tuple[Seen, Seen]:
        """The baseline runs only the tests that matter, unless a function is gone."""
        everything, survey = bool(edits.others or edits.removes), Direction(survey=True)
        cores = self._runner.dispatcher.cores
        both = everything and len(cores) > 1 and self._job.design != "serial"
        slot = Slot(
            only=None if both else "candidate",
            staggered=both,
            watch=both,
            direction=survey,
            variables=counting_queries({}),
        )
        self._play("warmup", ALONE, slot)
        new = self._seen("candidate")
        if not any(one.times and not one.problem for one in new.values()):
            raise Failed(self._job.failure("candidate", "has no test that ran and passed"))
        tests = likeliest({test: one for test, one in new.items() if test != tested.OUTSIDE})
        self._asked = set(tests)
        tests += [t for t in querying(new, edits.import_matters) if t not in self._asked]
        if both or not (tests or everything):
            return self._seen("baseline"), new
        direction = Direction(survey=True, selection=None if everything else tests)
        self._play("warmup", ALONE, slot._replace(only="baseline", direction=direction))
        return self._seen("baseline"), new

    def _count_queries(self, old: Seen, new: Seen) -> None:
        """A test may have filled a cache for later ones, so what differs is counted again."""
        passed = [t for t in new if t in old and not (old[t].problem or new[t].problem)]
        counts = {t: (old[t].queries, new[t].queries) for t in passed}
        counts = {test: pair for test, pair in counts.items() if any(pair)}
        growths = {t: queries_sent(new[t]) - queries_sent(old[t]) for t in counts}
        differing = sorted(filter(growths.get, counts), key=growths.__getitem__, reverse=True)
        counts = {test: pair for test, pair in counts.items() if not growths[test]}
        if again := sorted(differing[:_MOST_COUNTED]):
            slot = self._slot(again, None)._replace(variables=counting_queries({}))
            with self._timers([]):
                self._play("warmup", ALONE, slot)
            old, new = map(self._seen, SIDES)
            counts |= {
                test: (old[test].queries, new[test].queries)
                for test in again
                if all(test in seen and seen[test].problem != FAILS for seen in (old, new))
            }
        if figures := [queries_figure(test, test, *pair) for test, pair in counts.items()]:
            self._session.record(Counted(workload=self._job.name, figures=figures))

    def _subjects(
        self, edits: Edits, running: dict[Target, list[str]], old: Seen, new: Seen
    ) -> list[Subject]:
        count = max(_share(_MOST_TRIED, sum(map(bool, running.values())), _TRIED), _TIMED)
        subjects = []
        for number, (target, tests) in enumerate(running.items()):
            tried = [t for t in tests if t in old or t in self._asked or new[t].problem]
            whole = Subject(target.key, target.label, number, tried)
            subjects.append(self._narrowed(whole, old, new, count))
        for file in edits.others[:1]:
            tests = [t for t in new if t != tested.OUTSIDE and not why_not(old.get(t), new[t])]
            subjects.append(Subject(file, file, None, best(None, tests, old, new, 4 * _TRIED)))
        if edits.import_matters or (tested.OUTSIDE in new and new[tested.OUTSIDE].calls):
            imports = (tested.IMPORT + package for package in edits.packages)
            subjects += [Subject("", test, None, [test]) for test in imports]
        return [subject for subject in subjects if subject.tests]

    def _narrowed(self, subject: Subject, old: Seen, new: Seen, count: int) -> Subject:
        """To its best tests. Without a time of its own on both sides, it gets theirs."""
        timer, tests = subject.timer, self._usable(subject.tests, old, new)
        timed = [t for t in tests if all(has_time(timer, seen[t]) for seen in (old, new))]
        timer, tests = (timer, timed) if timed else (None, tests)
        return subject._replace(timer=timer, tests=best(timer, tests, old, new, count))

    def _usable(self, tests: Sequence[str], old: Seen, new: Seen) -> list[str]:
        reasons = {test: why_not(old.get(test), new.get(test)) for test in tests}
        names = {test: set(re.findall(r"\w+", test)) for test in tests} if self._edited else {}
        reasons |= {test: "were edited" for test, words in names.items() if words & self._edited}
        self._left_out |= {test: reason for test, reason in reasons.items() if reason}
        return [test for test, reason in reasons.items() if not reason]

    def _trial(self, subjects: list[Subject]) -> list[Subject]:
        """If tests fail when both sides are up, as over a port, the sides run one at a time."""
        if not subjects:
            return []
        self._session.tell(Progress(f"trying the tests that run edited code: {self._job.name}"))
        tests, started_ns = _tests_of(subjects), time.time_ns()
        for style in (ALONE,) if self._job.design == "serial" else (TOGETHER, ALONE):
            self._style = style
            slot = self._slot(tests, self._runner.draw_cpu())._replace(watch=True, watch_files=True)
            played = self._play("warmup", self._style, slot, may_fail=self._style is TOGETHER)
            old, new = map(self._seen, SIDES)
            unusable = sum(bool(why_not(old.get(test), new.get(test))) for test in tests)
            if not played.failures and unusable <= len(tests) / 2:
                break
        if self._style is TOGETHER:
            self._jobs = rounds_at_once(
                self._job, [played], started_ns, len(self._runner.dispatcher.cores)
            )
        count, kept = _share(_MOST_TIMED, len(subjects), _TIMED), []
        for subject in subjects:
            usable = self._usable(subject.tests, old, new)
            own = _TIMED if looks_slower(subject.timer, usable, old, new) else count
            own *= 4 if subject.key == subject.label else 1  # a file's are all a guess
            kept.append(self._narrowed(subject, old, new, own))
        return [subject for subject in kept if subject.tests]

    def _rounds(self) -> None:
        session, state, name = self._session, self._state, self._job.name
        reason = _IN_TURNS if self._style is TOGETHER else "its tests get in each other's way"
        session.record(Choice(workload=name, design=self._style.name, reason=reason))
        tests, fixed, started = (
            _tests_of(self._kind.subjects),
            session.settings.rounds,
            time.monotonic(),
        )
        while tests and not (fixed and state.rounds >= fixed):
            cpus = self._runner.draw_cpus(
                min(self._jobs, fixed - state.rounds if fixed else self._jobs)
            )
            had = _values(self._state.series.values())
            self._play("measurement", self._style, *(self._slot(tests, cpu) for cpu in cpus))
            if had == _values(self._state.series.values()):
                raise Failed(self._job.failure("candidate", "no longer runs the tests that it ran"))
            rows = self._questioned(functions.by_test(session.run_state, state))
            shown = tuple(functions.by_function(rows))
            session.tell(Progress("measuring", shown, elapsed_seconds=session.elapsed))
            tests = tests if fixed else self._still_open(rows, time.monotonic() - started)

    def _questioned(self, rows: list[Comparison]) -> list[Comparison]:
        """A finding in machine code must hold with that at other addresses."""
        state = self._state
        lucky = {r.benchmark or "" for r in rows if may_be_luck(r, state.method)} - state.relaid
        if not (lucky and self._testing.relinks):
            return rows
        self._session.record(Relayout(workload=self._job.name, benchmarks=sorted(lucky)))
        return functions.by_test(self._session.run_state, state)

    def _still_open(self, rows: list[Comparison], seconds: float) -> list[str]:
        settings, state = self._session.settings, self._state
        found = {row.benchmark for row in rows if fails(row)}
        patient = settings.budget or settings.strict or not found
        waiting = [
            row.tests[0]
            for row in rows
            if row.gates and row.verdict == "inconclusive" and row.rounds < _MOST_ROUNDS
            if _is_worth_a_round(row, bool(patient) and seconds < _PATIENCE_SECONDS, found)
        ]
        emptied = (
            s for s in state.deciding() if s.origin in state.relaid and not s.values["candidate"]
        )
        return [*dict.fromkeys([*waiting, *(tested.parts_of(s.key or "")[1] for s in emptied)])]

    def _slot(self, tests: list[str], cpu: int | None) -> Slot:
        advice = Advice(facts={FRESH_LAYOUT: int(bool(self._state.relaid))})
        direction = Direction(
            selection=tests,
            cpu=cpu,
            patience=self._job.timeout,
            advice=dict.fromkeys(tests, advice),
        )
        return Slot(cpu=cpu if self._jobs > 1 else None, direction=direction)

    def _play(
        self, purpose: Purpose, style: RoundStyle, *slots: Slot, may_fail: bool = False
    ) -> Played:
        self._kind.latest.clear()
        for played in self._runner.play_all(purpose, style, list(slots)):
            if played.failures and not may_fail:
                raise Failed(*played.failures, round=played.round)
            self._session.record(self._session.take_in(played.round))
        return played

    def _seen(self, side: Side) -> Seen:
        return self._kind.latest.get(self._job.programs[side].root, {})

    def _offer_a_benchmark(self) -> None:
        """From the test that shows the gravest change, or else the most of its function."""
        rows = functions.by_test(self._session.run_state, self._state) if self._state.rounds else []
        own = [row for row in rows if row.metric == "time" and tested.parts_of(row.key or "")[0]]
        own.sort(key=lambda r: -(r.percent_change or 0) if fails(r) else r.threshold_percent)
        for row in own[:1]:
            if found := self._testing.benchmark_from(self._job.programs["baseline"], row.tests[0]):
                path = self._session.leave(*found)
                message = (
                    "a slowdown that needs larger inputs than the tests' is not seen. To start a "
                    f"benchmark, copy {path} from the run's folder to beside its test"
                )
                self._session.record(
                    Note(workload=self._job.name, kind="tests_are_small", message=message)
                )


def _is_worth_a_round(row: Comparison, patient: bool, found: Collection[str | None]) -> bool:
    looks_worse = (row.percent_change or 0) >= row.threshold_percent
    if found:
        return row.rounds < _PATIENCE_ROUNDS and (
            patient or (looks_worse and row.benchmark not in found)
        )
    most = _PATIENCE_ROUNDS * (3 if looks_worse else patient)
    return row.wide_open or row.rounds < most


def _runs(number: int, target: Target, test: str, old: Seen, new: Seen) -> bool:
    """A function of one side alone is timed with an edited one that calls it, if there is one."""
    seen = (side[test] for side in (old, new) if test in side and test != tested.OUTSIDE)
    return any(number in (one.calls if target.on_both_sides else one.outermost) for one in seen)


def _share(most: int, functions: int, each: int) -> int:
    return max(min(most // (functions or 1), each), 1)


def _tests_of(subjects: Sequence[Subject]) -> list[str]:
    """Sorted, so that those of one file or class share its fixtures."""
    return sorted({test for subject in subjects for test in subject.tests})


def _values(series: Iterable[Series]) -> int:
    return sum(len(one.values["candidate"]) for one in series if one.key)
