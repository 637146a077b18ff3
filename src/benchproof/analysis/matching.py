"""What one side of a workload has and the other lacks."""

from collections.abc import Collection
from typing import NamedTuple

from benchproof.analysis.view import Run
from benchproof.model.analysis import NOTHING_IN_COMMON, FailureRow, NoteRow, Unmatched
from benchproof.model.manifest import covers
from benchproof.model.metric import ALLOCATION_METRICS, Reading
from benchproof.model.results import NO_TIME

_MOST_NAMES, _NEXT_TO_NOTHING_NS = 8, 1


class Mismatches(NamedTuple):
    unmatched: list[Unmatched]
    notes: list[NoteRow]
    failures: list[FailureRow]


def mismatches(baseline: Run, candidate: Run, workload: str) -> Mismatches:
    states = [run.workloads[workload] for run in (baseline, candidate)]
    broke, breaks = states[0].broken[baseline.side], states[1].broken[candidate.side]
    failed = {f.benchmark for state in states for f in state.failed_benchmarks}
    failed |= {*broke, *breaks}
    before, after = (_reported(run, workload, failed) for run in (baseline, candidate))
    differing = [
        reading
        for name, reading in before.items()
        if (twin := after.get(name)) is None or twin.method != reading.method
    ]
    differing += [after[name] for name in after.keys() - before.keys()]
    # Most often nothing differs, and then the lists of a large suite need not be made.
    old, new = (
        {r.key: r.benchmark for r in side.values()} if differing else {} for side in (before, after)
    )
    unmatched = [
        Unmatched(workload=workload, benchmark=old[k], change="removed")
        for k in old
        if k not in new
    ]
    unmatched += [
        Unmatched(workload=workload, benchmark=new[k], change="added") for k in new if k not in old
    ]
    common = old.keys() & new.keys()
    unlike = [reading for reading in differing if reading.key in common]
    notes = {}
    if names := {r.benchmark for r in unlike if r.metric in ALLOCATION_METRICS}:
        notes["allocations_not_compared"] = (
            f"the sides count allocations differently, so those are not compared: {listed(names)}"
        )
    if names := {
        f"{r.benchmark} ({r.metric})"
        for r in unlike
        if r.traits and r.metric not in ALLOCATION_METRICS
    }:
        notes["metrics_not_compared"] = (
            "on one side only, or in unlike units or versions, and so not compared: "
            f"{listed(names)}"
        )
    elif names := {r.benchmark for r in unlike if r.metric not in ALLOCATION_METRICS}:
        notes.setdefault("allocations_not_compared", f"measured differently: {listed(names)}")
    times = (s.latest.get(candidate.side) for s in states[1].series.values() if s.metric == "time")
    risen = {
        r.benchmark: f"its time was 0, as if optimised away, and is now {r.value:.3g} ns"
        for r in (times if NO_TIME in broke.values() else ())
        if r and broke.get(r.benchmark) == NO_TIME and r.value > _NEXT_TO_NOTHING_NS
    }
    skipped = states[1].skipped[candidate.side]
    breaks = breaks | {
        old[key]: "it is skipped now, and ran in the baseline"
        for key in (old if skipped else ())
        if key not in new and any(covers(name, old[key]) for name in skipped)
    }
    if broke:
        notes["failed_before"] = f"failed in the baseline, and so not compared: {listed(broke)}"
    if unmatched and not common:
        notes[NOTHING_IN_COMMON] = "the sides have no benchmark in common"
    return Mismatches(
        unmatched,
        [NoteRow(workload=workload, kind=kind, message=text) for kind, text in notes.items()],
        [
            FailureRow(
                workload=workload, benchmark=name, side="candidate", step="command", problem=why
            )
            for name, why in (breaks | risen).items()
            if name in risen or name not in broke
        ],
    )


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(sorted(names)[:_MOST_NAMES]) + more


def _reported(run: Run, workload: str, failed: set[str | None]) -> dict[object, Reading]:
    series, side = run.workloads[workload].series, run.side
    found: dict[object, Reading] = {
        n: s.latest[side] for n, s in series.items() if side in s.latest
    }
    return {name: r for name, r in found.items() if r.source not in failed} if failed else found
