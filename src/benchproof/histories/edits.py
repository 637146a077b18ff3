"""What git says of the commits in a history: which edits were undone, and which functions went."""

import os
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from pathlib import PurePath

from benchproof.analysis.standing import REVERTED
from benchproof.measure.checkout.git import Repository
from benchproof.model.history import Change, Commit, Trend
from benchproof.runtimes.table import SYNTAXES

_Lines = frozenset[tuple[str, bool, str]]
"""Each is a file, whether the line was added, and its text."""


class Edits:
    def __init__(self, repository: Repository, line: Sequence[Commit] = ()) -> None:
        self._git, self._line = repository.git, [one.commit for one in line]
        self._lines = cache(self._edited_lines)

    def undone(self, step: Change, later: Change) -> float:
        """Return the share of a step's edited lines that a later change has taken back."""
        return self._taken_back((step.since, step.commit), (later.since, later.commit))

    def reverting(self, parent: str, path: Sequence[str]) -> str | None:
        """Return the commit that took back the edits of the path's first, and did little else."""
        step = (parent, path[0])

        def lacks_them(commit: str) -> bool:
            return self._taken_back(step, (path[0], commit)) >= REVERTED

        if not lacks_them(path[-1]):
            return None
        at = bisect_left(path, True, key=lacks_them)
        return path[at] if self._taken_back((path[at - 1], path[at]), step) >= REVERTED else None

    def _taken_back(self, step: tuple[str, str], later: tuple[str, str]) -> float:
        own, theirs = self._lines(*step), self._lines(*later)
        return sum((file, not added, text) in theirs for file, added, text in own) / (len(own) or 1)

    def _edited_lines(self, old: str, new: str) -> _Lines:
        file, found = "", set()
        for line in self._git("diff-tree", "-r", "-U0", old, new, "--").split("\n"):
            if line.startswith("diff --git "):
                file = line
            elif re.match(r"[-+](?!--|\+\+).*\w", line):
                found.add((file, line[0] == "+", line[1:].strip()))
        return frozenset(found)

    def removal(self, trend: Trend) -> str | None:
        """Return the commit that has deleted a trend's function. Tests have no row for that."""
        named = re.fullmatch(r"(.+):\d+ (\S+)", trend.benchmark or "")
        if not (named and (syntax := SYNTAXES.get(PurePath(named[1]).suffix))):
            return None

        def lacks_it(commit: str) -> bool:
            source = self._git.maybe("cat-file", "blob", f"{commit}:{named[1]}") or ""
            functions = syntax.outline(os.fsencode(source))
            return not any(one.name.endswith(named[2]) for one in functions)

        later = self._line[self._line.index(trend.points[-1].commit) :]
        return later[bisect_left(later, True, key=lacks_it)] if lacks_it(later[-1]) else None
