"""A side's files as a git tree, whether they come from a commit or from the working tree."""

import hashlib
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchproof.errors import GitError, UsageError
from benchproof.measure.checkout.git import Git, Repository

_SUBMODULE = "160000"
MOST_CHANGES = 1000
_MADE_BY_A_TOOL = re.compile(
    r"(.+?)(?:(?<=node_modules)(?<![^/]node_modules)/|/conda-meta/"
    r"|/(?:pyvenv\.cfg|CMakeCache\.txt|CACHEDIR\.TAG)$)"
)
"""It matches a file that shows its folder to hold installed packages or a build."""


@dataclass(frozen=True)
class Snapshot:
    repository: Repository
    objects: Path
    """Where the objects of uncommitted work are kept."""
    commit: str | None
    tree: str
    submodules: dict[str, "Snapshot | None"]
    """None for one that the user has not initialised."""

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


def take(repository: Repository, commit: str | None, uncommitted: bool, store: Path) -> Snapshot:
    objects = store / hashlib.sha256(os.fsencode(repository.root)).hexdigest()[:12]
    git = repository.writing_to(objects)
    tree = _working_tree(git, repository) if uncommitted else git("rev-parse", f"{commit}^{{tree}}")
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
        submodules[path] = take(inner, pinned, uncommitted, store)
    return Snapshot(repository, objects, commit, tree, submodules)


def taken_before(fresh: Snapshot, identity: str | None) -> Snapshot:
    """The working tree as an earlier snapshot had it, if our store still holds that."""
    found = re.fullmatch(r"([0-9a-f]{40,64})\(.*\)", identity or "")
    if found and fresh.git.maybe("cat-file", "-e", found[1]) is not None:
        return replace(fresh, tree=found[1])
    return fresh


def with_files_of(baseline: Snapshot, candidate: Snapshot, paths: Sequence[str]) -> Snapshot:
    """The baseline with these paths (git pathspecs from the root) as the candidate has them."""
    with baseline.git.scratch_index() as git:
        git("read-tree", candidate.tree)
        for path in paths:
            if not git("ls-files", "--", path):
                raise UsageError(f"the candidate has no file that matches {path!r}")
        theirs = git("ls-files", "--stage", "-z", "--", *paths)
        git("read-tree", baseline.tree)
        ours = git("ls-files", "-z", "--", *paths)
        git("update-index", "--force-remove", "-z", "--stdin", stdin=ours)
        git("update-index", "--replace", "-z", "--index-info", stdin=theirs)
        return replace(baseline, tree=git("write-tree"))


def changed_files(snapshots: Sequence[Snapshot]) -> list[Path]:
    """Some of the files in which the snapshots differ, by their place in the working tree."""
    first, last = snapshots[0], snapshots[-1]
    names = last.git.records("diff-tree", "-r", "--name-only", "-z", first.tree, last.tree)
    return [last.repository.root / name for name in names[:MOST_CHANGES]]


def _working_tree(git: Git, repository: Repository) -> str:
    """Starting from a copy of the user's index, so that only changed files are read."""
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
        left_out = _installs_and_builds(scratch, [path for _, path in listing])
        scratch("add", "--all", "--", ".", *(f":(exclude,literal){path}" for path in left_out))
        return scratch("write-tree")


def _installs_and_builds(git: Git, tracked: Sequence[str]) -> list[str]:
    """Folders with no tracked file that are no part of the change, though nobody ignored them."""
    others = git.records("ls-files", "--others", "--exclude-standard", "-z")
    folders = {f"{found[1]}/" for name in others if (found := _MADE_BY_A_TOOL.match(name))}
    return sorted(f for f in folders if not any(path.startswith(f) for path in tracked))
