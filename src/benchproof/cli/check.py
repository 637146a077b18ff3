"""`benchproof check` and `benchproof init`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context

from benchproof.cli import options as o


@o.takes(
    f"{o.WORKLOAD} sizes tests rebuild {o.MEASURING} strict fail_on_removed accept resume",
    o.OUTPUT,
    candidate_files=o.texts("PATH", "Give both sides the candidate's version of these files."),
    baseline_env=o.texts("NAME=VALUE", "A variable for the baseline alone, and its setup."),
    candidate_env=o.texts("NAME=VALUE", "The same for the candidate."),
    explain=o.switch("Then profile what regressed, and name the cause.", "--explain"),
    only_reached=o.switch("Time what the change can reach, or everything.", "--only-reached/--all"),
    larger_inputs=o.switch(
        "Also try the tests' values at larger sizes.", "--larger-inputs/--no-larger-inputs"
    ),
    shard=o.text("I/N", "Measure only this share of the workloads, for `merge`."),
    cluster=o.text("ADDRESS", "Measure on the workers of this Dask scheduler."),
)
def check(
    context: Context,
    base: Annotated[
        str | None,
        Argument(
            help="A revision, or a run such as latest. [default: where you left the main branch]"
        ),
    ] = None,
    candidate: Annotated[str | None, Argument(help="[default: the working tree]")] = None,
    **flags: Any,
) -> int:
    """Compare two git revisions: is the candidate slower or hungrier?

    Measures the command after `--`, or else the workloads of benchproof.toml, or else the
    benchmarks that it finds. Without a command, the project's tests cover the other edits.

    \b
    benchproof check -- python bench.py
    benchproof check v1.2 HEAD --setup make -- ./build/app data.txt
    """
    from benchproof.cli.invoke import measure
    from benchproof.workflows.check import check, check_and_explain

    workflow = check_and_explain if flags["explain"] else check
    return measure(workflow, flags, context.obj, base=base, candidate=candidate)


@o.takes("setup")
def init(context: Context, **flags: Any) -> int:
    """Write a first benchproof.toml.

    Its workload is the command after `--`, or else each benchmark suite that it finds.
    """
    from benchproof.cli.invoke import print_lines
    from benchproof.report.text import plain
    from benchproof.store.layout import store_home
    from benchproof.workflows.init import init

    path, found = init(Path.cwd(), context.obj, flags["setup"])
    print_lines(plain(f"Workload: {one.command}") for one in found)
    advice = "Next: benchproof check"
    if not found:
        advice = "No benchmark was found. Name a workload in it, then: benchproof check"
    elif not (store_home(path.parent) / ".git").exists():
        advice = "Next: benchproof run; or, in a git repository, benchproof check"
    print(f"Wrote {path.name}. {advice}")
    return 0
