"""The exit status that an analysis earns."""

from benchproof.model.analysis import Analysis

PASSED, REGRESSED, BAD_INPUT, NO_VERDICT, INTERRUPTED = 0, 1, 2, 3, 130


def exit_status(analysis: Analysis, strict: bool) -> int:
    verdicts = {row.verdict for row in analysis.comparisons if row.gates}
    if analysis.stopped == "interrupted":
        return INTERRUPTED
    if "regressed" in verdicts and analysis.kind != "race":
        return REGRESSED
    unmeasured = any(not workload.rounds for workload in analysis.workloads)
    if analysis.failures or unmeasured or not verdicts or (strict and "inconclusive" in verdicts):
        return NO_VERDICT
    return PASSED
