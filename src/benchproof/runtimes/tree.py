"""A project's files, in which the runtimes look for benchmarks. Nothing is run."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchproof.measure.conventions import Conventions

_MOST_FILES, _MOST_CHARACTERS = 100_000, 200_000
_NOT_OURS = ("target", "vendor", "third_party", "build", "dist", "testdata")
_ASIDE = re.compile(r"(?i)_*(docs?|examples?|samples?|demos?|fixtures?|templates?|tests?|fuzz)_*")


class Suggestion(NamedTuple):
    name: str
    command: str
    setup: str | None = None
    format: str | None = None
    is_a_guess: bool = False
    """Only its name suggests that it is a benchmark."""
    cwd: str = "."
    covers: tuple[str, ...] = (".",)
    """These are the folders whose sources its tests may run."""
    overlooks: tuple[tuple[str, str], ...] = ()
    """Tests that it leaves out may run the files whose paths begin so. Each has its reason."""

    @property
    def label(self) -> str:
        return self.command if self.cwd == "." else f"{self.command} in {self.cwd}"


class Tree:
    def __init__(self, root: Path, conventions: Conventions) -> None:
        self.root, self._known = root, conventions

    @cached_property
    def _files(self) -> list[Path]:
        return sorted(islice(self._walk(), _MOST_FILES))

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

    def finds_at(self, path: Path, content: str, ending: str) -> bool:
        """Whether a file, or one with this ending in a folder, matches. It may lie anywhere."""
        if path.is_dir():
            return bool(Tree(path, self._known).files(f".*{re.escape(ending)}", content))
        return bool(re.search(content, self.text(path)))

    def projects(self, manifest: str, tests: Sequence[Path]) -> list[str]:
        """Return the outermost folders that have this manifest, and one of the tests inside."""
        homes = {path.parent for path in self._files if path.match(manifest)}
        own = (home for home in homes if homes.isdisjoint(home.parents) and is_a_part(home))
        return sorted(str(home) for home in own if any(home in test.parents for test in tests))


def is_a_part(folder: Path) -> bool:
    """Whether a project in this folder belongs to the product, and is no sample or fixture."""
    return not any(_ASIDE.fullmatch(part) for part in folder.parts)
