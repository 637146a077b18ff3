"""`benchproof history`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from benchproof.cli import options as o
from benchproof.errors import UsageError

_MOST_NAMED = 5


def history(
    context: Context,
    branch: Annotated[str | None, Argument(help="Whose commits to show. [default: HEAD]")] = None,
    html: Annotated[Path | None, o.flag("DIR", "Write a static site.")] = None,
    last: Annotated[int, o.flag("N", "Only the newest N measured commits. [default: 500]")] = 500,
    reindex: Annotated[bool, Option("--reindex", help="Read every run folder anew.")] = False,
    prune: Annotated[
        float | None, o.flag("DAYS", "First delete the older runs that have no label.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what --prune would.")] = False,
    measure: Annotated[
        str | None,
        o.flag("COMMITS", "First measure the last so many, or a range such as v1..main."),
    ] = None,
    every: Annotated[int, o.flag("N", "Measure only every Nth commit.")] = 1,
    anchor: Annotated[
        int,
        o.flag("N", "Also compare across N commits, to prove creep; 0 for never. [default: 10]"),
    ] = 10,
    workloads: o.Workloads = None,
    serve: o.Serve = None,
    requests: o.Requests = None,
    format: o.Format = None,
    setup: o.Setup = None,
    prepare: o.Prepare = None,
    input: o.Input = None,
    include: o.Include = None,
    candidate_files: o.SharedFiles = None,
    config: o.Config = None,
    threshold: o.Threshold = None,
    metrics: o.Metrics = None,
    floors: o.Floors = None,
    budget: o.Budget = None,
    rounds: o.Rounds = None,
    design: o.Design = None,
    jobs: o.Jobs = None,
    timeout: o.Timeout = None,
    json: Annotated[bool, Option("--json", help="Print the history as JSON.")] = False,
    verbose: o.Verbose = False,
) -> int:
    """How have the stored runs' figures moved, and at which commits?

    \b
    benchproof history --measure 20 -- python bench.py
    benchproof history --html site
    """
    from benchproof.cli.invoke import print_json, print_lines, say_written, terminal_width
    from benchproof.report.text import console
    from benchproof.report.trends import render
    from benchproof.workflows.history import history

    if measure is None and (context.obj or serve or threshold or metrics):
        raise UsageError("a command, --threshold and --metric are for `history --measure COMMITS`")
    if dry_run and prune is None:
        raise UsageError("--dry-run goes with --prune")
    if prune is not None:
        _prune(prune, dry_run)
    status = 0
    if measure is not None:
        commits = f"{branch}~{measure}..{branch}" if branch and measure.isdecimal() else measure
        status = _measure(commits, context.obj, context.params)
        branch = branch or commits.partition("..")[2]
    shown = () if status else workloads or ()
    found = history(branch or None, workloads=shown, last=last, html=html, reindex=reindex)
    if json:
        print_json(found)
    else:
        print_lines(render(found, terminal_width(), verbose, console().options.ascii_only))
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
    from benchproof.cli.invoke import settings_from, workload_flags
    from benchproof.model.outcome import INTERRUPTED, NO_VERDICT, PASSED
    from benchproof.report.progress import ProgressDisplay
    from benchproof.report.terminal import render
    from benchproof.report.text import console, plain
    from benchproof.units import format_count
    from benchproof.workflows.measure_history import measure_history

    with ProgressDisplay() as display:
        results = measure_history(
            commits,
            command,
            every=flags["every"],
            anchor=flags["anchor"],
            **workload_flags(flags),
            settings=settings_from(flags),
            on_progress=display,
        )
    for failed in (done.analysis for done in results if done.analysis.failures):
        for line in render(failed, None, verbose=False):
            console(stderr=True).print(line)
    if left := results.left_out:
        listed = ", ".join(commit[:10] for commit in left[:_MOST_NAMED])
        words = f"Left out: {format_count(len(left), 'commit')} ({listed}"
        words += ", ..." * (len(left) > _MOST_NAMED) + "). The same command goes on with them."
        console(stderr=True).print(plain(words))
    if any(done.exit_status == INTERRUPTED for done in results):
        return INTERRUPTED
    compared = any(done.analysis.comparisons for done in results)
    return PASSED if compared or not (results or left) else NO_VERDICT
