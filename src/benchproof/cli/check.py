"""`benchproof check` and `benchproof init`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from benchproof.cli import options as o

if TYPE_CHECKING:
    from benchproof.engine.result import Result
    from benchproof.model.progress import Listener


def check(
    context: Context,
    base: Annotated[
        str | None, Argument(help="The baseline. [default: the merge base with the default branch]")
    ] = None,
    candidate: Annotated[str | None, Argument(help="[default: the working tree]")] = None,
    workloads: o.Workloads = None,
    serve: o.Serve = None,
    requests: o.Requests = None,
    format: o.Format = None,
    setup: o.Setup = None,
    prepare: o.Prepare = None,
    input: o.Input = None,
    include: o.Include = None,
    candidate_files: Annotated[
        list[str] | None,
        o.flag(
            "PATH", "Give both sides the candidate's version of these benchmark files. Repeatable."
        ),
    ] = None,
    rebuild: o.Rebuild = False,
    config: o.Config = None,
    explain: Annotated[
        bool, Option("--explain", help="Then profile what regressed, and name the cause.")
    ] = False,
    only_reached: Annotated[
        bool,
        Option("--only-reached", help="Leave out the Python benchmarks that run no edited code."),
    ] = False,
    threshold: o.Threshold = None,
    confidence: o.Confidence = None,
    metrics: o.Metrics = None,
    floors: o.Floors = None,
    budget: o.Budget = None,
    rounds: o.Rounds = None,
    warmup: o.Warmup = None,
    design: o.Design = None,
    jobs: o.Jobs = None,
    seed: o.Seed = None,
    timeout: o.Timeout = None,
    strict: o.Strict = False,
    fail_on_removed: o.FailOnRemoved = False,
    accept: o.Accept = None,
    shard: Annotated[
        str | None, o.flag("I/N", "Measure only this share of the workloads, for `merge`.")
    ] = None,
    cluster: Annotated[
        str | None, o.flag("ADDRESS", "Measure on the workers of this Dask scheduler.")
    ] = None,
    resume: o.Resume = False,
    out: o.Out = None,
    html: o.Html = None,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    json: o.Json = False,
    verbose: o.Verbose = False,
) -> int:
    """Compare two git revisions: is the candidate slower or hungrier?

    Measures the command after `--`, or else the workloads of benchproof.toml.

    \b
    benchproof check -- python bench.py
    benchproof check v1.2 HEAD --setup make -- ./build/app data.txt
    """
    from benchproof.cli.invoke import measure, settings_from, workload_flags
    from benchproof.config.settings import Settings
    from benchproof.model.outcome import REGRESSED
    from benchproof.workflows.check import check

    def workflow(listener: "Listener") -> "Result":
        settings = settings_from(context.params)
        result = check(
            context.obj,
            base=base,
            candidate=candidate,
            **workload_flags(context.params),
            shard=shard,
            cluster=cluster,
            settings=settings,
            on_progress=listener,
        )
        if not explain or result.exit_status != REGRESSED:
            return result
        from benchproof.workflows import explain as explaining

        again = Settings(timeout=settings.timeout, strict=settings.strict)
        return explaining.explain(result.folder, settings=again, on_progress=listener)

    return measure(workflow, context.params)


def init(context: Context, setup: o.Setup = None) -> int:
    """Write a first benchproof.toml.

    Its workload is the command after `--`, or else each benchmark suite that it finds.
    """
    from benchproof.cli.invoke import print_lines
    from benchproof.report.text import plain
    from benchproof.store.layout import store_home
    from benchproof.workflows.init import init

    path, found = init(Path.cwd(), context.obj, setup)
    print_lines(plain(f"Workload: {one.command}") for one in found)
    advice = "Next: benchproof check"
    if not found:
        advice = "No benchmark was found. Name a workload in it, then: benchproof check"
    elif not (store_home(path.parent) / ".git").exists():
        advice = "Next: benchproof run; or, in a git repository, benchproof check"
    print(f"Wrote {path.name}. {advice}")
    return 0
