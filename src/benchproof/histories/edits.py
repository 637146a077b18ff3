"""What git says of the commits in a history: which edits were undone, and which functions went."""

import os
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from pathlib import PurePath

from benchproof.measure.checkout.git import Repository
from benchproof.model.history import Change, Commit, Trend
from benchproof.runtimes.table import SYNTAXES

_Lines = frozenset[tuple[str, bool, str]]
"""Each is a file, whether the line was added, and its text."""


class Edits:
    def __init__(self, repository: Repository, line: Sequence[Commit]) -> None:
        self._git, self._line = repository.git, [one.commit for one in line]
        self._lines = cache(self._edited_lines)

    def undone(self, step: Change, later: Change) -> float:
        """Return the share of a step's edited lines that a later change has taken back."""
        own, theirs = (self._lines(one.since, one.commit) for one in (step, later))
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
