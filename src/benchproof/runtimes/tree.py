"""A project's files, in which the runtimes look for benchmarks. Nothing is run."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchproof.measure.conventions import Conventions

_MOST_FILES, _MOST_CHARACTERS = 100_000, 200_000
_NOT_OURS = ("target", "vendor", "third_party", "build", "dist", "testdata")


class Suggestion(NamedTuple):
    name: str
    command: str
    setup: str | None = None
    format: str | None = None
    is_a_guess: bool = False
    """Only its name suggests that it is a benchmark."""


class Tree:
    def __init__(self, root: Path, conventions: Conventions) -> None:
        self.root, self._known = root, conventions
        self._files = sorted(islice(self._walk(), _MOST_FILES))

    def _walk(self) -> Iterator[Path]:
        for folder, folders, names in os.walk(self.root):
            others = (*_NOT_OURS, *self._known.package_folders)
            own = (name for name in folders if name[0] != "." and name not in others)
            folders[:] = [n for n in own if not self._known.is_environment(Path(folder, n))]
            yield from (Path(folder, name).relative_to(self.root) for name in names)

    def text(self, name: str | Path) -> str:
        if not (path := self.root / name).is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MOST_CHARACTERS)

    def files(self, name: str, content: str = "") -> list[Path]:
        """Return the files whose path and content match these regular expressions."""
        named = (path for path in self._files if re.fullmatch(name, path.as_posix()))
        return [path for path in named if not content or re.search(content, self.text(path))]
