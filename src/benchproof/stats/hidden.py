"""A method that also looks where the median of the rounds is blind.

- A slow call now and then moves the mean of a process's samples, and not their median.
- On one CPU, threads cannot get in each other's way. Rounds on all CPUs show that, coarsely.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median, stdev

from benchproof.stats.paired import NO_FACTS, Facts, Judgement, Needs
from benchproof.stats.shortcuts import Shortcuts
from benchproof.stats.sign import median_interval

_MOVED = ("regressed", "improved")


@dataclass(frozen=True, kw_only=True)
class Hidden(Shortcuts):
    mean_share: float
    mean_errors: float
    """A mean that is past the threshold by so many standard errors is in the way of `unchanged`."""
    solo_share: float
    coarse: float
    """What the rounds on all CPUs must rule out for `unchanged`."""
    fewest_solo: int
    """For a change in the work to count as one in time."""

    def judge(
        self, changes: Sequence[float], threshold: float, alpha: float, facts: Facts = NO_FACTS
    ) -> Judgement:
        if facts.solo is not None:
            return self._mixed(changes, facts.solo, threshold, alpha, facts)
        found = super().judge(changes, threshold, alpha, facts)
        if found.verdict == "regressed" or len(facts.means) < 2:
            return found
        return self._with_means(found, sorted(facts.means), threshold, alpha)

    def more_rounds(
        self, changes: Sequence[float], threshold: float, alpha: float, facts: Facts = NO_FACTS
    ) -> int | None:
        more = super().more_rounds(changes, threshold, alpha, facts)
        if facts.solo is None or more is None:
            return more
        if super().judge(changes, threshold, alpha, facts).verdict != "inconclusive":
            more = 0
        solo = super().more_rounds(facts.solo or [0], max(self.coarse, threshold), alpha, facts)
        return solo and 2 * max(more, solo)  # the two kinds take turns

    def _with_means(
        self, found: Judgement, means: list[float], threshold: float, alpha: float
    ) -> Judgement:
        centre, mean = median(means), fmean(means)
        low, high = median_interval(means, alpha * self.mean_share, self.stakes) or (0, 0)
        # A shift of every call is left to the median.
        lopsided = abs(centre - found.median) >= threshold
        if lopsided and low > 0 and centre >= threshold:
            return replace(found, verdict="regressed", mean=centre, tail=True)
        if lopsided and high < 0 and centre <= -threshold and found.verdict != "improved":
            return replace(found, verdict="improved", mean=centre, tail=True)
        reach = max(threshold, self.mean_errors * stdev(means) / math.sqrt(len(means)))
        if mean >= reach or (mean <= -reach and found.verdict != "improved"):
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
        if whole.verdict in _MOVED:
            agree = work.verdict == whole.verdict and not apart
            return work if agree else replace(whole, solo_interval=ends)
        if work.verdict in _MOVED:
            contrary = whole.median * math.copysign(1, work.median) < -coarse / 2
            # A far larger change gets the rounds to be proved, or the size would mislead.
            rounds = self.rounds_to_decide(alpha * self.solo_share) if apart else self.fewest_solo
            cleared = len(solo) >= rounds and not contrary
        else:
            low, high = ends or (-math.inf, math.inf)
            cleared = -coarse < low < threshold and -threshold < high < coarse
        if cleared and work.verdict != "inconclusive":
            return work
        early = len(solo) >= self.fewest_solo and abs(work.median) >= threshold
        needs: Needs = "solo"
        if work.verdict == "inconclusive":
            needs = "work" if cleared or (early and not apart) else "both"
        shown = replace(whole, solo_interval=ends) if apart and ends and not cleared else work
        return replace(shown, verdict="inconclusive", needs=needs)
