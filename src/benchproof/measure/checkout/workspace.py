"""The place outside a repository where its two checkouts are kept between invocations.

Inside the repository, tools that search upwards (Cargo, Node, pytest) would find the user's files.
"""

import fcntl
import glob
import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchproof.errors import UsageError
from benchproof.measure.checkout.folder import Checkout, inventory, remove
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.snapshot import Snapshot
from benchproof.model.manifest import Side

# A build that is reused beside a new one must have been made with the same tools and flags.
_BUILD_VARIABLES = [
    "PATH",
    "CC",
    "CXX",
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "RUSTFLAGS",
    "RUSTUP_TOOLCHAIN",
    "GOFLAGS",
    "JAVA_HOME",
    "NODE_ENV",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYENV_VERSION",
    "CMAKE_BUILD_TYPE",
]


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @property
    def objects(self) -> Path:
        return self.folder / "objects"

    @property
    def checkouts(self) -> dict[Side, Checkout]:
        """Their paths are equally long, because a path's length can change a program's speed."""
        return {"baseline": Checkout(self.folder / "a"), "candidate": Checkout(self.folder / "b")}


@contextmanager
def workspace(project: Path, on_wait: Callable[[], None]) -> Iterator[Workspace]:
    """Held by one invocation at a time."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "benchproof").resolve()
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
        yield Workspace(folder)


def _prune(cache: Path) -> None:
    """Drop the checkouts of repositories that no longer exist."""
    for marker in cache.glob("*/repository"):
        with suppress(OSError), marker.open("rb") as lock:
            if (root := lock.read()) and not Path(os.fsdecode(root)).exists():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove(marker.parent)


def ignored_files(repository: Repository, patterns: Sequence[tuple[Path, str]]) -> list[Path]:
    """What `include` names, each pattern from its own folder."""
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


def files_key(snapshot: Snapshot, ignored: Sequence[Path]) -> str:
    """Changes whenever a checkout made now could differ from one made before."""
    return _digest([snapshot.identity, snapshot.commit, included_key(ignored)])


def included_key(ignored: Sequence[Path]) -> str:
    facts: list[object] = []
    for path in ignored:
        facts += [
            path,
            path.stat().st_mtime_ns,
            path.stat().st_size,
            sorted(inventory(path).items()),
        ]
    return _digest(facts)


def build_key(files: str, setups: Sequence[object]) -> str:
    """The same for a checkout once it is built."""
    facts: list[object] = [files, setups]
    if setups:
        facts += [os.environ.get(name) for name in _BUILD_VARIABLES]
        # Installing or upgrading a compiler changes its folder's time.
        facts += [
            p.stat().st_mtime_ns
            for p in map(Path, os.get_exec_path())
            if p.is_absolute() and p.is_dir()
        ]
    return _digest(facts)


def _digest(facts: list[object]) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
