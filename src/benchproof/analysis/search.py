"""The search behind `bisect`. It measures nothing itself, and asks a `Judge`.

A search step only says on which side of half the slowdown a commit lies, quickly and with no
promise. Nothing is blamed without a full verdict on fresh rounds, so a wrong step costs time and
never gives a wrong answer.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

from benchproof.model.bisection import Stretch

_MOST_SEARCHES = 8
_MOVED = "regressed"


class Judge(Protocol):
    threshold: float
    """The threshold is a logarithm, like every change here, and worse is above 0."""

    def verdict(self, good: str, bad: str) -> tuple[Stretch, float]: ...
    def side(self, good: str, commit: str, cut: float) -> str:
        """Return `good`, `bad` or `skipped` for the commit."""

    def path(self, good: str, bad: str) -> list[str]: ...
    def branch(self, merge: str, parent: str) -> tuple[str, str] | None: ...
    def reverting(self, parent: str, path: list[str]) -> str | None:
        """Return the commit that has reverted the path's first one, if any has."""


@dataclass
class Search:
    judge: Judge
    culprits: list[Stretch] = field(default_factory=list)
    ranges: list[Stretch] = field(default_factory=list)
    hidden: bool = False
    """A culprit lies among commits that could not be measured."""
    _searches: int = 0

    def between(self, good: str, bad: str) -> None:
        """A culprit that was reverted is none. The search then starts again, around the two."""
        (whole, size), path, cuts = self.judge.verdict(good, bad), self.judge.path(good, bad), {0}
        self.within(whole, size)
        while reverted := {at for one in self.culprits for at in self._reverted(one, path)} - cuts:
            self.culprits, self.ranges, self.hidden, self._searches = [], [], False, 0
            cuts |= reverted
            for first, cut in pairwise([*sorted(cuts), len(path)]):
                if worse := self._worse(path[first], path[cut - 1]):
                    self.within(*worse)
        if not (self.culprits or self.ranges):
            self.ranges.append(whole)

    def _reverted(self, step: Stretch, path: list[str]) -> tuple[int, ...]:
        """Return where it and its revert lie, if that is proved to have gained something."""
        if step.bad not in path:
            return ()
        if not (revert := self.judge.reverting(step.good, path[(at := path.index(step.bad)) :])):
            return ()
        back = path.index(revert)
        gain, _ = self.judge.verdict(path[back - 1], revert)
        return (at, back) if gain.verdict == "improved" else ()

    def within(self, whole: Stretch, size: float) -> None:
        """Search a stretch that is proved worse by `size`, and add what is found, oldest first."""
        path = self.judge.path(whole.good, whole.bad)
        if len(path) == 2:
            self._blame(whole)
            return
        self._searches += 1
        if self._searches > _MOST_SEARCHES:
            self.ranges.append(whole)
            return
        old, new = self._narrow(path, size)
        narrowed = (old, new) != (whole.good, whole.bad)
        step, own = self.judge.verdict(old, new) if narrowed else (whole, size)
        guilty = step.verdict == _MOVED
        before = after = None
        if not guilty or size - own >= min(self.judge.threshold, size / 3):
            before, after = self._worse(whole.good, old), self._worse(new, whole.bad)
        if not guilty and bool(before) == bool(after):  # it comes in steps too small to prove
            self.ranges.extend([before[0], after[0]] if before and after else [whole])
            return
        if before:
            self.within(*before)
        if guilty and step.commits == 1:
            self._blame(step)
        elif guilty:
            self.hidden = True
            self.ranges.append(step)
        if after:
            self.within(*after)

    def _narrow(self, path: list[str], size: float) -> tuple[str, str]:
        """Return the last commit found below half the slowdown, and the first found above."""
        low, high, skipped = 0, len(path) - 1, set[int]()
        while left := [at for at in range(low + 1, high) if at not in skipped]:
            # Broken commits come in runs, so the next try keeps away from them.
            ends = (low, high, *skipped)
            at = max(left, key=lambda at: min(abs(at - end) for end in ends))
            match self.judge.side(path[0], path[at], size / 2):
                case "good":
                    low = at
                case "bad":
                    high = at
                case _:
                    skipped.add(at)
        return path[low], path[high]

    def _worse(self, good: str, bad: str) -> tuple[Stretch, float] | None:
        if good == bad:
            return None
        found = self.judge.verdict(good, bad)
        return found if found[0].verdict == _MOVED else None

    def _blame(self, step: Stretch) -> None:
        """Blame the step or, for a merge, a commit in the merged branch if one can be proved."""
        branch = self.judge.branch(step.bad, step.good)
        if branch and (inside := self._worse(*branch)):
            inner = Search(self.judge, _searches=self._searches)
            inner.within(*inside)
            self._searches = inner._searches
            if inner.culprits:
                self.culprits += inner.culprits
                self.ranges += inner.ranges
                return
        self.culprits.append(step)
