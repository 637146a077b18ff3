"""`export`: a run's figures, or another tool's, in a format that a third tool takes."""

from pathlib import Path

from benchproof.analysis.unpaired import FEWEST_VALUES
from benchproof.errors import UsageError
from benchproof.importers.exports import EXPORTS, Column
from benchproof.runs.options import Place
from benchproof.runs.result_files import Paths, open_side


def export(run: Paths, to: str, *, format: str | None = None, directory: Place = ".") -> str:
    """The text of the export. What failed is left out."""
    if to.lower() not in EXPORTS:
        raise UsageError(f"cannot export to {to!r}; choose from {', '.join(EXPORTS)}")
    side = open_side(run, Path(directory).resolve(strict=True), format)
    columns = []
    for workload, state in side.workloads.items():
        prefix = f"{workload}: " if len(side.workloads) > 1 else ""
        for series in () if state.failures else state.usable():
            values, reading = series.values[side.side], series.latest.get(side.side)
            withheld = state.doubt and series.metric == "time"
            if values and series.may_gate and not withheld:
                name = workload if series.benchmark is None else prefix + series.benchmark
                # Bounds from two or three values would pass for an interval when read back.
                own = reading.span if reading and len(values) == 1 else None
                span = (min(values), max(values)) if len(values) >= FEWEST_VALUES else own
                traits = series.traits._replace(gates=series.threshold(state.entry.rules)[1])
                columns.append(Column(name, series.metric, traits, values, span))
    if not columns:
        raise UsageError("it holds no figure to export")
    return EXPORTS[to.lower()](columns)
