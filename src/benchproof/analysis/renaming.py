"""Pairing benchmarks whose names differ between two runs."""

from copy import copy

from msgspec.structs import replace

from benchproof.analysis.view import Run
from benchproof.errors import UsageError


def renamed(baseline: Run, candidate: Run, renames: list[str]) -> Run:
    """Apply the renames to the baseline. Each is `OLD=NEW`, for a whole name or a part of one."""
    for rename in renames:
        series = (s for state in baseline.workloads.values() for s in state.series.values())
        names = {one.benchmark for one in series if one.benchmark}
        # A name may hold `=` itself, so OLD is the longest beginning that occurs.
        splits = [(rename[:at], rename[at + 1 :]) for at, sign in enumerate(rename) if sign == "="]
        fitting = [(old, new) for old, new in splits if old and any(old in name for name in names)]
        if not fitting:
            raise UsageError(
                f"--rename takes OLD=NEW, where OLD is in a baseline's name; not {rename!r}"
            )
        old, new = fitting[-1]
        chosen = {old} if old in names else names
        changes = {name: name.replace(old, new) for name in chosen if old in name}
        if len({changes.get(name, name) for name in names}) < len(names):
            raise UsageError(
                f"--rename {rename} would give two of the baseline's benchmarks one name"
            )
        baseline = _with_names(baseline, candidate, changes)
    return baseline


def _with_names(run: Run, other: Run, changes: dict[str, str]) -> Run:
    keys = {s.benchmark: s.key for state in other.workloads.values() for s in state.series.values()}
    workloads = {}
    for workload, state in run.workloads.items():
        series = {}
        for one in state.series.values():
            if name := changes.get(one.benchmark or ""):
                key = keys.get(name) or name
                latest = {s: replace(r, key=key, benchmark=name) for s, r in one.latest.items()}
                one = replace(one, key=key, benchmark=name, latest=latest)
            series[one.key, one.metric] = one
        broken = {
            s: {changes.get(n, n): why for n, why in b.items()} for s, b in state.broken.items()
        }
        workloads[workload] = moved = copy(state)
        moved.series, moved.broken = series, broken
    return run.with_workloads(workloads)
