"""What a bisection found, in sentences."""

from collections.abc import Iterator

from benchproof.model.bisection import Bisection, Stretch
from benchproof.report.table import interval_text, metric_name
from benchproof.units import format_count, format_percent

_LEADS = {
    "spread": "The slowdown is spread over several commits.",
    "skipped": "No one commit can be named, since those next to it could not be measured.",
    "no_regression": "The ends show no regression to follow, or only accepted ones.",
    "unsettled": "The search ended without a proved culprit.",
}


def sentences(found: Bisection) -> Iterator[str]:
    if found.metric:
        name = ": ".join(w for w in (found.workload, found.benchmark) if w and w != found.metric)
        steps = format_count(len(found.steps), "comparison")
        yield f"Followed {metric_name(found.metric)} of {name} through {steps}."
    if found.outcome in _LEADS:
        yield _LEADS[found.outcome]
    for at, one in enumerate(found.culprits):
        title = "Also" if at else "First bad commit"
        yield f"{title}: {one.bad[:12]} {one.title} ({_size(one)} against its parent)"
    for one in found.ranges:
        commits = format_count(one.commits, "commit")
        yield f"{one.good[:12]}..{one.bad[:12]}: {_size(one)} over {commits}"
    if found.skipped:
        commits = ", ".join(commit[:12] for commit in found.skipped)
        yield f"Skipped, since they do not build or run: {commits}"


def _size(one: Stretch) -> str:
    if one.percent_change is None:
        return "a rise from zero"
    interval = interval_text(one.low_percent, one.high_percent)
    return f"{format_percent(one.percent_change)}%{interval}"
