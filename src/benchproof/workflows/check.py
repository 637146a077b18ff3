"""`check`: compare two states of a git repository."""

import os
from collections.abc import Sequence
from dataclasses import replace

from benchproof.cluster.shards import parse_shard
from benchproof.config.settings import Settings
from benchproof.engine.checker import Checker, WorkloadFlags
from benchproof.engine.result import Result
from benchproof.errors import UsageError
from benchproof.measure.checkout import revisions
from benchproof.model.progress import Listener

_TRAILER = "Benchproof-Accept"


def check(
    command: str | Sequence[str] | None = None,
    *,
    base: str | None = None,
    candidate: str | None = None,
    workloads: Sequence[str] = (),
    serve: str | None = None,
    requests: Sequence[str] = (),
    format: str | None = None,
    setup: str | None = None,
    prepare: str | None = None,
    input: str | os.PathLike[str] | None = None,
    include: Sequence[str] = (),
    candidate_files: Sequence[str] = (),
    rebuild: bool = False,
    shard: str | None = None,
    cluster: str | None = None,
    config: str | os.PathLike[str] | None = None,
    directory: str | os.PathLike[str] = ".",
    settings: Settings | None = None,
    on_progress: Listener | None = None,
) -> Result:
    """Measure a command, or the configured workloads, in two checkouts, and store the run.

    The baseline defaults to the merge base with the default branch, and the candidate to the
    working tree.
    """
    if shard is not None and cluster is not None:
        raise UsageError("a cluster makes its own shards; give --shard or --cluster, not both")
    place = None if shard is None else parse_shard(shard)
    given = WorkloadFlags(
        command,
        workloads,
        format,
        setup,
        prepare,
        input,
        include,
        candidate_files,
        config,
        serve,
        requests,
    )
    checker = Checker.asking(directory, given, settings, rebuild)
    repository = checker.repository
    new = (
        revisions.named(repository, candidate) if candidate else revisions.working_tree(repository)
    )
    if base:
        old = revisions.named(repository, base)
    else:
        old = revisions.fork_point(repository, new, checker.choice.project.config.base)
    plan = checker.plan(old, new)
    accept = (*(plan.settings.accept or ()), *revisions.trailers(repository, old, new, _TRAILER))
    plan = replace(plan, settings=replace(plan.settings, accept=accept))
    if cluster is not None:
        from benchproof.engine.on_cluster import measure_on_cluster

        return measure_on_cluster(checker, plan, cluster, on_progress)
    return checker.measure(plan.part(*place) if place else plan, on_progress)
