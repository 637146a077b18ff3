"""Lines of commits, from the oldest to the newest."""

from benchproof.errors import GitError
from benchproof.measure.checkout.git import Repository
from benchproof.model.history import Commit


def first_parents(repository: Repository, commit: str) -> tuple[list[Commit], list[str]]:
    """Return the commit's first-parent history, oldest first, and each commit's tree."""
    log = ("log", "--no-show-signature", "--first-parent", "--reverse", "-z")
    records = repository.git.records(*log, "--format=%H %T %cI %s", commit, "--")
    fields = [_readable(record).split(" ", 3) for record in records]
    commits = [Commit(commit=name, date=date, title=title) for name, _, date, title in fields]
    return commits, [tree for _, tree, _, _ in fields]


def path_between(repository: Repository, good: str, bad: str) -> list[str]:
    """Return a chain of parents from `good` to `bad`, by first parents wherever they lead there."""
    listing = repository.git("rev-list", "--ancestry-path", "--parents", f"{good}..{bad}")
    parents = {commit: rest for commit, *rest in map(str.split, listing.splitlines())}
    if bad not in parents:
        fork = repository.git.maybe("merge-base", good, bad)
        advice = "the good commit comes first"
        if good == bad:
            advice = "they are the same commit"
        elif fork is None:
            advice = "if the clone is shallow, run: git fetch --unshallow"
        elif fork != bad:
            advice = f"start from where they part: {fork[:12]}"
        raise GitError(f"{good[:12]} is no ancestor of {bad[:12]}; {advice}")
    path = [bad]
    while path[-1] != good:
        path.append(next(one for one in parents[path[-1]] if one in parents or one == good))
    return path[::-1]


def merged_branch(repository: Repository, commit: str, parent: str) -> tuple[str, str] | None:
    """Return the fork point and tip of the branch that the commit merges into `parent`, if any."""
    others = [one for one in repository.git("rev-parse", f"{commit}^@").split() if one != parent]
    fork = repository.git.maybe("merge-base", parent, others[0]) if len(others) == 1 else None
    return (fork, others[0]) if fork and fork != others[0] else None


def title_of(repository: Repository, commit: str) -> str:
    return _readable(
        repository.git("log", "--no-show-signature", "-1", "--format=%s", commit, "--")
    )


def _readable(text: str) -> str:
    return text.encode(errors="replace").decode()
