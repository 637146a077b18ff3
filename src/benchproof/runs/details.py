"""What a run folder adds to its analysis, for the reports that can draw it."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from statistics import median

from benchproof.analysis.run_state import RunState
from benchproof.analysis.view import Run
from benchproof.errors import RunFolderError
from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.details import Details, Values
from benchproof.model.evidence import Explanation
from benchproof.model.manifest import SIDES
from benchproof.model.tested import series_key
from benchproof.report.rows import worst_first
from benchproof.store.files import MIB, read_bounded

_MOST_STACK_BYTES = 64 * MIB
_MOST_CHARTS, _MOST_VALUES = 2000, 500


def details_of(run_state: RunState, folder: Path, analysis: Analysis) -> Details:
    """Gather a report's details from the run's own `analysis`; the caller adds the command."""
    series = [one for state in run_state.workloads.values() for one in state.usable()]
    compared = {
        _series_of(row): (row.workload, row.key, row.metric) for row in analysis.comparisons
    }
    measured = {(row.workload, row.benchmark, row.metric) for row in analysis.measurements}
    return Details(
        values={
            shown: (one.values["baseline"], one.values["candidate"])
            for one in series
            if (shown := compared.get((one.workload, one.key, one.metric)))
        },
        samples={
            name: one.values["candidate"]
            for one in series
            if (name := (one.workload, one.benchmark, one.metric)) in measured
        },
        latencies={
            (one.workload, one.key, one.metric): (
                _typical([old for old, _ in one.percentiles]),
                _typical([new for _, new in one.percentiles]),
            )
            for one in series
            if one.percentiles
        },
        stacks={
            at: stacks
            for at, one in enumerate(analysis.explanations)
            if (stacks := _stacks(folder, one))
        },
    )


def _series_of(row: Comparison) -> tuple[str, str | None, str]:
    """Return the key of the row's series, which for a function is that of its first test."""
    key = row.key
    if key and row.tests:
        key = series_key("" if key == row.tests[0] else key, row.tests[0])
    return row.workload, key, row.metric


def compared_values(baseline: Run, candidate: Run, analysis: Analysis) -> Values:
    """Return the values of a `compare`'s worst rows, thinned evenly to what a chart can show."""
    found: Values = {}
    for row in worst_first(analysis.comparisons)[:_MOST_CHARTS]:
        sides = []
        for run in (baseline, candidate):
            state = run.workloads.get(row.workload) or next(iter(run.workloads.values()))
            series = state.series.get((row.key, row.metric))
            values = series.values[run.side] if series else []
            sides.append(values[:: len(values) // _MOST_VALUES + 1])
        found[row.workload, row.key, row.metric] = (sides[0], sides[1])
    return found


def _typical(rounds: list[Sequence[float]]) -> list[float]:
    return [median(alike) for alike in zip(*rounds, strict=False)]


def _stacks(folder: Path, one: Explanation) -> tuple[bytes, bytes] | None:
    """Read both sides' folded stacks, from the profiler that named the functions."""
    files = {PurePosixPath(name).name: name for capture in one.captures for name in capture.files}
    wanted = [f"{one.profiler}.{side}.folded" for side in SIDES]
    if not all(name in files for name in wanted):
        return None
    paths = [folder / files[name] for name in wanted]
    if stray := [path for path in paths if not path.resolve().is_relative_to(folder.resolve())]:
        raise RunFolderError(f"{stray[0]}: lies outside the run folder")
    old, new = (read_bounded(path, _MOST_STACK_BYTES, RunFolderError) for path in paths)
    return old, new
