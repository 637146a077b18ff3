"""Which of its own files each side opens in a warm-up, and in which of those the sides differ."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from benchproof.measure.job import Job
from benchproof.measure.origins import Origins
from benchproof.measure.provenance.open_counter import OpenCounter
from benchproof.model.manifest import SIDES, Side

PROSE = (".md", ".rst", ".adoc")
_MOST_FOLDERS = 10_000
_MOST_SEARCHED_BYTES = 1 << 20


class Openings:
    def __init__(self, job: Job, also: Iterable[Path]) -> None:
        """`also` names files outside the sides whose openings are counted too."""
        self._origins, self._known = job.origins, job.conventions
        self.rounds: list[Counter[Path]] = []
        self._names, self._sees_all = set[str](), False
        folders = [str(file.parent) for file in also]
        if origins := job.origins:
            self._names = {*origins.files, *origins.included, *(origins.products or ())}
            inner = {name.rpartition("/")[0] for name in self._names}
            self._sees_all = origins.products is not None and len(inner) <= _MOST_FOLDERS
            if not self._sees_all:
                inner = {name.rpartition("/")[0] for name in (*origins.changed, *origins.included)}
            folders += [f"{root}/{name}" for root in origins.roots.values() for name in inner]
        self._counter = OpenCounter(folders, dict(self._known.bytecode))

    @contextmanager
    def counting(self) -> Iterator[None]:
        with self._counter, ExitStack() as stack:
            for root in self._origins.roots.values() if self._origins else ():
                stack.enter_context(_trusted_index(root))
            yield

    def end_round(self) -> None:
        self.rounds.append(self._counter.opened())

    @property
    def complete(self) -> bool:
        """No file of either side can have been opened unseen."""
        return bool(self.rounds) and self._sees_all and self._counter.complete

    def may_have_read(self, name: str) -> bool:
        """Whether a side has opened it so far, or a build may have."""
        if not (origins := self._origins) or origins.builds or not self.complete:
            return True
        return any(root / name in one for root in origins.roots.values() for one in self.rounds)

    @cached_property
    def files(self) -> set[Path]:
        return {file for one in self.rounds for file in one}

    @cached_property
    def names(self) -> dict[Side, set[str]]:
        """Return the files that each side opened, from its root, but not those the warm-up made."""
        found: dict[Side, set[str]] = {side: set() for side in SIDES}
        for side, root in self._origins.roots.items() if self._origins else ():
            inside = (str(file).removeprefix(f"{root}/") for file in self.files)
            found[side] = {n for n in inside if n in self._names and not self._is_cache(n)}
        return found

    @cached_property
    def differing(self) -> set[str] | None:
        """Return the files that can have made the sides' runs differ, or None if unknown."""
        if not (origins := self._origins) or not self.complete:
            return None
        roots, (old, new) = list(origins.roots.values()), self.names.values()
        found = (old ^ new) | {name for name in old & new if not same_file(roots, name)}
        return found | set(self._felt_unopened(origins, old | new))

    @cached_property
    def uses_the_build(self) -> bool:
        """The candidate has opened a file that its setup has made."""
        origins = self._origins
        if not (origins and origins.builds):
            return False
        root, began_ns = origins.roots["candidate"], origins.builds["candidate"].began_ns
        made = (
            root / name for name in self.names["candidate"].intersection(origins.products or ())
        )
        return any(file.exists() and file.stat().st_ctime_ns >= began_ns for file in made)

    def _felt_unopened(self, origins: Origins, opened: set[str]) -> Iterator[str]:
        """Yield changed links, submodules, and files that the code may ask for or list."""
        texts: list[bytes] | None = None
        for name in set(origins.changed) - opened:
            paths = [root / name for root in origins.roots.values()]
            if any(path.is_symlink() or path.is_dir() for path in paths):
                yield name
            elif not all(map(Path.exists, paths)) and not name.endswith(self._known.interpreted):
                root = origins.roots["candidate"]
                texts = texts or [_beginning(root / one) for one in opened]
                named = any(os.fsencode(paths[0].name) in text for text in texts)
                if named or (not name.endswith(PROSE) and self._is_listed(origins, name, opened)):
                    yield name

    def _is_listed(self, origins: Origins, name: str, opened: set[str]) -> bool:
        """Whether its folder was listed. Folders of code do not count, nor hidden ones, which hold
        settings: an interpreter lists the first, and a runner that looks for tests lists both."""
        roots = origins.roots.values()
        folder = next(up for up in Path(name).parents if all((r / up).is_dir() for r in roots))
        code = (Path(file) for file in opened if file.endswith(self._known.interpreted))
        listed = any(root / folder in self.files for root in roots) and name[0] != "."
        return listed and not any(folder in file.parents for file in code)

    def _is_cache(self, name: str) -> bool:
        return any(part.startswith(self._known.caches) for part in name.split("/"))


def same_file(roots: list[Path], name: str) -> bool:
    """Whether both sides' copies match, apart from their own roots, which are equally long."""
    old, new = (root / name for root in roots)
    with suppress(OSError):
        if old.stat().st_size == new.stat().st_size:
            return old.read_bytes().replace(bytes(roots[0]), bytes(roots[1])) == new.read_bytes()
    return False


def _beginning(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as content:
        return content.read(_MOST_SEARCHED_BYTES)
    return b""


@contextmanager
def _trusted_index(root: Path) -> Iterator[None]:
    """Postdate git's index, or git reads each file as new as it when a tool asks for a version."""
    index, times = root / ".git/index", None
    with suppress(OSError):
        times = (state := index.stat()).st_atime_ns, state.st_mtime_ns
        os.utime(index, ns=(times[0], times[1] + 2_000_000_000))
    try:
        yield
    finally:
        if times:
            os.utime(index, ns=times)
