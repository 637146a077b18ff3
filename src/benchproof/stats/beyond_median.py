"""A method that also looks where the median of the rounds is blind.

- A slow call now and then moves the mean of a process's samples, and not their median.
- On one CPU, threads cannot get in each other's way. Rounds on all CPUs show that, coarsely.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, harmonic_mean, median, stdev

from benchproof.stats.paired import NO_FACTS, Bound, Facts, Judgement, Needs, Verdict
from benchproof.stats.shortcuts import Shortcuts
from benchproof.stats.sign import median_interval

_MOVED: dict[int, Verdict] = {1: "regressed", -1: "improved"}
"""The verdict for each sign of a change. The analysis swaps them for a rate."""


@dataclass(frozen=True, kw_only=True)
class BeyondMedian(Shortcuts):
    mean_share: float
    mean_errors: float
    """A mean that is past the threshold by so many standard errors is in the way of `unchanged`."""
    solo_share: float
    coarse: float
    """What the rounds on all CPUs must rule out for `unchanged`."""
    fewest_solo: int
    """The fewest solo rounds for a change in the work to count as one in time."""
    knows_rates: bool = False
    """Without this, a mean that rises is taken to be the bad one, even of a throughput."""

    def by_mean(self, before: Sequence[float], after: Sequence[float], rate: bool) -> float:
        if rate and self.knows_rates and all([*before, *after]):  # a stall hardly moves theirs
            return math.log(harmonic_mean(after) / harmonic_mean(before))
        return super().by_mean(before, after, rate)

    def judge(
        self, changes: Sequence[float], threshold: float, alpha: float, facts: Facts = NO_FACTS
    ) -> Judgement:
        if facts.solo is not None:
            return self._mixed(changes, facts.solo, threshold, alpha, facts)
        found = super().judge(changes, threshold, alpha, facts)
        worse = -1 if facts.higher_is_better and self.knows_rates else 1
        if found.verdict == _MOVED[worse] or len(facts.means) < 2:
            return found
        return self._with_means(found, sorted(facts.means), threshold, alpha, worse)

    def more_rounds(
        self, changes: Sequence[float], threshold: float, alpha: float, facts: Facts = NO_FACTS
    ) -> int | None:
        more = super().more_rounds(changes, threshold, alpha, facts)
        if facts.solo is None or more is None:
            return more
        if super().judge(changes, threshold, alpha, facts).verdict != "inconclusive":
            more = 0
        coarse = min(max(self.coarse, threshold), self._limit(threshold))
        solo = super().more_rounds(facts.solo or [0], coarse, alpha, facts)
        return solo and 2 * max(more, solo)  # the two kinds take turns

    def at_most(self, changes: Sequence[float], threshold: float, facts: Facts = NO_FACTS) -> Bound:
        """Bound how much worse it can be, as surely as `unchanged` does."""
        if self.pass_bound is None:
            return super().at_most(changes, threshold, facts)
        worse = -1 if facts.higher_is_better else 1

        def far_end(values: Sequence[float]) -> float:
            ordered = sorted(worse * value for value in values)
            ends = median_interval(ordered, 2 * facts.own_alpha, self.clear_stakes)
            return max(ends[1], fmean(ordered)) if ends else math.inf

        means = worse * fmean(facts.means) if facts.means else 0
        known = max(far_end(changes), means, 0 if facts.solo is None else far_end(facts.solo), 0)
        limit = max(threshold, self._limit(facts.asked or threshold))
        return Bound(known if known < math.inf else None, known < limit)

    def _limit(self, threshold: float) -> float:
        """Return the change that a pass must rule out."""
        return math.log1p(self.pass_bound * math.expm1(threshold)) if self.pass_bound else math.inf

    def _with_means(
        self, found: Judgement, means: list[float], threshold: float, alpha: float, worse: int
    ) -> Judgement:
        """A mean that got worse outweighs a median that got better, but not the other way round."""
        centre, mean = median(means), fmean(means)
        low, high = median_interval(means, alpha * self.mean_share, self.stakes) or (0, 0)
        # A shift of every call is left to the median.
        lopsided = abs(centre - found.median) >= threshold
        reach = max(threshold, self.mean_errors * stdev(means) / math.sqrt(len(means)))
        signs = (worse,) if found.verdict == _MOVED[-worse] else (worse, -worse)
        for sign in signs:
            if lopsided and min(sign * low, sign * high) > 0 and sign * centre >= threshold:
                return replace(found, verdict=_MOVED[sign], mean=centre, tail=True)
        if any(sign * mean >= reach for sign in signs):
            return replace(found, verdict="inconclusive", mean=mean)
        return found

    def _mixed(
        self,
        changes: Sequence[float],
        solo: Sequence[float],
        threshold: float,
        alpha: float,
        facts: Facts,
    ) -> Judgement:
        work = super().judge(changes, threshold, alpha * (1 - self.solo_share), facts)
        if not solo:
            return replace(work, verdict="inconclusive", needs="solo")
        whole = super().judge(solo, threshold, alpha * self.solo_share, Facts(facts.own_alpha))
        ends = median_interval(sorted(solo), 2 * facts.own_alpha, self.clear_stakes)
        work, coarse = replace(work, solo_interval=ends), max(self.coarse, threshold)
        apart = abs(work.median - whole.median) >= coarse / 2
        if whole.verdict in _MOVED.values():
            agree = work.verdict == whole.verdict and not apart
            return work if agree else replace(whole, solo_interval=ends)
        if work.verdict in _MOVED.values():
            contrary = whole.median * math.copysign(1, work.median) < -coarse / 2
            # A far larger change gets the rounds to be proved, or the size would mislead.
            rounds = self.rounds_to_decide(alpha * self.solo_share) if apart else self.fewest_solo
            cleared = len(solo) >= rounds and not contrary
        else:
            low, high = ends or (-math.inf, math.inf)
            cleared = -coarse < low < threshold and -threshold < high < min(
                coarse, self._limit(threshold)
            )
        if cleared and work.verdict != "inconclusive":
            return work
        early = len(solo) >= self.fewest_solo and abs(work.median) >= threshold
        needs: Needs = "solo"
        if work.verdict == "inconclusive":
            needs = "work" if cleared or (early and not apart) else "both"
        shown = replace(whole, solo_interval=ends) if apart and ends and not cleared else work
        return replace(shown, verdict="inconclusive", needs=needs)
