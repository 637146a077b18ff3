"""A method that adds three shorter ways to a verdict to the sign test.

- `unchanged` is promised for each change, so it need not share the error rate.
- Counts are not noisy, so a few rounds that agree settle them.
- A change far beyond the luck of a process is worth more in each round than its sign.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median, median_low

from benchproof.stats.paired import NO_FACTS, Facts, Judgement, Method, Verdict
from benchproof.stats.sign import Stakes, fewest_rounds, median_interval


@dataclass(frozen=True, kw_only=True)
class Shortcuts(Method):
    clear_stakes: Stakes
    """The stakes for proving `unchanged`."""
    counts: tuple[str, ...]
    """The metrics that are counts. A name that ends in a colon is a prefix."""
    count_share: float
    """The share of the error rate for all counts together."""
    count_rounds: int
    count_tolerance: float
    """Counts that differ by more than so many thresholds are judged like any noisy figure."""
    large_share: float
    luck_odds: float
    """ProcessNoise is taken to pass the margin in one direction at most once in so many rounds."""
    luck_factor: float
    """The margin is so many times the luck that the run has shown."""
    luck_quantile: float
    enough_jumps: int
    least_margins: tuple[float, float]
    """For noisy figures: a change, while the run has shown too little; thresholds, after that."""

    def is_count(self, metric: str) -> bool:
        return "".join(metric.partition(":")[:2]) in self.counts

    def alpha(self, whole: float, family: int, restarted: int, count: bool = False) -> float:
        share = self.count_share if count else 1 - self.count_share
        return super().alpha(whole * share, family, restarted)

    def typical(self, values: Sequence[float], count: bool) -> float:
        return median_low(values) if count else median(values)

    def fewest_rounds(self, alpha: float, facts: Facts) -> int:
        return min(self._rounds_for_large(alpha, facts), self.rounds_to_clear(alpha, facts))

    def rounds_to_clear(self, alpha: float, facts: Facts) -> int:
        return fewest_rounds(2 * facts.own_alpha, self.clear_stakes)

    def judge(
        self, changes: Sequence[float], threshold: float, alpha: float, facts: Facts = NO_FACTS
    ) -> Judgement:
        found = super().judge(changes, threshold, alpha)
        if found.verdict != "inconclusive":
            return found
        ordered = sorted(changes)
        steady = max(-ordered[0], ordered[-1]) <= threshold * self.count_tolerance
        if facts.counted and steady and len(changes) >= self.count_rounds:
            return replace(found, verdict="unchanged", interval=(ordered[0], ordered[-1]))
        if interval := self._large(changes, found.median, threshold, alpha, facts):
            verdict: Verdict = "regressed" if found.median > 0 else "improved"
            return replace(found, verdict=verdict, interval=interval)
        # Only the end on the side of a true change can err, so each end has the whole rate.
        if own := median_interval(ordered, 2 * facts.own_alpha, self.clear_stakes):
            if max(-own[0], own[1], abs(found.mean)) < threshold:
                return replace(found, verdict="unchanged", interval=own)
            if found.interval is None and own[0] < threshold and own[1] > -threshold:
                return replace(found, interval=own)
        return found

    def more_rounds(
        self, changes: Sequence[float], threshold: float, alpha: float, facts: Facts = NO_FACTS
    ) -> int | None:
        if abs(median(changes)) < threshold:
            alpha = 2 * facts.own_alpha / self.median_share
            return Method.more_rounds(
                replace(self, stakes=self.clear_stakes), changes, threshold, alpha
            )
        return super().more_rounds(changes, threshold, alpha)

    def _rounds_for_large(self, alpha: float, facts: Facts) -> int:
        """A program with two speeds can hide the second from the run's check on luck. Its sides
        then differ one way in at most a quarter of the rounds, which must be unlikely too.
        """
        assumed = math.log(2 / (alpha * self.large_share), self.luck_odds)
        return math.ceil(max(assumed, math.log(8 / facts.own_alpha, 4)))

    def _large(
        self, changes: Sequence[float], centre: float, threshold: float, alpha: float, facts: Facts
    ) -> tuple[float, float] | None:
        """Look once, at the first rounds, and return an interval if each lies beyond the margin."""
        rounds, sign = self._rounds_for_large(alpha, facts), math.copysign(1, centre)
        first = changes[:rounds]
        least = min(sign * change for change in first)
        contradicted = any(sign * change <= 0 for change in changes)
        if len(first) < rounds or contradicted or abs(centre) < threshold:
            return None
        jumps = sorted(facts.jumps(rounds))
        luck = max(abs(after - before) for before, after in pairwise(first))
        luck = max([luck, *jumps[int(len(jumps) * self.luck_quantile) :][:1]])
        unknown, known = self.least_margins
        floor = known * threshold if len(jumps) >= self.enough_jumps else unknown
        margin = max(luck * self.luck_factor, 0 if facts.counted else floor)
        low, high = min(first) - margin, max(first) + margin
        return (low, high) if least > margin and low <= centre <= high else None
