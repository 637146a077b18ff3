"""Whether the sides need their own dependencies, and which of the project's tools installs them.

No lock file is read here. It is enough to know which files an install reads, and that one differs.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import Path, PurePath
from typing import NamedTuple

from benchproof.runtimes.runtime import Dependencies, Installer, Runtime, Workplace, matches
from benchproof.runtimes.table import CONVENTIONS

_PROSE = (".md", ".rst", ".adoc", "LICENSE", "COPYING", "README")
_SOURCES = (*CONVENTIONS.interpreted, *CONVENTIONS.compiled)
_WORD = re.compile(r"[\w@+./-]+")


class Install(NamedTuple):
    runtime: Runtime
    home: PurePath
    leading: tuple[str, ...]
    """The files of the home that differ, or that name one which does."""
    differing: str | None
    """One file that does. None if the install is needed for another reason."""

    @property
    def dependencies(self) -> Dependencies:
        assert self.runtime.environment.dependencies
        return self.runtime.environment.dependencies


def install_for(runtime: Runtime, place: Workplace, changed: Collection[str]) -> Install | None:
    """For the nearest folder whose dependencies differ. One with a lock file comes first."""
    if not (wanted := runtime.environment.dependencies):
        return None
    homes = {
        home: tool for home in place.upwards if (tool := installer_of(wanted, place.root / home))
    }
    for home in sorted(homes, key=lambda home: homes[home] is wanted.installers[-1]):
        reader = _Reader(runtime, wanted, place.sides.roots, home, changed)
        prefix, tops = _prefix(home), tuple(p.partition("*")[0] for p in wanted.inputs if "/" in p)
        inside = (file[len(prefix) :] for file in place.sides.files if file.startswith(prefix))
        near = (name for name in inside if "/" not in name or name.startswith(tops))
        inputs = sorted(name for name in near if _is_input(name, wanted.inputs))
        found = {
            name: one for name in inputs if (one := reader.difference(str(home / name), set()))
        }
        if found or homes[home].needed_anyway(place, home):
            return Install(runtime, home, tuple(found), next(iter(found.values()), None))
    return None


def installer_of(wanted: Dependencies, folder: Path) -> Installer | None:
    return next((t for t in wanted.installers if any(any(folder.glob(m)) for m in t.markers)), None)


def _prefix(folder: PurePath | str) -> str:
    return "" if str(folder) == "." else f"{folder}/"


def _is_input(name: str, patterns: Sequence[str]) -> bool:
    """A pattern without a folder is for the home's own files."""
    return matches(name, (pattern for pattern in patterns if "/" in pattern or "/" not in name))


class _Reader(NamedTuple):
    runtime: Runtime
    wanted: Dependencies
    roots: Sequence[Path]
    home: PurePath
    changed: Collection[str]

    def difference(self, file: str, seen: set[str]) -> str | None:
        """The file if it differs, or else one that it leads to."""
        seen.add(file)
        if file not in self.changed and "lock" in PurePath(file).name:
            return None  # it changes with whatever it names
        contents = [self._essence(root / file) for root in self.roots]
        if len(set(contents)) > 1:
            return file
        named = (one for one in self._named(file, contents[0]) if one not in seen)
        return next(filter(None, (self.difference(one, seen) for one in named)), None)

    def _essence(self, path: Path) -> bytes:
        return self.wanted.essence(path.name, path.read_bytes()) if path.is_file() else b""

    def _named(self, file: str, content: bytes) -> Iterator[str]:
        """A source counts only where an interpreter is told to run it."""
        known = self.runtime.conventions
        words = _WORD.findall(content[:1_000_000].replace(b"\0", b"").decode(errors="replace"))
        run = {word for before, word in pairwise(words) if known.is_interpreter(before)}
        for word in dict.fromkeys(word for word in words if len(word) < 255):
            for path in {os.path.normpath(f / word) for f in (PurePath(file).parent, self.home)}:
                if path.startswith(("/", "..")) or path == "." or path.endswith(_PROSE):
                    continue
                if any((root / path).is_dir() for root in self.roots):
                    inner = (one for one in self.changed if one.startswith(_prefix(path)))
                    yield from (f for f in inner if matches(PurePath(f).name, self.wanted.archives))
                elif word in run or not path.endswith(_SOURCES):
                    yield from [path] if any((root / path).is_file() for root in self.roots) else ()
