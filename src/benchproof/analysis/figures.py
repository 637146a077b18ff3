"""What of a run goes into the history."""

from collections.abc import Iterator

from benchproof.analysis.unpaired import LEAST_THRESHOLD
from benchproof.model.analysis import Analysis
from benchproof.model.history import Figure


def figures(analysis: Analysis, run_id: str) -> Iterator[Figure]:
    for row in analysis.comparisons if analysis.kind == "check" else ():
        settled = row.low_percent is not None or row.verdict != "inconclusive"
        if row.gates and settled and min(row.baseline, row.candidate) >= 0:
            name = (row.workload, row.benchmark, row.key, row.metric, row.unit)
            traits = (row.higher_is_better, row.threshold_percent)
            # The median, from which the candidate's figure follows, hides a tail that has moved.
            moved = 1 + (row.mean_percent_change or 0) / 100
            value = row.baseline * moved if row.tail and row.baseline else row.candidate
            ends = (row.low_percent, row.high_percent)
            yield Figure(run_id, *name, *traits, value, row.baseline, *ends, row.verdict)
    # A harness runs until it has enough samples, so its own duration says nothing.
    suites = {one.workload for one in analysis.measurements if one.benchmark}
    for one in analysis.measurements:
        whole_suite = one.benchmark is None and one.workload in suites and one.metric == "time"
        if one.metric != "cpu_time" and not whole_suite and one.median >= 0:
            name = (one.workload, one.benchmark, one.benchmark, one.metric, one.unit)
            yield Figure(run_id, *name, bool(one.higher_is_better), LEAST_THRESHOLD, one.median)
