"""`check`: compare two states of a git repository."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import wraps
from typing import Any, Unpack

from msgspec import structs

from benchproof.checking.checker import Checker
from benchproof.cluster.shards import parse_shard
from benchproof.config.secrets import Secrets
from benchproof.config.selection import as_list
from benchproof.config.settings import Settings
from benchproof.errors import RunFolderError, UsageError
from benchproof.measure.checkout import revisions
from benchproof.measure.checkout.git import Repository
from benchproof.model.manifest import SIDES, Side, Source
from benchproof.model.outcome import REGRESSED
from benchproof.runs.options import CheckOptions, spelled_out
from benchproof.runs.result import Result
from benchproof.store.catalogue import find_run
from benchproof.store.reader import read_manifest

_TRAILER = "Benchproof-Accept"


@spelled_out
def check(
    command: str | Sequence[str] | None = None,
    *,
    base: str | None = None,
    candidate: str | None = None,
    rebuild: bool = False,
    shard: str | None = None,
    cluster: str | None = None,
    baseline_env: Sequence[str] = (),
    candidate_env: Sequence[str] = (),
    **options: Unpack[CheckOptions],
) -> Result:
    """Measure a command, or the configured workloads, in two checkouts, and store the run.

    The baseline may also be a stored run, such as `latest`. It defaults to the merge base with the
    default branch, and the candidate to the working tree. If a side has variables of its own, each
    as NAME=VALUE, the baseline defaults to the candidate's files.
    """
    if shard is not None and cluster is not None:
        raise UsageError("a cluster makes its own shards; give --shard or --cluster, not both")
    place = None if shard is None else parse_shard(shard)
    variables = _own_variables(baseline_env, candidate_env)
    checker = Checker.asking(command, options, rebuild=rebuild, variables=variables)
    checker, repository = checker.divided(place[1] if place else 1), checker.repository
    new = (
        revisions.named(repository, candidate) if candidate else revisions.working_tree(repository)
    )
    if base:
        old = _of_a_run(repository, base) or revisions.named(repository, base)
    elif variables:
        old = new
    else:
        old = revisions.fork_point(repository, new, checker.choice.project.config.base)
    labelled = (_with(one, variables.get(s)) for s, one in zip(SIDES, (old, new), strict=True))
    plan = checker.plan(*labelled)
    accept = (*(plan.settings.accept or ()), *revisions.trailers(repository, old, new, _TRAILER))
    plan = replace(plan, settings=replace(plan.settings, accept=accept))
    if cluster is not None:
        from benchproof.checking.on_cluster import measure_on_cluster

        return measure_on_cluster(checker, plan, cluster, options.get("on_progress"))
    return checker.measure(plan.part(*place) if place else plan, options.get("on_progress"))


def _own_variables(*given: Sequence[str]) -> dict[Side, list[str]]:
    found = {side: as_list(texts) for side, texts in zip(SIDES, given, strict=True) if texts}
    for side, text in ((side, text) for side, texts in found.items() for text in texts):
        if not re.fullmatch(r"[A-Za-z_]\w*=[^\0]*", text):
            raise UsageError(f"--{side}-env takes NAME=VALUE, such as CC=clang")
    return found


def _with(source: Source, variables: list[str] | None) -> Source:
    shown = Secrets.of(variables).text(shlex.join(variables or ()))
    return structs.replace(source, label=f"{source.label} with {shown}") if shown else source


def _of_a_run(repository: Repository, name: str) -> Source | None:
    """Return what a stored run measured as its candidate, unless a revision has the same name."""
    if repository.git.commit_of(name):
        return None
    try:
        folder, side = find_run(name, repository.root, lambda _: None)
        source = read_manifest(folder).sources[side]
    except (RunFolderError, KeyError):
        if name.startswith("latest"):
            raise
        return None
    if not source.identity:
        raise UsageError(f"the run {name!r} measured no checkout, and so cannot be a baseline")
    return structs.replace(source, label=f"run {folder.name}")


@wraps(check)
def check_and_explain(*arguments: Any, **keywords: Any) -> Result:
    """`check --explain`."""
    done, asked = check(*arguments, **keywords), keywords["settings"]
    if done.exit_status != REGRESSED:
        return done
    from benchproof.workflows.explain import explain

    again = Settings(timeout=asked.timeout, strict=asked.strict)
    return explain(done.folder, settings=again, on_progress=keywords["on_progress"])
