"""Reading `analysis.json`: tolerantly from any producer, or exactly to verify our own."""

import math
import os
from pathlib import Path

import msgspec

from benchproof.errors import AnalysisMismatch, RunFolderError
from benchproof.model.analysis import SCHEMA, Analysis, NoteRow
from benchproof.model.lines import json_object, required_object
from benchproof.model.wire.tolerant import read_record
from benchproof.store import layout
from benchproof.store.files import MIB, read_bounded

MOST_ANALYSIS_BYTES = 64 * MIB
# Sentences and forecasts, which a later release may put differently. Their digest still guards
# them.
_ADVICE = frozenset({"reason", "message", "limits", "more_rounds", "cause"})
# Logarithms differ in their last bit from one C library to the next.
_TOLERANCE = 1e-9


def read_analysis(path: str | os.PathLike[str]) -> Analysis | None:
    """Read the file, or the one in this folder. Return None if it is absent or no analysis."""
    file = Path(path, layout.ANALYSIS) if Path(path).is_dir() else Path(path)
    record = json_object(_content(file)) if file.is_file() else None
    if record is None or record.get("schema") != SCHEMA:
        return None
    return read_record(Analysis, record)


def required_analysis(path: Path) -> Analysis:
    """Read an analysis for a report, saying why if it cannot be read or rows are left out."""
    record = required_object(_content(path), RunFolderError, f"{path} is no analysis: ")
    analysis = read_record(Analysis, record) if record.get("schema") == SCHEMA else None
    if analysis is None:
        raise RunFolderError(
            f"{path} is no analysis, which has the schema {SCHEMA} and a candidate.run_id. For "
            "other tools' result files, use `benchproof compare`"
        )
    for name in ("comparisons", "regressions", "metric_regressions", "memory_regressions"):
        rows = record.get(name)
        if isinstance(rows, list) and (lost := len(rows) - len(getattr(analysis, name))):
            message = f"left out, for a missing or mistyped field: {lost} of `{name}`"
            analysis.notes.append(NoteRow(kind="rows_dropped", message=message))
    return analysis


def check_analysis(folder: Path, recomputed: Analysis) -> None:
    path = folder / layout.ANALYSIS
    stored = required_object(_content(path), AnalysisMismatch, f"{path}: ")
    if difference := _difference(stored, msgspec.to_builtins(recomputed), "$"):
        raise AnalysisMismatch(f"{path}: {difference}")


def _content(path: Path) -> bytes:
    return read_bounded(path, MOST_ANALYSIS_BYTES, RunFolderError)


def _difference(stored: object, actual: object, place: str) -> str | None:
    """Fields that a later release has added are not asked of an older file."""
    if isinstance(stored, dict) and isinstance(actual, dict):
        parts = [
            (v, actual[k], f"{place}.{k}")
            for k, v in stored.items()
            if k in actual and k not in _ADVICE
        ]
    elif isinstance(stored, list) and isinstance(actual, list | tuple):
        if len(stored) != len(actual):
            return f"{place} has {len(stored)} entries, but the raw files give {len(actual)}"
        parts = [(v, actual[i], f"{place}[{i}]") for i, v in enumerate(stored)]
    else:
        same = stored == actual
        if isinstance(stored, float) and isinstance(actual, float):
            same = math.isclose(stored, actual, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
        return None if same else f"{place} is {stored!r:.60}, but the raw files give {actual!r:.60}"
    return next(filter(None, (_difference(*part) for part in parts)), None)
