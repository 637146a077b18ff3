"""`benchproof bisect`."""

from typing import Annotated

from typer import Argument, Context

from benchproof.cli import options as o


def bisect(
    context: Context,
    good: Annotated[str, Argument(help="A commit from before the slowdown.")],
    bad: Annotated[str, Argument(help="One that has it.")] = "HEAD",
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
    accept: o.Accept = None,
    resume: o.Resume = False,
    out: o.Out = None,
    html: o.Html = None,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    json: o.Json = False,
    verbose: o.Verbose = False,
) -> int:
    """Which commit made it slower or hungrier?

    \b
    benchproof bisect v1.2 main -- python bench.py
    """
    from benchproof.cli.invoke import measure, settings_from, workload_flags
    from benchproof.workflows.bisect import bisect

    flags = context.params
    return measure(
        lambda listener: bisect(
            good,
            bad,
            context.obj,
            **workload_flags(flags),
            settings=settings_from(flags),
            on_progress=listener,
        ),
        flags,
    )
