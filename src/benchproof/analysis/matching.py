"""What one side of a workload has and the other lacks."""

from benchproof.analysis.view import Run
from benchproof.model.analysis import NoteRow, Unmatched
from benchproof.model.series import Reading

NOTHING_IN_COMMON = "no_common_benchmark"


def mismatches(
    baseline: Run, candidate: Run, workload: str
) -> tuple[list[Unmatched], list[NoteRow]]:
    before, after = _reported(baseline, workload), _reported(candidate, workload)
    accounts = (run.accounts[workload] for run in (baseline, candidate))
    failed = {failure.benchmark for account in accounts for failure in account.failed_benchmarks}
    before, after = (
        {n: r for n, r in side.items() if r.source not in failed} for side in (before, after)
    )
    old, new = ({r.key: r.benchmark for r in side.values()} for side in (before, after))
    unmatched = [
        Unmatched(workload=workload, benchmark=old[k], change="removed")
        for k in old
        if k not in new
    ]
    unmatched += [
        Unmatched(workload=workload, benchmark=new[k], change="added") for k in new if k not in old
    ]
    common = old.keys() & new.keys()
    unlike = {
        reading.benchmark
        for name, reading in (before | after).items()
        if reading.key in common
        and (name not in before or name not in after or before[name].method != after[name].method)
    }
    notes = {}
    if unlike:
        notes["allocations_not_compared"] = (
            "the sides count allocations differently, so those are not compared: "
            f"{', '.join(sorted(unlike))}"
        )
    if unmatched and not common:
        notes[NOTHING_IN_COMMON] = "the sides have no benchmark in common"
    return unmatched, [
        NoteRow(workload=workload, kind=k, message=text) for k, text in notes.items()
    ]


def _reported(run: Run, workload: str) -> dict[object, Reading]:
    series = run.accounts[workload].series
    return {name: one.latest[run.side] for name, one in series.items() if run.side in one.latest}
