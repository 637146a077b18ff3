"""`history --measure`: compare past commits, each with the one before and with older anchors."""

from collections.abc import Sequence
from typing import Unpack

from benchproof.checking.checker import Checker
from benchproof.errors import UsageError
from benchproof.histories.backfill import Backfill, Measured
from benchproof.measure.checkout import revisions
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.line import first_parents
from benchproof.runs.options import CheckOptions, spelled_out


@spelled_out
def measure_history(
    commits: str | int,
    command: str | Sequence[str] | None = None,
    *,
    every: int = 1,
    anchor: int = 10,
    **options: Unpack[CheckOptions],
) -> Measured:
    """Store a `check` for each commit of a range, or of the last so many, that has none yet."""
    if every < 1 or anchor < 0:
        raise UsageError("every must be 1 or more, and anchor 0 or more")
    if (settings := options.get("settings")) and settings.out:
        raise UsageError("the history is made of the runs in the store, so it takes no --out")
    checker = Checker.asking(command, options, files_from_working_tree=True)
    line, first = _range(checker.repository, str(commits))
    backfill = Backfill(checker, options.get("on_progress"))
    places = {first, len(line) - 1, *(at for at in range(first, len(line)) if not at % every)}
    backfill.measure(line, sorted(places), anchor * every)
    return backfill.results


def _range(repository: Repository, commits: str) -> tuple[list[str], int]:
    """Return the line up to the range's end, and the place of the commit just before the range."""
    start, dots, end = commits.partition("..")
    if not dots and not (commits.isdecimal() and int(commits)):
        raise UsageError(
            f"give a number of commits, or a range such as v1.0..main; not {commits!r}"
        )
    tip = revisions.named(repository, end or "HEAD").commit
    assert tip
    line = [one.commit for one in first_parents(repository, tip)[0]]
    if dots:
        oldest = revisions.named(repository, start or "HEAD").commit
        commits = repository.git("rev-list", "--count", "--first-parent", f"{oldest}..{tip}")
    first = max(len(line) - 1 - int(commits), 0)
    if first == len(line) - 1:
        raise UsageError("the range holds no commit that has a parent to be compared with")
    return line, first
