"""Copying the user's files into a side, so that nothing written there reaches them."""

import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

Inventory = dict[bytes, tuple[int, int]]

_FOLDER = (-1, -1)


class Copier:
    def __init__(self, project: Path, root: Path, own: Collection[str]) -> None:
        """The side's `own` files, named from its root, always win."""
        self._project, self._root, self._names = project, root, own
        self._done: set[Path] = set()

    @cached_property
    def _own(self) -> set[str]:
        return {f"{self._root}/{name}" for name in self._names}

    @cached_property
    def _holds_own(self) -> set[str]:
        folders = map(Path, {name.rpartition("/")[0] for name in self._own})
        return {str(up) for folder in folders for up in (folder, *folder.parents)}

    def mirror(self, source: Path) -> None:
        """Copy what differs from an earlier copy. A link at the top is followed."""
        target = self._root / source.relative_to(self._project)
        if source not in self._done and source.exists():
            self._done.add(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            self._copy(str(source), str(target), source.stat())

    def repoint(self, link: Path) -> None:
        """Repoint one of the side's own links, so that it cannot lead into the working tree."""
        self._link(self._project / link.relative_to(self._root), link, link.readlink())

    def _copy(self, source: str, target: str, status: os.stat_result) -> None:
        if target in self._own:
            return
        had = os.lstat(target) if os.path.lexists(target) else None
        if stat.S_ISLNK(status.st_mode):
            self._link(Path(source), Path(target), Path(source).readlink())
        elif stat.S_ISDIR(status.st_mode):
            if not (had and stat.S_ISDIR(had.st_mode)):
                remove(Path(target))
                Path(target).mkdir()
            entries = {entry.name: entry for entry in os.scandir(source)}
            for old in (one for one in os.scandir(target) if one.name not in entries):
                if old.path not in self._own and old.path not in self._holds_own:
                    remove(Path(old.path))
            for name, entry in entries.items():
                self._copy(entry.path, f"{target}/{name}", entry.stat(follow_symlinks=False))
        elif stat.S_ISREG(status.st_mode) and (not had or _state(had) != _state(status)):
            remove(Path(target))
            shutil.copy2(source, target)

    def _link(self, original: Path, link: Path, text: Path) -> None:
        """Make the link lead where the original does, but never into the working tree."""
        written = Path(os.path.normpath(original.parent / text))
        leads = written
        if not written.is_relative_to(self._project):
            leads = Path(os.path.realpath(written))
        if leads.is_relative_to(self._project):
            own = self._root / leads.relative_to(self._project)
            if Path(os.path.normpath(link.parent / text)) != own:
                text = Path(os.path.relpath(own, link.parent))
                if not own.exists():  # it is ignored, and could be read through the link
                    self.mirror(leads)
        else:
            text = written
        if not link.is_symlink() or link.readlink() != text:
            remove(link)
            link.symlink_to(text)


def _state(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def inventory(root: Path) -> Inventory:
    return dict(_walk(os.fsencode(root))) if root.is_dir() else {}


def _walk(folder: bytes) -> Iterator[tuple[bytes, tuple[int, int]]]:
    with suppress(PermissionError):
        for entry in (entry for entry in os.scandir(folder) if entry.name != b".git"):
            if entry.is_dir(follow_symlinks=False):
                yield entry.path, _FOLDER
                yield from _walk(entry.path)
            else:
                yield entry.path, _state(entry.stat(follow_symlinks=False))


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    make_writable(path)
    shutil.rmtree(path)


def make_writable(root: Path) -> None:
    """Some builds leave read-only folders, whose contents only root could delete."""
    for folder, _, _ in os.walk(root):
        if not os.access(folder, os.W_OK):
            Path(folder).chmod(stat.S_IRWXU)
