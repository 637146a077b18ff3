"""A side's files as a git tree, whether they come from a commit or from the working tree."""

import hashlib
import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchproof.errors import GitError, UsageError
from benchproof.measure.checkout.git import Git, Repository

_SUBMODULE, _LINK = "160000", "120000"
_KEPT_WORKING_TREES = 3

MadeFolder = Callable[[str], str | None]


@dataclass(frozen=True)
class Snapshot:
    repository: Repository
    objects: Path
    """Where the objects of uncommitted work are kept."""
    commit: str | None
    tree: str
    submodules: dict[str, "Snapshot | None"]
    """A submodule that the user has not initialised maps to None."""

    @property
    def git(self) -> Git:
        return self.repository.writing_to(self.objects)

    @property
    def uncommitted(self) -> bool:
        committed = self.commit and self.git("rev-parse", f"{self.commit}^{{tree}}")
        return self.tree != committed or any(s and s.uncommitted for s in self.submodules.values())

    @property
    def identity(self) -> str:
        inner = "".join(f" {sub.identity if sub else '-'}" for sub in self.submodules.values())
        return f"{self.tree}({inner})"

    def files(self) -> dict[str, bool]:
        """Map each file, also within submodules, to whether it is a link."""
        records = self.git.records("ls-tree", "-r", "-z", self.tree)
        found = {record.partition("\t")[2]: record.startswith(_LINK) for record in records}
        for path, sub in self.submodules.items():
            found |= {f"{path}/{name}": link for name, link in (sub.files() if sub else {}).items()}
        return found


def take(
    repository: Repository, commit: str | None, store: Path, made: MadeFolder | None = None
) -> Snapshot:
    """Take a snapshot of the commit or, given `made`, of the working tree."""
    objects = store / hashlib.sha256(os.fsencode(repository.root)).hexdigest()[:12]
    git = repository.writing_to(objects)
    if made:
        (began := objects / "info/taking").touch()
        tree = _working_tree(git, repository, made)
        began.rename(objects / f"info/taken-{tree}")
        _forget_older(objects)
    else:
        tree = git("rev-parse", f"{commit}^{{tree}}")
    submodules: dict[str, Snapshot | None] = {}
    for record in git.records("ls-tree", "-r", "-d", "-z", tree):
        details, _, path = record.partition("\t")
        mode, _, pinned = details.split()
        if mode != _SUBMODULE:
            continue
        folder = repository.root / path
        if not (folder / ".git").exists():
            submodules[path] = None
            continue
        inner = Repository.around(folder)
        if inner.git.maybe("cat-file", "-e", pinned) is None:
            raise GitError(
                f"submodule {path} lacks commit {pinned[:7]}. "
                f"Run: git -C {shlex.quote(str(folder))} fetch origin {pinned}"
            )
        submodules[path] = take(inner, pinned, store, made)
    return Snapshot(repository, objects, commit, tree, submodules)


def taken_before(fresh: Snapshot, identity: str | None) -> Snapshot:
    """Return the working tree as an earlier snapshot had it, if our store still holds that."""
    found = re.fullmatch(r"([0-9a-f]{40,64})\(.*\)", identity or "")
    if found and fresh.git.maybe("cat-file", "-e", found[1]) is not None:
        return replace(fresh, tree=found[1])
    return fresh


def with_files_of(
    baseline: Snapshot, candidate: Snapshot, paths: Sequence[str], must_exist: bool = True
) -> Snapshot:
    """Return the baseline with these paths (git pathspecs) as the candidate has them."""
    with baseline.git.scratch_index() as git:
        git("read-tree", candidate.tree)
        for path in paths if must_exist else ():
            if not git("ls-files", "--", path):
                raise UsageError(f"the candidate has no file that matches {path!r}")
        theirs = git("ls-files", "--stage", "-z", "--", *paths)
        git("read-tree", baseline.tree)
        ours = git("ls-files", "-z", "--", *paths)
        git("update-index", "--force-remove", "-z", "--stdin", stdin=ours)
        git("update-index", "--replace", "-z", "--index-info", stdin=theirs)
        return replace(baseline, tree=git("write-tree"))


def changed_files(old: Snapshot | None, new: Snapshot | None) -> list[str]:
    """List every file in which the snapshots differ, also within submodules."""
    if not (old and new):
        return [name for one in (old, new) if one for name in one.files()]
    names = new.git.records("diff-tree", "-r", "--name-only", "-z", old.tree, new.tree)
    inner = {
        path: changed_files(old.submodules.get(path), new.submodules.get(path))
        for path in old.submodules | new.submodules
    }
    own = [name for name in names if not inner.get(name)]
    return own + [f"{path}/{name}" for path, found in inner.items() for name in found]


def _forget_older(objects: Path) -> None:
    """Delete objects older than the kept snapshots: git touches each one that it needs again."""
    takings = sorted(objects.glob("info/taken-*"), key=lambda one: one.stat().st_mtime_ns)
    oldest_ns = takings[-_KEPT_WORKING_TREES:][0].stat().st_mtime_ns
    for file in (*objects.glob("??/*"), *takings):
        if file.stat().st_mtime_ns < oldest_ns:
            file.unlink()


def _working_tree(git: Git, repository: Repository, made: MadeFolder) -> str:
    """Write the working tree as a tree, from a copy of the index so only changed files are read."""
    with git.scratch_index(repository.git_dir / "index") as scratch:
        # Files marked assume-unchanged (a lower-case tag) or skip-worktree may well have changed.
        listing = [(record[0], record[2:]) for record in scratch.records("ls-files", "-v", "-z")]
        hidden = {
            "--no-assume-unchanged": [path for tag, path in listing if tag.islower()],
            "--no-skip-worktree": [
                path for tag, path in listing if tag in "Ss" and (repository.root / path).exists()
            ],
        }
        for flag, paths in hidden.items():
            if paths:
                scratch("update-index", flag, "-z", "--stdin", stdin="\0".join(paths) + "\0")
        others = scratch.records("ls-files", "--others", "--exclude-standard", "-z")
        left_out = _installs_and_builds(others, [path for _, path in listing], made)
        # Git cannot add a repository that has no commit yet, but it can add the files in it.
        inner = {path: Git(repository.root / path) for path in others if path.endswith("/")}
        unborn = {path: one for path, one in inner.items() if not one.commit_of("HEAD")}
        excluded = (f":(exclude,literal){path}" for path in (*left_out, *unborn))
        scratch("add", "--all", "--", ".", *excluded)
        for path, one in unborn.items():
            names = one.records("ls-files", "--cached", "--others", "--exclude-standard", "-z")
            files = (f"{path}{name}\0" for name in names if not name.endswith("/"))
            if not path.startswith(tuple(left_out)):
                scratch("update-index", "--add", "--remove", "-z", "--stdin", stdin="".join(files))
        return scratch("write-tree")


def _installs_and_builds(others: list[str], tracked: Sequence[str], made: MadeFolder) -> list[str]:
    """List untracked installs, builds and reports, which are no part of the change."""
    folders = {found if found == name else f"{found}/" for name in others if (found := made(name))}
    return sorted(f for f in folders if f[-1] != "/" or not any(p.startswith(f) for p in tracked))
