"""Failures, in the words that every report uses."""

from typing import NamedTuple

from benchproof.model.analysis import Analysis, FailureRow

_MISSING = ("No such file", "not found", "No module named", "Cannot find", "annot open")
_OWN_CHECKOUT = (
    "Each side runs in its own checkout, with the packages that you have installed. A file that "
    "only the candidate has needs --candidate-files, an ignored one --include, a built one --setup."
)


class FailureText(NamedTuple):
    workload: str
    title: str
    problem: str
    output: str
    advice: str | None


def told_failures(analysis: Analysis) -> list[FailureText]:
    """The same trouble on both sides is told once."""
    groups: dict[object, list[FailureRow]] = {}
    for f in analysis.failures:
        groups.setdefault((f.workload, f.benchmark, f.step, f.command, f.problem), []).append(f)
    return [_told(alike, analysis) for alike in groups.values()]


def _told(alike: list[FailureRow], analysis: Analysis) -> FailureText:
    failure = alike[-1]
    side = "both sides" if len(alike) > 1 else f"the {failure.side}"
    step = "" if failure.step == "command" else f"{failure.step} step "
    where = f" on {side}" if analysis.baseline and analysis.kind != "order" else ""
    name = failure.workload
    if analysis.kind == "race" and analysis.baseline and failure.side == "baseline":
        name = analysis.baseline.label  # a race's workloads are named after their candidates
    problem = f"{step}`{failure.command}` {failure.problem}"
    if failure.benchmark:
        name = failure.benchmark if len(analysis.workloads) == 1 else f"{name}: {failure.benchmark}"
        problem = failure.problem
    lacks_file = any(words in failure.error_output for words in _MISSING)
    advice = _OWN_CHECKOUT if lacks_file and analysis.kind in ("check", "bisect") else None
    return FailureText(
        failure.workload, f"{name} failed{where}", problem, failure.error_output, advice
    )


def wholly_failed(analysis: Analysis) -> set[str]:
    """Return the workloads of which a failure left no figure."""
    failed = {one.workload for one in analysis.failures}
    failed -= {row.workload for row in analysis.comparisons}
    return failed - {row.workload for row in analysis.measurements}
