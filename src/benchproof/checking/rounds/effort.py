"""What the loop asks of a workload, and the one rule for when an open verdict is given up."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from benchproof.analysis import exact
from benchproof.analysis.acceptance import accepting
from benchproof.analysis.findings import worsening
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model.analysis import Comparison, fails, looks_unchanged
from benchproof.model.metric import is_speed
from benchproof.runs.session import Session

# A command must have had so many times the rounds that can prove any change.
_PATIENCE_ROUNDS = 3
# A suite goes on for so many times as long as it took until each benchmark could be `unchanged`.
_SUITE_PATIENCE = 1.4
_PATIENCE_SECONDS_A_BENCHMARK = 2
# A verdict that is too wide open to pass gets this much longer.
_MORE_SECONDS_FOR_A_BOUND = 240
_SECONDS_AFTER_A_FAILURE = 15
_NEARLY_SETTLED_PATIENCE = 1.3  # times the suite's own command, on both sides
_STANDS_OUT = 3.5  # thresholds
_MOST_ROUNDS_AHEAD, _MOST_ROUNDS_IN_VAIN = 300, 100

IsOpen = Callable[[Comparison], bool]


def unproved(row: Comparison) -> bool:
    return row.gates and row.verdict == "inconclusive"


class Effort(ABC):
    patience_seconds: float = 30
    """Without a budget, what stays open is given up once the workload has had this long."""
    patience_after_a_regression: float = 10
    """After this long, a failure is not kept waiting for proof that the rest is as it looks."""

    def __init__(self, session: Session, state: WorkloadState, is_open: IsOpen) -> None:
        self.session, self.state, self.is_open = session, state, is_open
        self.seconds = self.step_seconds = 0.0
        """Its time so far, and that of its latest rounds, as many as ran at once."""
        self.rows: list[Comparison] = []
        self.waiting: list[Comparison] = []
        """The comparisons that are worth more rounds."""
        self.peers: Sequence[Effort] = (self,)
        """Those of all the check's workloads."""
        self._cleared_seconds: float | None = None
        self._hopeful_seconds = 0.0
        self._standing: dict[object, tuple[int, int]] = {}
        """Each row's rounds, and those of the workload when the row got that many."""

    @abstractmethod
    def measure(self) -> None:
        """Play the next rounds."""

    @abstractmethod
    def judge(self) -> bool:
        """Judge, with the cross-checks that are due. Return whether there must be more rounds."""

    @abstractmethod
    def expected_seconds(self) -> float:
        """Return the time from now on, if what is open stays as clear as it looks."""

    @property
    def benchmarks(self) -> int | None:
        """How many of them add to its patience, or None if it is a plain command."""
        return 0

    @property
    def usual_seconds(self) -> float:
        """About what its own command takes for both sides, or 0 if that is not known."""
        return 0

    @property
    def cannot_settle(self) -> bool:
        return False

    @property
    def to_decide(self) -> int:
        return self.session.run_state.rounds_to_decide(self.state)

    @property
    def to_clear(self) -> int:
        return self.state.method.rounds_to_clear(*self.session.run_state.terms(self.state))

    @property
    def check_has_failed(self) -> bool:
        return any(peer.has_regressed(peer.rows) for peer in self.peers)

    @property
    def looks_worse(self) -> bool:
        """Whether a few more rounds will probably prove a regression."""
        young = (row for row in self.waiting if row.rounds < 2 * self.to_decide)
        return any(map(_is_worse, young))

    @contextmanager
    def on_the_clock(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.seconds += time.monotonic() - started

    def step(self) -> None:
        before = self.seconds
        with self.on_the_clock():
            self.measure()
        self.step_seconds = self.seconds - before

    def has_regressed(self, rows: Iterable[Comparison]) -> bool:
        every = chain(rows, exact.comparisons(self.state))
        return any(fails(accepting(row, self.session.manifest.accepted)) for row in every)

    def patience(self, cleared_seconds: float) -> float:
        """The argument stands in until each of a suite's cases could have been `unchanged`."""
        cleared = (self._cleared_seconds or cleared_seconds) * _SUITE_PATIENCE
        each = _PATIENCE_SECONDS_A_BENCHMARK * (self.benchmarks or 0)
        return max(self.patience_seconds, cleared, each)

    def worth_more_rounds(self, still_open: list[Comparison]) -> list[Comparison]:
        still_open = [row for row in still_open if not self._is_stuck(row)]
        if self._has_failed_long_ago():
            return [row for row in still_open if row.rounds < self.to_decide and _is_worse(row)]
        chosen = set(self._within_patience(still_open))
        needs_a_bound = self._must_reach_a_bound()
        return [row for row in still_open if row in chosen or (needs_a_bound and row.wide_open)]

    def is_dear(self, row: Comparison) -> bool:
        return False

    def _is_stuck(self, row: Comparison) -> bool:
        """Whether rounds no longer give it a figure. It then stays open.

        One that starts again, as in fresh layouts, has had each of its counts of rounds before.
        """
        key, now = (row.key, row.metric), (row.rounds, self.state.rounds)
        rounds, since = self._standing.setdefault(key, now)
        if rounds != row.rounds:
            self._standing[key] = now
        return rounds == row.rounds and self.state.rounds - since > _MOST_ROUNDS_IN_VAIN

    def _has_failed_long_ago(self) -> bool:
        """Whether a suite has had its time for the rest, since the check has failed."""
        if not self.check_has_failed:
            self._hopeful_seconds = self.seconds
        if self.session.settings.budget or not (self.benchmarks and self.session.may_end_early):
            return False
        return self.seconds > self._hopeful_seconds + _SECONDS_AFTER_A_FAILURE

    def _must_reach_a_bound(self) -> bool:
        """Whether a pass is still possible, which a verdict that is wide open would stop."""
        in_time = self.seconds < self.patience(0) + _MORE_SECONDS_FOR_A_BOUND
        possible = in_time and not self.cannot_settle and self.session.manifest.kind == "check"
        return possible and not self.check_has_failed

    def _within_patience(self, still_open: list[Comparison]) -> list[Comparison]:
        settings, to_decide, to_clear = self.session.settings, self.to_decide, self.to_clear
        rounds = to_decide * _PATIENCE_ROUNDS
        if self.cannot_settle:
            return still_open if self.state.rounds < rounds else []
        fewest = min((row.rounds for row in still_open), default=0)
        if self._cleared_seconds is None and fewest >= to_clear:
            self._cleared_seconds = self.seconds
        if settings.budget:
            return still_open
        dear = {
            r for r in still_open if self.is_dear(r) and (r.more_rounds or math.inf) > to_decide
        }
        still_open = [r for r in still_open if r not in dear or r.rounds < 2 * to_decide]
        others = (peer for peer in self.peers if peer is not self)
        regressed = self.has_regressed(row for row in self.rows if row.benchmark) or any(
            peer.has_regressed(peer.rows) for peer in others
        )
        if regressed and not settings.strict and self.seconds >= self.patience_after_a_regression:
            still_open = [r for r in still_open if r.rounds < to_clear or not _is_harmless(r)]
        if self.benchmarks is None:
            # Contention shows only while several CPUs are free, and so takes longer to prove.
            rounds *= 2 if any(row.parts and stands_out(row) for row in still_open) else 1
            tired = self.seconds >= self.patience_seconds and self.state.rounds >= rounds
            return [] if tired else still_open
        if self.seconds < self.patience(self.seconds):
            return [row for row in still_open if row.rounds < rounds or not _hopeless(row)]
        # What looks like a change is never given up before it could have been proved.
        changed = (r for r in still_open if r.rounds < 2 * to_decide and _looks_changed(r))
        near = (row for row in still_open if (row.more_rounds or math.inf) <= to_clear)
        in_time = self.seconds < self.usual_seconds * _NEARLY_SETTLED_PATIENCE
        young = (row for row in still_open if row.tests and row.rounds < to_clear)
        return [*changed, *young, *(near if in_time else ())]


def stands_out(row: Comparison) -> bool:
    size = abs(row.percent_change or 0)
    return is_speed(row.unit) and row.rounds >= 2 and size >= _STANDS_OUT * row.threshold_percent


def _is_worse(row: Comparison) -> bool:
    return stands_out(row) and (worsening(row) or 0) > 0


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
