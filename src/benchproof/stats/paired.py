"""A verdict from paired rounds. A change is `ln(candidate / baseline)`, and so is a threshold."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import truediv
from statistics import NormalDist, fmean, median
from typing import Literal, NamedTuple

from benchproof.stats.clocks import Usage
from benchproof.stats.sign import (
    Stakes,
    fewest_rounds,
    interval_rank,
    log_evidence,
    log_mean_exp,
    median_interval,
)

Verdict = Literal["regressed", "improved", "unchanged", "inconclusive"]

Needs = Literal["work", "solo", "both"]
"""The rounds that an open verdict of the mixed design waits for."""

ClockName = Literal["wall", "own", "free"]
"""A process's time as it passed; as on one CPU of its own; and as with every CPU to itself."""

_MOST_ROUNDS = 100_000
MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    median: float
    mean: float
    interval: tuple[float, float] | None
    tail: bool = False
    """The verdict rests on some rounds changing much, while the typical round did not."""
    needs: Needs | None = None
    solo_interval: tuple[float, float] | None = None


class Facts(NamedTuple):
    """What a method may use beside a series' own changes."""

    own_alpha: float = 0.009
    """The error rate before it is shared out among the comparisons."""
    counted: bool = False
    """The metric is a count."""
    jumps: Callable[[int], Sequence[float]] = lambda _: ()
    """How far each change in the run lay from the one before, up to this series' nth round."""
    means: Sequence[float] = ()
    """Each round's change in the mean of its samples."""
    solo: Sequence[float] | None = None
    """In the mixed design, the changes of the rounds that had every CPU."""
    higher_is_better: bool = False
    asked: float | None = None
    """The user's threshold, where a time is judged by a coarser one."""


NO_FACTS = Facts()


class Bound(NamedTuple):
    change: float | None
    """It is no worse than this, if any such thing can be said."""
    close_enough: bool


class Limits(NamedTuple):
    """What holds for one of our own metrics, unless a rule of the user's says otherwise."""

    gates: bool = True
    floor: float = 0
    least_percent: float = 0


class InTests(NamedTuple):
    """What matters of an edited function's growth in one ordinary test."""

    percent: float
    """Of the test's time, unless the user sets a threshold."""
    own_percent: float
    """Or this much of the function's own, if that is `least_percent` of the test's."""
    least_percent: float
    shortest_test_ns: float
    """A shorter test counts as if it took so long."""
    import_percent: float
    import_floor_ns: float
    memory_percent: float
    memory_floors: tuple[float, ...]
    """For each of a test's figures of memory."""
    any_share_percent: float = math.inf
    """So much of a function's own time counts however little of a test that is."""
    test_percent: float = 0
    test_floor_ns: float = 0
    """These two hold for a test as a whole."""
    function_floor_ns: float = 0
    steep: tuple[tuple[float, float], ...] = ()
    """A smaller growth counts if it is so many times the function's time, and so long."""
    first_percent: float = 0
    first_floor_ns: float = 0
    """These two hold for a first run, which is noisier and has costs that come only once."""


def spread(changes: Sequence[float]) -> float:
    """A standard deviation that outliers do not inflate."""
    centre = median(changes)
    return MAD_TO_SD * median(abs(change - centre) for change in changes)


def _can_be_paired(before: Sequence[float], after: Sequence[float]) -> bool:
    return bool(before) and len(before) == len(after) and all([*before, *after])


@dataclass(frozen=True, kw_only=True)
class Method:
    """Every rule that turns rounds into verdicts. Stored runs verify by it, so it never changes."""

    name: str
    stakes: Stakes
    median_share: float
    """The median and the tail are two chances of a false alarm, so they divide one error rate."""
    tail_share: float
    tail_cuts: tuple[float, ...]
    """What counts as a large change, in thresholds. Fixed in advance, to keep the test exact."""
    attempt_shares: tuple[float, ...]
    """A workload that changes design is tested again, so the tests divide its error rate."""
    percent: float
    """The threshold, where no rule gives one."""
    limits: Mapping[str, Limits]
    floors: tuple[tuple[str, float], ...] = ()
    """By unit, the absolute change that counts unless a rule says otherwise."""
    pass_bound: float | None = None
    """An open verdict passes only if a change of so many thresholds is ruled out."""
    small_edit: tuple[int, float] = (2, math.log(1.1))
    """Where the edit is a tiny part, so many rounds must show less than this change of speed."""
    gross: tuple[float, float] = (0, 0)
    """A look that differs by this much overrules the evidence that the code is the same: in
    rounds, and where noise or the code's address can do much, as in a warm-up.
    """
    obeyed: tuple[str, ...] = ()
    """The metrics whose `least_percent` gives way to any threshold that the user sets."""
    proves_finer: bool = False
    """A time that is judged coarsely has still regressed if the user's threshold is proved."""
    in_tests: "InTests | None" = None
    fewest_in_tests: float = 0
    """The further queries that count in an ordinary test. One more is everyday work."""
    turns_a_block: tuple[tuple[str, int], ...] = ()
    """By format, so many samples in a row make a block, of which only the quickest counts."""

    def is_count(self, metric: str) -> bool:
        """Whether it is judged apart from the noisy metrics, as in `Facts.counted`."""
        return False

    def alpha(self, whole: float, family: int, restarted: int, count: bool = False) -> float:
        """The chance of error allowed to each of so many comparisons."""
        return whole / (family or 1) * self.attempt_shares[restarted]

    def figures(self, usage: Usage, clock: ClockName) -> dict[str, int]:
        """The metrics of a whole process."""
        times = {"wall": usage.wall_ns, "own": usage.own_time_ns, "free": usage.free_time_ns}
        memory = {"peak_memory": usage.max_rss_kib * 1024}
        if usage.total_rss_kib:
            memory["total_memory"] = usage.total_rss_kib * 1024
        return {"time": times[clock], "cpu_time": usage.cpu_ns, **memory}

    def by_mean(self, before: Sequence[float], after: Sequence[float], rate: bool) -> float:
        """A round's change in the mean of its samples."""
        return math.log(fmean(after) / fmean(before))

    def is_within_floor(self, baseline: float, candidate: float, floor: float) -> bool:
        """Where one side is 0, so that no ratio could show it."""
        return 0 in (baseline, candidate) and baseline + candidate < floor

    def typical(self, values: Sequence[float], count: bool) -> float:
        return median(values)

    def by_turn(
        self, before: Sequence[float], after: Sequence[float], baseline_first: bool | None
    ) -> float | None:
        """A round's change: each sample against its two neighbours, which felt the same noise.

        If neither side was first, the two samples of each pair ran at once.
        """
        if not _can_be_paired(before, after):
            return None
        later = (before[1:], after) if baseline_first else (before, after[1:])
        across = () if baseline_first is None else map(truediv, later[1], later[0])
        ratios = sorted([*map(truediv, after, before), *across])
        return median(map(math.log, ratios[(len(ratios) - 1) // 2 : len(ratios) // 2 + 1]))

    def by_block(
        self, before: Sequence[float], after: Sequence[float], size: int, rate: bool
    ) -> float | None:
        """A round's change, where a sample has many calls, and so only noise sets samples apart.

        After a handover a CPU may run a tight loop a third slower, whatever the other side has met.
        """
        if not _can_be_paired(before, after):
            return None
        count, quickest = max(len(before) // size, 1), max if rate else min
        ends = pairwise(len(before) * block // count for block in range(count + 1))
        return median(math.log(quickest(after[a:b]) / quickest(before[a:b])) for a, b in ends)

    def changes(self, before: Sequence[float], after: Sequence[float]) -> list[float]:
        """Counts may be zero. Taken as half the least figure, it is below any other."""
        zero = 0 in before or 0 in after
        least = min([1, *filter(None, before), *filter(None, after)]) / 2 if zero else 0
        return [math.log((b or least) / (a or least)) for a, b in zip(before, after, strict=True)]

    def threshold(self, percent: float, floor: float, baseline: float) -> float:
        return math.log1p(max(percent / 100, floor / baseline if baseline else 0))

    def rounds_to_decide(self, alpha: float) -> int:
        """With so many, any change can be proved if every round shows it."""
        return fewest_rounds(alpha * self.median_share, self.stakes)

    def fewest_rounds(self, alpha: float, facts: Facts) -> int:
        """No verdict on a time is possible with fewer."""
        return self.rounds_to_decide(alpha)

    def rounds_to_clear(self, alpha: float, facts: Facts) -> int:
        """The fewest for `unchanged`."""
        return self.rounds_to_decide(alpha)

    def judge(
        self, changes: Sequence[float], threshold: float, alpha: float, facts: Facts = NO_FACTS
    ) -> Judgement:
        """Valid at any round count, however the count was chosen."""
        ordered = sorted(changes)
        centre, mean = median(ordered), fmean(ordered)
        interval = median_interval(ordered, alpha * self.median_share, self.stakes)
        if interval is None:
            return Judgement("inconclusive", centre, mean, None)
        low, high = interval
        if low > 0 and centre >= threshold:
            return Judgement("regressed", centre, mean, interval)
        if high < 0 and centre <= -threshold:
            return Judgement("improved", centre, mean, interval)
        if abs(mean) < threshold:
            within = -threshold < low and high < threshold
            return Judgement("unchanged" if within else "inconclusive", centre, mean, interval)
        sign = math.copysign(1, mean)
        # A shift of every round is left to the median, so that it is not reported as a tail.
        lopsided = sign * centre < max(threshold, abs(mean) / 2)
        if lopsided and self._tail_moved([sign * change for change in ordered], threshold, alpha):
            verdict: Verdict = "regressed" if mean > 0 else "improved"
            return Judgement(verdict, centre, mean, interval, tail=True)
        return Judgement("inconclusive", centre, mean, interval)

    def judge_exact(
        self, before: Sequence[float], after: Sequence[float], percent: float, floor: float
    ) -> Verdict:
        """Of a figure without noise. Where it varies, every value must show the change."""

        def beyond(low: float, high: float) -> bool:
            return high > low and high - low >= max(low * percent / 100, floor)

        old, new = ((min(values), max(values)) for values in (before, after))
        if beyond(old[1], new[0]):
            return "regressed"
        if beyond(new[1], old[0]):
            return "improved"
        far = old != new and (beyond(old[0], new[1]) or beyond(new[0], old[1]))
        return "inconclusive" if far else "unchanged"

    def at_most(self, changes: Sequence[float], threshold: float, facts: Facts) -> Bound:
        """What is known of an open verdict."""
        return Bound(None, close_enough=True)

    def _tail_moved(self, changes: Sequence[float], threshold: float, alpha: float) -> bool:
        bets = [
            log_evidence(sum(c > cut for c in changes), sum(c < -cut for c in changes), self.stakes)
            for cut in (threshold * multiple for multiple in self.tail_cuts)
        ]
        return log_mean_exp(bets) >= math.log(2 / (alpha * self.tail_share))

    def half_width(self, deviation: float, rounds: int, alpha: float) -> float:
        """How far the interval would reach to each side after so many rounds of normal noise."""
        rank = interval_rank(rounds, alpha * self.median_share, self.stakes)
        return -NormalDist().inv_cdf(rank / (rounds + 1)) * deviation if rank else math.inf

    def more_rounds(
        self, changes: Sequence[float], threshold: float, alpha: float, facts: Facts = NO_FACTS
    ) -> int | None:
        """About how many more rounds like these would settle an open verdict; None if too many."""
        done, size, deviation = len(changes), abs(median(changes)), spread(changes)
        room = size if size >= threshold else threshold - size
        total = max(self.rounds_to_decide(alpha), math.ceil(done * 1.25))
        if size < threshold <= abs(fmean(changes)):
            total = max(total, 2 * done)  # outliers must be diluted, or else prove a tail
        while total < _MOST_ROUNDS and self.half_width(deviation, total, alpha) > room:
            total = math.ceil(total * 1.1)
        return total - done if total < _MOST_ROUNDS else None
