"""From what the user typed to commits, with the git command that helps when one is missing."""

import re

from benchproof.errors import GitError
from benchproof.measure.checkout.git import Repository
from benchproof.model.manifest import Source

_USUAL_BRANCHES = ("main", "master", "trunk", "develop")
_FETCH_EVERYTHING = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"


def named(repository: Repository, revision: str, configured: bool = False) -> Source:
    if commit := repository.git.commit_of(revision):
        return Source(label=revision, commit=commit)
    if repository.git.commit_of(f"origin/{revision}"):
        advice = f"did you mean origin/{revision}?"
    elif ".." in revision:
        advice = "give the baseline and the candidate as two arguments"
    elif _shallow(repository):
        advice = f"this clone is shallow, so try: {_FETCH_EVERYTHING}"
    elif configured:
        advice = "it is the `base` of the configuration"
    else:
        advice = "a command to measure goes after `--`, and a workload's name after --workload"
    raise GitError(f"git knows no revision {revision!r}; {advice}")


def working_tree(repository: Repository) -> Source:
    return Source(label="working tree", commit=repository.git.commit_of("HEAD"), uncommitted=True)


def fork_point(repository: Repository, candidate: Source, branch: str | None) -> Source:
    """Return the merge base of the candidate and `branch`, or else of the default branch."""
    if candidate.commit is None:
        raise GitError("there is no commit to compare with yet; make one with `git commit`")
    best: Source | None = None
    # A local branch, a fork and its upstream may each be behind. The latest fork point holds the
    # least of others' work.
    if branch:
        named(repository, branch, configured=True)  # raises unless it exists
    for name in [branch] if branch else _default_branches(repository):
        commit = repository.git.maybe("merge-base", name, candidate.commit)
        if commit and (best is None or _descends(repository, commit, best.commit)):
            best = Source(label=name, commit=commit)
    if best:
        return best
    if _shallow(repository):
        raise GitError(
            "this clone is too shallow to show where it left the default branch. "
            f"Run: {_FETCH_EVERYTHING}"
        )
    raise GitError(
        "cannot tell where this work left the default branch. Name the baseline, as in "
        "`benchproof check HEAD`, or run: git fetch origin main:refs/remotes/origin/main"
    )


def trailers(repository: Repository, old: Source, new: Source, key: str) -> list[str]:
    """Return the trailer's values in the messages of the commits that the candidate adds."""
    if not (old.commit and new.commit):
        return []
    # Not git's own %(trailers): squashing moves them out of the last paragraph, and indents them.
    log = ("log", "--no-show-signature", "--format=%B", f"{old.commit}..{new.commit}")
    return re.findall(rf"(?im)^[ \t]*{key}:[ \t]*(\S.*?)\s*$", repository.git.maybe(*log) or "")


def _default_branches(repository: Repository) -> list[str]:
    """List the default branches: the local one, `origin`'s, `upstream`'s and the followed one's."""
    git = repository.git
    refs = git("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    targets = dict(line.split(" ") for line in refs.splitlines())
    followed = git.maybe("config", f"branch.{git('branch', '--show-current')}.remote")
    local = [ref.removeprefix("refs/heads/") for ref in targets if ref.startswith("refs/heads/")]
    only = local if len(targets) == 1 and not git("remote") else []

    def default_of(remote: str, *homes: str) -> list[str]:
        head = targets.get(f"refs/remotes/{remote}/HEAD", "").removeprefix(
            f"refs/remotes/{remote}/"
        )
        for branch in (head, *_USUAL_BRANCHES, *only):
            refs = (f"refs/{home}/{branch}" for home in (*homes, f"remotes/{remote}"))
            if found := [ref.split("/", 2)[2] for ref in refs if ref in targets]:
                return found
        return []

    others = {"upstream", followed or "origin"} - {"origin"}
    return default_of("origin", "heads") + [n for one in sorted(others) for n in default_of(one)]


def _descends(repository: Repository, commit: str, other: str | None) -> bool:
    ancestry = ("merge-base", "--is-ancestor", other or commit, commit)
    return commit != other and repository.git.maybe(*ancestry) is not None


def _shallow(repository: Repository) -> bool:
    return (repository.common_dir / "shallow").exists()
