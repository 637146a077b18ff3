"""The paired comparisons that a bisection asks for. Each is a run of its own."""

import glob
import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from benchproof.analysis.figures import fully_tested
from benchproof.checking.checker import Checker
from benchproof.checking.pipeline import measure_in_rounds
from benchproof.checking.rounds.effort import IsOpen
from benchproof.histories.edits import Edits
from benchproof.measure.checkout import line
from benchproof.model.analysis import Comparison, fails
from benchproof.model.bisection import Stretch
from benchproof.model.manifest import Rule
from benchproof.model.progress import Listener, Progress
from benchproof.runs.plan import Plan
from benchproof.runs.result import Result
from benchproof.units import worse_by

STEPS = "steps"
_SEARCH_CONFIDENCE = 80
# A commit that lies this long near half the slowdown is taken by its estimate.
_MOST_SEARCH_ROUNDS = 30


class Stopped(Exception):
    """Ctrl-C or the budget has stopped the bisection."""


class Bisector:
    def __init__(self, checker: Checker, folder: Path, listener: Listener | None) -> None:
        self._checker, self._listener = checker, listener
        self._settings = checker.choice.settings
        self._verdicts: dict[tuple[str, str], tuple[Stretch, float]] = {}
        self._edits = Edits(checker.repository)
        self._spent = 0.0
        self._folder = folder
        self.subject: Comparison | None = None
        """The regression that is followed."""
        self.threshold = self.seconds = 0.0
        self.stopped = "finished"
        self.done: list[Stretch] = []
        self.skipped: list[str] = []

    def ends(self, good: str, bad: str) -> Result:
        """Judge every workload between the ends, and make the largest regression the subject."""
        done = self._measure(self._plan(good, bad, "verdict"), None)
        rows = list(filter(fails, done.analysis.comparisons))
        row = self.subject = max(rows, key=_size, default=None)
        self.threshold = math.log1p(row.threshold_percent / 100) if row else 0
        if row:
            self._verdicts[good, bad] = self._note(good, bad, done, row, row.verdict), _size(row)
        return done

    def verdict(self, good: str, bad: str) -> tuple[Stretch, float]:
        if (good, bad) not in self._verdicts:
            plan = self._plan(good, bad, "verdict")
            done, row = self._follow(plan, lambda row: row.verdict == "inconclusive")
            step = self._note(good, bad, done, row, row.verdict if row else self._absent(done))
            self._verdicts[good, bad] = step, _size(row) if row else 0
        return self._verdicts[good, bad]

    def side(self, good: str, commit: str, cut: float) -> str:
        if commit in self.skipped:
            return "skipped"
        plan = self._plan(good, commit, "search")
        quick = replace(plan.settings, confidence=_SEARCH_CONFIDENCE)
        done, row = self._follow(replace(plan, settings=quick), partial(self._straddles, cut))
        side = "bad" if row and _size(row) > cut else "good"
        is_blind = side == "good" and any(not one.accepted for one in done.analysis.unaccounted)
        if is_blind or (row is None and self._absent(done) == "skipped"):
            side = "skipped"
            self.skipped.append(commit)
            self._tell(f"skipping {commit[:12]}, which cannot be measured")
        step = self._note(good, commit, done, row, side)
        self.done[-1] = structs.replace(step, purpose="search")
        return side

    def path(self, good: str, bad: str) -> list[str]:
        return line.path_between(self._checker.repository, good, bad)

    def branch(self, merge: str, parent: str) -> tuple[str, str] | None:
        return line.merged_branch(self._checker.repository, merge, parent)

    def reverting(self, parent: str, path: list[str]) -> str | None:
        return self._edits.reverting(parent, path)

    def _absent(self, done: Result) -> str:
        """Return the verdict of a step in which the subject has no row."""
        assert self.subject
        return "unchanged" if self.subject.workload in fully_tested(done.analysis) else "skipped"

    def _straddles(self, cut: float, row: Comparison) -> bool:
        assert self.subject
        if self.subject.tail or self.subject.percent_change is None:
            return row.verdict == "inconclusive"  # a median's interval says nothing of those
        ends = [end for end in (row.low_percent, row.high_percent) if end is not None]
        sizes = [worse_by(end, row.higher_is_better) for end in ends]
        return row.rounds < _MOST_SEARCH_ROUNDS and (not sizes or min(sizes) < cut < max(sizes))

    def _plan(self, good: str, bad: str, purpose: str) -> Plan:
        plan = self._checker.plan_of_commits(good, bad)
        out = self._folder / STEPS / f"{good[:12]}-{bad[:12]}-{purpose}"
        budget = self._settings.budget and max(self._settings.budget - self._spent, 1e-9)
        plan = replace(plan, settings=replace(plan.settings, out=out, resume=True, budget=budget))
        if row := self.subject:  # it alone takes the error rate
            name = row.benchmark
            if row.tests and name:  # a function's line differs from commit to commit
                name = re.sub(r":\d+ ", ":* ", glob.escape(name), count=1)
            only = [Rule(gates=False), Rule(benchmark=name, metric=row.metric, gates=True)]
            [entry] = (entry for entry in plan.workloads if entry.name == row.workload)
            plan = replace(plan, workloads=[structs.replace(entry, rules=entry.rules + only)])
        return plan

    def _follow(self, plan: Plan, is_open: IsOpen) -> tuple[Result, Comparison | None]:
        subject = self.subject
        assert subject

        def is_subject(row: Comparison) -> bool:
            return (row.key, row.metric) == (subject.key, subject.metric)

        done = self._measure(plan, lambda row: is_subject(row) and is_open(row))
        if self.stopped != "finished":
            raise Stopped
        return done, next(filter(is_subject, done.analysis.comparisons), None)

    def _measure(self, plan: Plan, is_open: IsOpen | None) -> Result:
        old, new = (source.label for source in plan.sources.values())
        self._tell(f"step {len(self.done) + 1}: comparing {new} with {old}")
        measure = partial(measure_in_rounds, is_open=is_open) if is_open else measure_in_rounds
        assert plan.settings.out
        new_step = not Path(plan.settings.out).exists()
        done = self._checker.measure(plan, self._listener, measure)
        self.stopped = done.analysis.stopped
        self.seconds += done.analysis.elapsed_seconds
        self._spent += done.analysis.elapsed_seconds if new_step else 0
        return done

    def _tell(self, activity: str) -> None:
        if self._listener:
            self._listener(Progress(activity))

    def _note(
        self, good: str, bad: str, done: Result, row: Comparison | None, verdict: str
    ) -> Stretch:
        step = Stretch(
            good=good,
            bad=bad,
            title=line.title_of(self._checker.repository, bad),
            commits=len(self.path(good, bad)) - 1,
            verdict=verdict,
            percent_change=_percent(row) if row else None,
            low_percent=row.low_percent if row and not row.tail else None,
            high_percent=row.high_percent if row and not row.tail else None,
            folder=f"{STEPS}/{done.folder.name}",
        )
        self.done.append(step)
        return step


def _percent(row: Comparison) -> float | None:
    return row.mean_percent_change if row.tail else row.percent_change


def _size(row: Comparison) -> float:
    return worse_by(_percent(row), row.higher_is_better)
