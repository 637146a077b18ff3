"""`benchproof history`."""

from typing import Annotated, Any

from typer import Argument, Context

from benchproof.cli import options as o
from benchproof.errors import UsageError

_MOST_NAMED = 5


@o.takes(
    f"{o.WORKLOAD} sizes tests candidate_files {o.MEASURING} json verbose",
    html=o.path("DIR", "Write a static site."),
    last=o.count("Only the newest N measured commits. [default: 500]"),
    reindex=o.switch("Read every run folder anew.", "--reindex"),
    prune=Annotated[float | None, o.flag("DAYS", "First delete the older runs with no label.")],
    dry_run=o.switch("Only list what --prune would.", "--dry-run"),
    measure=o.text("COMMITS", "First measure the last so many, or a range such as v1..main."),
    every=o.count("Measure only every Nth commit."),
    anchor=o.count("Also compare across N commits, to prove creep; 0 for never. [default: 10]"),
)
def history(
    context: Context,
    branch: Annotated[str | None, Argument(help="Whose commits to show. [default: HEAD]")] = None,
    **flags: Any,
) -> int:
    """How have the stored runs' figures moved, and at which commits?

    \b
    benchproof history --measure 20 -- python bench.py
    benchproof history --html site
    """
    from benchproof.cli.invoke import call, print_json, print_lines, say_written, terminal_width
    from benchproof.report.text import console
    from benchproof.report.trends import render
    from benchproof.workflows.history import history

    measure, prune, dry_run, html = map(flags.get, ("measure", "prune", "dry_run", "html"))
    if measure is None and (
        context.obj or any(map(flags.get, ("serve", "sizes", "threshold", "metrics")))
    ):
        raise UsageError("a command, --threshold and --metric are for `history --measure COMMITS`")
    if dry_run and prune is None:
        raise UsageError("--dry-run goes with --prune")
    if prune is not None:
        _prune(prune, bool(dry_run))
    status = 0
    if measure is not None:
        commits = f"{branch}~{measure}..{branch}" if branch and measure.isdecimal() else measure
        status = _measure(commits, context.obj, flags)
        branch = branch or commits.partition("..")[2]
    found = call(history, flags | {"workloads": None} if status else flags, branch or None)
    if flags["json"]:
        print_json(found)
    else:
        print_lines(
            render(found, terminal_width(), bool(flags["verbose"]), console().options.ascii_only)
        )
    say_written([html / "index.html"] if html else [])
    return status


def _prune(days: float, dry_run: bool) -> None:
    from benchproof.report.text import console, plain
    from benchproof.units import format_count
    from benchproof.workflows.prune import prune

    folders = prune(days, dry_run=dry_run)
    lines = [str(folder) for folder in folders if dry_run]
    lines.append(
        f"{'Would delete' if dry_run else 'Deleted'} {format_count(len(folders), 'folder')}."
    )
    for line in lines:
        console(stderr=True).print(plain(line))


def _measure(commits: str, command: list[str] | None, flags: dict[str, Any]) -> int:
    from benchproof.cli.invoke import call
    from benchproof.model.outcome import INTERRUPTED, NO_VERDICT, PASSED
    from benchproof.report.progress import ProgressDisplay
    from benchproof.report.terminal import render
    from benchproof.report.text import console, plain
    from benchproof.units import format_count
    from benchproof.workflows.measure_history import measure_history

    with ProgressDisplay() as display:
        results = call(measure_history, flags, commits, command, on_progress=display)
    for failed in (done.analysis for done in results if done.analysis.failures):
        for line in render(failed, None, verbose=False):
            console(stderr=True).print(line)
    if left := results.left_out:
        listed = ", ".join(commit[:10] for commit in left[:_MOST_NAMED])
        words = f"Left out: {format_count(len(left), 'commit')} ({listed}"
        words += (
            ", ..." if len(left) > _MOST_NAMED else ""
        ) + "). The same command goes on with them."
        console(stderr=True).print(plain(words))
    if any(done.exit_status == INTERRUPTED for done in results):
        return INTERRUPTED
    compared = any(done.analysis.comparisons for done in results)
    return PASSED if compared or not (results or left) else NO_VERDICT
