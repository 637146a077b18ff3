"""Where a history is blind, and which of its benchmarks are gone."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise

from msgspec.structs import replace

from benchproof.analysis.timeline import Commands, Placed
from benchproof.model.history import Commit, Hole, Indexed, Trend


def holes(
    runs: Sequence[Indexed],
    placed: Mapping[str, Placed],
    line: Sequence[Commit],
    trends: Sequence[Trend],
    commands: Commands,
) -> list[Hole]:
    """A later run that has the verdict closes a hole."""
    latest: dict[object, list[Hole]] = {}
    for one in (one for one in runs if one.run.run_id in placed):
        latest |= _of_run(one, placed[one.run.run_id], line, commands)
    found = [hole for some in latest.values() for hole in some]
    known = {(hole.workload, hole.commit) for hole in found if hole.kind != "failed"}
    found += (
        hole for hole in _unlinked(trends, commands) if (hole.workload, hole.commit) not in known
    )
    order = {one.commit: at for at, one in enumerate(line)}
    return sorted(dict.fromkeys(found), key=lambda hole: order[hole.commit])


def _of_run(
    run: Indexed, place: Placed, line: Sequence[Commit], commands: Commands
) -> Iterator[tuple[object, list[Hole]]]:
    new = line[place.candidate].commit
    old = None if place.baseline is None else line[place.baseline].commit
    for workload in run.plans:
        lacks = [lack for lack in run.lacks if lack.workload == workload]
        failed = [lack for lack in lacks if lack.kind == "failed"]
        ran = run.finished and all(lack.benchmark for lack in failed)
        for side, commit in (("baseline", old), ("candidate", new)):
            for whole in (True, False):
                own = [x.detail for x in failed if (x.side, x.benchmark is None) == (side, whole)]
                # A benchmark that fails in the baseline alone is no failure of the run.
                if commit and (own or (ran and (whole or side == "candidate"))):
                    hole = partial(Hole, commit=commit, workload=workload, kind="failed")
                    yield (workload, commit, whole), [hole(detail=detail) for detail in own]
        if old and old != new:
            command = commands.comparing(workload, old, new)
            hole = partial(Hole, commit=new, workload=workload, command=command)
            unsettled = [
                hole(kind=lack.kind, detail=lack.detail)
                for lack in lacks
                if lack.kind == "cut" or lack.kind == "open"
            ]
            yield (workload, old, new), unsettled


def _unlinked(trends: Sequence[Trend], commands: Commands) -> Iterator[Hole]:
    for trend in trends:
        for old, new in pairwise(trend.points):
            if new.gap:
                yield Hole(
                    commit=new.commit,
                    workload=trend.workload,
                    kind="unlinked",
                    detail=f"nothing compares it with {old.commit[:10]}",
                    command=commands.comparing(trend.workload, old.commit, new.commit),
                )


def with_removals(
    trends: Sequence[Trend],
    runs: Sequence[Indexed],
    placed: Mapping[str, Placed],
    line: Sequence[Commit],
) -> list[Trend]:
    order, gone = {one.commit: at for at, one in enumerate(line)}, dict[object, int]()
    for one in (one for one in runs if one.run.run_id in placed):
        for lack in (lack for lack in one.lacks if lack.kind == "removed"):
            name, at = (lack.workload, lack.benchmark), placed[one.run.run_id].candidate
            gone[name] = max(gone.get(name, 0), at)
    return [
        replace(trend, removed_by=line[at].commit)
        if (at := gone.get((trend.workload, trend.benchmark), 0)) > order[trend.points[-1].commit]
        else trend
        for trend in trends
    ]
