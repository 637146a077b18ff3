"""One side's folder: filled from a snapshot, and reused for as long as it stays as it was built."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from benchproof.measure.checkout import bytecode
from benchproof.measure.checkout.copies import Inventory, inventory, make_writable, remove
from benchproof.measure.checkout.git import Git
from benchproof.measure.checkout.snapshot import Snapshot
from benchproof.measure.conventions import BuildTool

_MOST_WAITS, _WAIT_SECONDS = 250, 0.01


class Build(msgspec.Struct, frozen=True):
    """What a side's installs and setups did."""

    installs: str = ""
    """A digest of all that decided how its dependencies were installed."""
    began_ns: int = 0
    ended_ns: int = 0
    elsewhere: dict[str, str] = {}
    """The digest of each program or library that they wrote outside the checkout."""


class _Stamp(msgspec.Struct):
    key: str
    inventory: Inventory
    recipe: str = ""
    build: Build = Build()


class Checkout:
    def __init__(self, root: Path, tools: Sequence[BuildTool]) -> None:
        self.root, self._tools = root, {tool.marker: tool for tool in tools}
        self._stamp = root.with_suffix(".stamp")

    @property
    def build(self) -> Build:
        return stamp.build if (stamp := self._read()) else Build()

    def reuse(self, key: str) -> bool:
        """Return whether it holds this build, and if so remove what earlier runs added to it."""
        if not (stamp := self._read()) or stamp.key != key:
            return False
        found = self._inventory()
        # A tool that follows every change may build as a round runs, and looks after its own files.
        kept = tuple(bytes(folder) + b"/" for folder in self._build_folders(found, None))
        ours = {path for path in found if not (path + b"/").startswith(kept)}
        changed = (path for path, state in stamp.inventory.items() if found.get(path) != state)
        if any(path in ours or not path.endswith((b".json", b".d")) for path in changed):
            return False
        for path in _paths(sorted(ours - stamp.inventory.keys())):
            if not any(folder.startswith(bytes(path) + b"/") for folder in kept):
                remove(path)
        return True

    def fill(self, snapshot: Snapshot, copies: Sequence[Path], recipe: str | None = None) -> None:
        """A stale object would be measured as the new code, so of an earlier build only the
        folders of trusted tools stay, and only if it was finished by the same `recipe`. The
        `copies` of the working tree's files stay too, to be brought up to date.
        """
        stamp, kept = self._read(), {}
        self._stamp.unlink(missing_ok=True)
        if stamp and stamp.recipe == recipe and (self.root / ".git/index").exists():
            found = inventory(self.root)
            kept = self._build_folders(found, self._edits(snapshot))
            _outwait(max((time for _, time in found.values()), default=0), self._stamp)
        spared = (self.root / path.relative_to(snapshot.repository.root) for path in copies)
        _check_out(snapshot, self.root, [*kept, *spared], keeps_bytecode=recipe is not None)
        for file in (file for folder, tool in kept.items() for file in tool.results(folder)):
            file.unlink()

    def products(self, but: Iterable[str]) -> list[str] | None:
        """List the files that git did not put there, or return None if it is no repository."""
        left_out = (f"--exclude=/{_literal(name)}" for name in but)
        listed = Git(self.root).maybe("ls-files", "-z", "--others", *left_out)
        return None if listed is None else listed.split("\0")[:-1]

    def clear(self) -> None:
        self._stamp.unlink(missing_ok=True)
        remove(self.root)

    def mark_built(self, key: str, recipe: str, build: Build) -> None:
        stamp = _Stamp(key, self._inventory(), recipe, build)
        self._stamp.write_bytes(msgspec.msgpack.encode(stamp))

    @property
    def confirmed_ns(self) -> int:
        return self._stamp.stat().st_mtime_ns

    def confirm(self) -> None:
        with suppress(FileNotFoundError):
            os.utime(self._stamp)

    def _build_folders(self, found: Inventory, edited: list[str] | None) -> dict[Path, BuildTool]:
        """Return the build folders that can stay. `edited` is None if files came or went."""
        endings = tuple(os.fsencode(f"/{marker}") for marker in self._tools)
        markers = _paths(path for path in found if path.endswith(endings))
        return {
            marker.parent: tool
            for marker in markers
            if (rules := (tool := self._tools[marker.name]).definitions) is None
            or (edited is not None and not any(name.endswith(rules) for name in edited))
            if marker.parent != self.root
        }

    def _inventory(self) -> Inventory:
        cached, found = f"/{bytecode.FOLDER}/".encode(), inventory(self.root).items()
        return {path: state for path, state in found if cached not in path + b"/"}

    def _read(self) -> _Stamp | None:
        try:
            return msgspec.msgpack.decode(self._stamp.read_bytes(), type=_Stamp)
        except (OSError, msgspec.DecodeError):
            return None

    def _edits(self, snapshot: Snapshot) -> list[str] | None:
        git = snapshot.git.given(GIT_INDEX_FILE=str(self.root / ".git/index"))
        listed = git.maybe("diff-index", "--cached", "--name-status", "-z", snapshot.tree)
        fields = (listed or "").split("\0")[:-1]
        plain = listed is not None and set(fields[::2]) <= {"M"} and not snapshot.submodules
        return fields[1::2] if plain else None


def _paths(names: Iterable[bytes]) -> Iterator[Path]:
    return (Path(os.fsdecode(name)) for name in names)


def _literal(name: str) -> str:
    """Escape the name for use as a git pattern."""
    return re.sub(r"[^\w/]", r"\\\g<0>", name)


def _outwait(newest_ns: int, probe: Path) -> None:
    """Wait until a new file gets a later time than `newest_ns`, even on a coarse clock."""
    for _ in range(_MOST_WAITS):
        probe.touch()
        later = probe.stat().st_mtime_ns > newest_ns
        probe.unlink()
        if later:
            return
        time.sleep(_WAIT_SECONDS)


def _check_out(
    snapshot: Snapshot, target: Path, kept: Sequence[Path] = (), keeps_bytecode: bool = False
) -> None:
    """Check out into a new repository that borrows objects, so the user's lists no worktree."""
    repository, own = snapshot.repository, target / ".git"
    if not (own / "index").exists() or (own / "index.lock").exists() or (own / "reftable").exists():
        remove(target)
        target.mkdir(parents=True)
        # Its references are written as files below, whatever git's default is.
        Git(target, {"GIT_DEFAULT_REF_FORMAT": "files"})(
            "init", "--template=", f"--object-format={repository.object_format}"
        )
    make_writable(target)
    # Enough history for `git describe`, which builds use to name their version.
    (own / "objects/info/alternates").write_bytes(os.fsencode(snapshot.objects) + b"\n")
    (own / "HEAD").write_text(f"{snapshot.commit or 'ref: refs/heads/main'}\n")
    kinds = ("refs/heads", "refs/remotes", "refs/tags")
    listed = repository.git("for-each-ref", "--format=%(objectname) %(refname)", *kinds)
    (own / "packed-refs").write_bytes(os.fsencode(listed and f"{listed}\n"))
    (own / "shallow").unlink(missing_ok=True)
    if (repository.common_dir / "shallow").exists():
        shutil.copy(repository.common_dir / "shallow", own)

    # The user's repository does the writing, so that its filters and line endings apply.
    git = Git(target, snapshot.git.env).given(
        GIT_DIR=str(repository.git_dir),
        GIT_WORK_TREE=str(target),
        GIT_INDEX_FILE=str(own / "index"),
    )
    # It writes only the files that differ, and so gives just those the present time.
    git("read-tree", "--reset", "-u", snapshot.tree)
    kept = [*kept, *(bytecode.sound_folders(target) if keeps_bytecode else ())]
    spared = (_literal(str(folder.relative_to(target))) for folder in kept)
    git("clean", "-ffdxq", *(f"--exclude=/{pattern}" for pattern in spared))
    for path, submodule in snapshot.submodules.items():
        if submodule:
            _check_out(submodule, target / path)
        else:
            remove(target / path)
            (target / path).mkdir(parents=True)
