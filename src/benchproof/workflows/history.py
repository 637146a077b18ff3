"""`history`: how the stored runs' figures have moved, commit by commit."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from benchproof.analysis.timeline import place, with_commands
from benchproof.analysis.trends import trends
from benchproof.engine.history_index import open_index
from benchproof.engine.workloads import as_list
from benchproof.errors import UsageError
from benchproof.measure.checkout import revisions
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.line import first_parents
from benchproof.model.history import Commit, History, Indexed
from benchproof.store import layout
from benchproof.store.files import write_file
from benchproof.units import format_count

_MOST_COMMITS = 2000
_EMPTY = (
    "There is no trend yet. To measure the last 20 commits: benchproof history --measure 20, with "
    "any command after `--`"
)


def history(
    branch: str | None = None,
    *,
    workloads: Sequence[str] = (),
    last: int = 500,
    html: str | os.PathLike[str] | None = None,
    reindex: bool = False,
    directory: str | os.PathLike[str] = ".",
) -> History:
    """The trends along a branch's first parents, over its `last` commits that have a run."""
    if not 2 <= last <= _MOST_COMMITS:
        raise UsageError(f"last must be from 2 to {_MOST_COMMITS}, not {last}")
    here = Path(directory).resolve(strict=True)
    index = open_index(layout.store_home(here), reindex)
    line, trees = _line(here, branch, index.runs)
    with_figures = {figure.run_id for figure in index.figures}
    placed = place([one for one in index.runs if one.run.run_id in with_figures], line, trees)
    elsewhere = len(with_figures) - len(placed)
    used = sorted({at for one in placed.values() for at in one[:2] if at is not None})[-last:]
    placed = {
        run: one
        for run, one in placed.items()
        if min(one.candidate, one.candidate if one.baseline is None else one.baseline) >= used[0]
    }
    patterns = as_list(workloads)
    chosen = [
        figure
        for figure in index.figures
        if not patterns
        or any(figure.workload == p or fnmatchcase(figure.workload, p) for p in patterns)
    ]
    if patterns and not chosen:
        raise UsageError(f"no stored run has a workload that matches {', '.join(patterns)}")
    found = History(
        commits=[line[at] for at in used],
        trends=with_commands(trends(chosen, placed, line), line, index.runs if trees else []),
        runs=[one.run for one in index.runs],
        notes=[f"Left out: {problem}" for problem in index.problems],
    )
    if elsewhere:
        found.notes.append(
            f"In no trend: {format_count(elsewhere, 'run')} of code that this branch does not hold."
        )
    if not found.trends:
        found.notes.append(_EMPTY)
    if html is not None:
        from benchproof.report.html.site import render_site

        for name, content in render_site(found).items():
            write_file(here / html / name, content)
    return found


def _line(here: Path, branch: str | None, runs: list[Indexed]) -> tuple[list[Commit], list[str]]:
    if branch or (layout.store_home(here) / ".git").exists():
        repository = Repository.around(here)
        tip = revisions.named(repository, branch) if branch else revisions.working_tree(repository)
        if tip.commit:
            return first_parents(repository, tip.commit)
    stored = (one.run for one in runs)
    return [Commit(commit=r.run_id, date=r.created, title=r.label or "") for r in stored], []
