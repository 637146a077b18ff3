"""`history`: how the stored runs' figures have moved, commit by commit."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from benchproof.analysis.overview import overview
from benchproof.analysis.timeline import Commands, place
from benchproof.config.selection import as_list
from benchproof.errors import BenchproofError, UsageError
from benchproof.histories.edits import Edits
from benchproof.histories.index import finished_bisections, open_index
from benchproof.measure.checkout import revisions
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.line import first_parents
from benchproof.model.history import Commit, History, Indexed
from benchproof.model.manifest import name_matches
from benchproof.runs.options import Place
from benchproof.store import layout
from benchproof.store.files import write_file
from benchproof.units import format_count

_MOST_COMMITS, _MOST_REPORTS = 2000, 50
_UNPAIRED = (
    "Runs that were not paired cannot tell a change from the machine's own drift, so their trends "
    "are drawn but not judged. To judge them: benchproof history --measure 20"
)
_EMPTY = (
    "There is no trend yet. To measure the last 20 commits: benchproof history --measure 20, with "
    "any command after `--`"
)


def history(
    branch: str | None = None,
    *,
    workloads: Sequence[str] = (),
    last: int = 500,
    html: Place | None = None,
    reindex: bool = False,
    directory: Place = ".",
) -> History:
    """The trends along a branch's first parents, over its `last` commits that have a run."""
    if not 2 <= last <= _MOST_COMMITS:
        raise UsageError(f"last must be from 2 to {_MOST_COMMITS}, not {last}")
    here = Path(directory).resolve(strict=True)
    home = layout.store_home(here)
    index = open_index(home, reindex)
    line, trees = _line(here, branch, index.runs)
    with_figures = {figure.run_id for figure in index.figures}
    telling = [
        one
        for one in index.runs
        if one.run.run_id in with_figures or one.tested or (one.lacks and one.run.kind == "check")
    ]
    placed = place(telling, line, trees)
    elsewhere = len(with_figures - placed.keys())
    used = sorted({at for one in placed.values() for at in one[:2] if at is not None})[-last:]
    placed = {
        run: one
        for run, one in placed.items()
        if min(one.candidate, one.candidate if one.baseline is None else one.baseline) >= used[0]
    }
    patterns = as_list(workloads)

    def is_chosen(name: str) -> bool:
        return not patterns or any(name_matches(name, p) for p in patterns)

    if patterns and not any(is_chosen(name) for one in telling for name in one.plans):
        raise UsageError(f"no stored run has a workload that matches {', '.join(patterns)}")
    commands = Commands(telling if trees else [], os.path.relpath(here, home))
    places, bisections = {one.commit: at for at, one in enumerate(line)}, finished_bisections(home)
    figures = [f for f in index.figures if is_chosen(f.workload)]
    edits = Edits(Repository.around(here), line) if trees else None
    undone = edits.undone if edits else lambda *_: 0
    found_trends, blind = overview(telling, figures, placed, line, bisections, commands, undone)
    if edits:
        found_trends = [
            replace(one, removed_by=edits.removal(one)) if one.worse_now else one
            for one in found_trends
        ]
    named = {places[end] for t in found_trends for c in t.changes for end in (c.since, c.commit)}
    found = History(
        commits=[line[at] for at in sorted({*used, *named})],
        trends=found_trends,
        runs=[one.run for one in index.runs],
        notes=[f"Left out: {problem}" for problem in index.problems],
        holes=[hole for hole in blind if is_chosen(hole.workload)],
        newer_commits=len(line) - 1 - used[-1] if used and trees else 0,
    )
    if elsewhere:
        found.notes.append(
            f"In no trend: {format_count(elsewhere, 'run')} of code that this branch does not hold."
        )
    if any(one.evidence == "unpaired" for one in found.trends):
        found.notes.append(_UNPAIRED)
    if not found.trends:
        found.notes.append(_EMPTY)
    if html is not None:
        _write_site(found, home, here / html)
    return found


def _write_site(found: History, home: Path, site: Path) -> None:
    from benchproof.report.html.site import linked_folders, render_site, report_name
    from benchproof.workflows.report import write_report

    reports = set()
    for folder in linked_folders(found)[:_MOST_REPORTS]:
        try:
            write_report(home / folder, html=site / report_name(folder), directory=home)
            reports.add(folder)
        except BenchproofError as error:
            found.notes.append(f"No report: {error}")
    write_file(site / "index.html", render_site(found, reports))


def _line(here: Path, branch: str | None, runs: list[Indexed]) -> tuple[list[Commit], list[str]]:
    if branch or (layout.store_home(here) / ".git").exists():
        repository = Repository.around(here)
        tip = revisions.named(repository, branch) if branch else revisions.working_tree(repository)
        if tip.commit:
            return first_parents(repository, tip.commit)
    stored = (one.run for one in runs)
    return [Commit(commit=r.run_id, date=r.created, title=r.label or "") for r in stored], []
