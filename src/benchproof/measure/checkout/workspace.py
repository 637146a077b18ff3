"""The place outside a repository where its two checkouts are kept between invocations.

Inside the repository, tools that search upwards would find the user's files.
"""

import fcntl
import glob
import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchproof.errors import UsageError
from benchproof.measure.checkout.copies import inventory, remove
from benchproof.measure.checkout.folder import Checkout
from benchproof.measure.checkout.git import Repository
from benchproof.measure.conventions import BuildTool
from benchproof.model.manifest import Side

# A shell sets these anew for every command, and GitHub's runner and its host for every job.
_INCIDENTAL = re.compile(
    r"_|(OLD)?PWD|SHLVL|(GITHUB|RUNNER|ACTIONS)_.*|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID"
)
_UNUSED_SECONDS = 30 * 86400
_SIDES = "_/_/_"
"""The sides lie deep enough for `../../../NAME` to stay within the workspace."""
_OURS = (".gitignore", "repository", "objects", "shared", "_")


@dataclass(frozen=True)
class Workspace:
    folder: Path
    tools: Sequence[BuildTool]

    @property
    def objects(self) -> Path:
        return self.folder / "objects"

    @property
    def checkouts(self) -> dict[Side, Checkout]:
        """Both paths are equally long, because a path's length can change a program's speed."""
        names: dict[Side, str] = {"baseline": "a", "candidate": "b"}
        return {side: Checkout(self.folder / _SIDES / n, self.tools) for side, n in names.items()}

    @property
    def scratch(self) -> Path:
        """Return the folder for the runtimes' own files."""
        return self.folder / "shared"

    @property
    def spare(self) -> Path:
        """Return the folder for what only this invocation needs."""
        return self.folder / "spare"

    def stand_beside(self, project: Path, neighbours: Iterable[Path]) -> list[Path]:
        """Let `../NAME` lead from the checkouts where it leads from the project. Returns those
        for which it cannot.
        """
        home, refused = self.folder / _SIDES, []
        for folder in (home, *home.parents[:2]):
            for link in filter(Path.is_symlink, folder.glob("*")):
                link.unlink()
        for neighbour in sorted(neighbours):
            link = Path(os.path.normpath(home / os.path.relpath(neighbour, project.parent)))
            taken = os.path.lexists(link) or any(link == c.root for c in self.checkouts.values())
            if link.is_relative_to(home.parents[1]) and not taken:
                link.symlink_to(neighbour)
            else:
                refused.append(neighbour)
        return refused


@contextmanager
def workspace(
    project: Path, tools: Sequence[BuildTool], on_wait: Callable[[], None]
) -> Iterator[Workspace]:
    """Open the project's workspace, which one invocation holds at a time."""
    cache = cache_folder()
    name = os.fsencode(project)
    folder = cache / hashlib.sha256(name).hexdigest()[:16]
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")  # some CI systems keep caches in the project
    except OSError as error:
        raise UsageError(
            f"cannot keep the checkouts in {cache}: {error.strerror}. Set XDG_CACHE_HOME to a "
            "folder that can be written"
        ) from None
    with (folder / "repository").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(lock, fcntl.LOCK_EX)
        os.set_inheritable(lock.fileno(), True)
        lock.truncate(0)
        lock.write(name)
        lock.flush()
        _prune(cache)
        for entry in (entry for entry in folder.iterdir() if entry.name not in _OURS):
            remove(entry)
        (space := Workspace(folder, tools)).scratch.mkdir(parents=True, exist_ok=True)
        (folder / _SIDES).mkdir(parents=True, exist_ok=True)
        space.spare.mkdir()
        try:
            yield space
        finally:
            remove(space.spare)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "benchproof").resolve()


def _prune(cache: Path) -> None:
    """Drop the checkouts of repositories that no longer exist, or have long not been checked."""
    for marker in cache.glob("*/repository"):
        with suppress(OSError), marker.open("rb") as lock:
            unused = time.time() - marker.stat().st_mtime > _UNUSED_SECONDS
            if unused or ((root := lock.read()) and not Path(os.fsdecode(root)).exists()):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove(marker.parent)


def ignored_files(repository: Repository, patterns: Sequence[tuple[Path, str]]) -> list[Path]:
    """Return the paths that `include` names, matching each pattern from its own folder."""
    found = []
    for folder, pattern in patterns:
        matches = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207
        matches = [pattern] if (folder / pattern).exists() else sorted(matches)
        if not matches:
            raise UsageError(f"nothing to include matches {pattern!r} in {folder}")
        for match in matches:
            path = Path(os.path.normpath(folder / match))
            if repository.root not in path.parents:
                raise UsageError(f"cannot include {pattern!r}: it is not inside {repository.root}")
            found.append(path)
    return found


def state_of(paths: Iterable[Path]) -> list[object]:
    """Return a value that changes with any file in these paths."""
    return [
        (p, p.stat().st_mtime_ns, p.stat().st_size, sorted(inventory(p).items())) for p in paths
    ]


def variables() -> list[tuple[str, str]]:
    """Return all but the incidental variables, since a build can read any of them."""
    return sorted(pair for pair in os.environ.items() if not _INCIDENTAL.fullmatch(pair[0]))


def digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
