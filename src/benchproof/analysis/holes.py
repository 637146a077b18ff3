"""Where a history is blind, and which of its benchmarks are gone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise

from msgspec.structs import replace

from benchproof.analysis.timeline import Commands, Placed
from benchproof.model.history import Commit, Hole, Indexed, Lack, Trend

_COMMITS_WITHOUT = 3
_UNTIL_SETTLED = "--budget 1800 "  # without one, a check would give up where it did before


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
    order = {one.commit: at for at, one in enumerate(line)}
    tested = {
        (workload, at)
        for one in runs
        if (place := placed.get(one.run.run_id)) and place.baseline is not None
        for workload in one.tested
        for at in range(place.baseline, place.candidate)
    }
    found += (
        hole
        for before, hole in _unlinked(trends, commands)
        if (hole.workload, hole.commit) not in known
        if any((hole.workload, at) not in tested for at in range(order[before], order[hole.commit]))
    )
    # Both comparisons with a broken commit show its failure, each with its own paths.
    distinct = {replace(hole, error_output=""): hole for hole in found}
    return sorted(distinct.values(), key=lambda hole: order[hole.commit])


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
                own = [x for x in failed if (x.side, x.benchmark is None) == (side, whole)]
                # A benchmark that fails in the baseline alone is no failure of the run.
                if commit and (own or (ran and (whole or side == "candidate"))):
                    yield (workload, commit, whole), [_failure(commit, lack) for lack in own]
        if old and old != new:
            command = commands.comparing(workload, old, new, flags=_UNTIL_SETTLED)
            hole = partial(Hole, commit=new, workload=workload, command=command)
            unsettled = [
                hole(kind=lack.kind, detail=lack.detail, benchmarks=lack.still_open)
                for lack in lacks
                if lack.kind == "cut" or lack.kind == "open"
            ]
            yield (workload, old, new), unsettled


def _failure(commit: str, lack: Lack) -> Hole:
    return Hole(
        commit=commit,
        workload=lack.workload,
        kind="failed",
        detail=lack.detail,
        benchmarks=(lack.benchmark,) if lack.benchmark else (),
        error_output=lack.error_output,
    )


def _unlinked(trends: Sequence[Trend], commands: Commands) -> Iterator[tuple[str, Hole]]:
    """Yield each gap in the trends as a hole, with the commit of the point before it.

    Where a benchmark is added or removed, no check compares the whole process. That is no hole.
    """
    linked = {
        (trend.workload, old.commit, new.commit)
        for trend in trends
        for old, new in pairwise(trend.points)
        if trend.benchmark and not new.gap
    }
    gaps: dict[tuple[str, str, str], set[str]] = {}
    for trend in trends:
        for old, new in (pair for pair in pairwise(trend.points) if pair[1].gap):
            span = (trend.workload, old.commit, new.commit)
            if trend.benchmark or span not in linked:
                gaps.setdefault(span, set()).add(trend.benchmark or "")
    for (workload, before, commit), names in gaps.items():
        yield (
            before,
            Hole(
                commit=commit,
                workload=workload,
                kind="unlinked",
                detail=f"nothing compares it with {before[:10]}",
                command=commands.comparing(workload, before, commit),
                benchmarks=() if "" in names else tuple(sorted(names)),
            ),
        )


def with_removals(
    trends: Sequence[Trend],
    runs: Sequence[Indexed],
    placed: Mapping[str, Placed],
    line: Sequence[Commit],
) -> list[Trend]:
    order, gone = {one.commit: at for at, one in enumerate(line)}, dict[object, list[int]]()
    for one in (one for one in runs if one.run.run_id in placed):
        for lack in (lack for lack in one.lacks if lack.kind == "removed"):
            name, at = (lack.workload, lack.benchmark), placed[one.run.run_id].candidate
            gone.setdefault(name, []).append(at)
    measured = [(placed[one.run.run_id].candidate, one) for one in runs if one.run.run_id in placed]
    dropped = {name: _dropped(name, measured) for name in {trend.workload for trend in trends}}
    ends = (
        min(
            (
                at
                for at in (*gone.get((t.workload, t.benchmark), ()), dropped[t.workload])
                if at > order[t.points[-1].commit]
            ),
            default=0,
        )
        for t in trends
    )
    return [
        replace(trend, removed_by=line[at].commit) if at else trend
        for trend, at in zip(trends, ends, strict=True)
    ]


def _dropped(workload: str, measured: list[tuple[int, Indexed]]) -> int:
    """Return the place from which a workload is gone, or 0. One partial run proves nothing."""
    last = max((at for at, run in measured if workload in run.plans), default=math.inf)
    later = [(at, run) for at, run in measured if at > last]
    if whole := [at for at, run in later if run.whole]:
        return min(whole)
    places = {at for at, _ in later}
    return min(places) if len(places) >= _COMMITS_WITHOUT else 0
