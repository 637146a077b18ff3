"""Regressions that are intended. They keep their verdict, and stop deciding the exit status."""

from collections.abc import Sequence
from difflib import get_close_matches

from msgspec.structs import replace

from benchproof.model.analysis import Analysis, Comparison, NoteRow
from benchproof.model.manifest import name_matches
from benchproof.model.tested import AS_EDITED, IN_COMPANY


def names(row: Comparison, pattern: str) -> bool:
    return any(name_matches(subject, pattern) for subject in _subjects(row))


def _subjects(row: Comparison) -> list[str]:
    """A workload or a benchmark, as `workload: benchmark` too, or one metric as `name: metric`."""
    subjects = [row.workload]
    if row.benchmark is not None:
        subjects += [row.benchmark, f"{row.workload}: {row.benchmark}"]
    if row.tests and row.benchmark:  # a function, without its place
        subjects.append(row.benchmark.partition(" ")[2])
        subjects.append(row.benchmark.removesuffix(IN_COMPANY).removesuffix(AS_EDITED))
    return subjects + [f"{subject}: {row.metric}" for subject in subjects]


def accepting(row: Comparison, patterns: Sequence[str]) -> Comparison:
    intended = row.verdict == "regressed" and any(names(row, pattern) for pattern in patterns)
    return replace(row, accepted=True) if intended else row


def with_acceptance(analysis: Analysis, patterns: Sequence[str], in_part: bool = False) -> Analysis:
    """`in_part` says that some workloads were left out, which a pattern may well name."""
    if not patterns:
        return analysis
    rows = [accepting(row, patterns) for row in analysis.comparisons]
    edits = [
        replace(e, accepted=any(_covers(e.edit, p) for p in patterns)) for e in analysis.unaccounted
    ]
    notes = [
        NoteRow(kind="unknown_accepted", message=_unknown(pattern, rows))
        for pattern in patterns
        if rows and not in_part and not any(names(row, pattern) for row in rows)
        if not any(name_matches(one.benchmark, pattern) for one in analysis.unmatched)
        if not any(_covers(one.edit, pattern) for one in edits)
    ]
    return replace(analysis, comparisons=rows, unaccounted=edits, notes=analysis.notes + notes)


def _unknown(pattern: str, rows: Sequence[Comparison]) -> str:
    known = [name for row in rows if row.verdict == "regressed" for name in _subjects(row)]
    longer = [name for name in known if pattern.lower() in name.lower()]
    near = [*get_close_matches(pattern, known, 1), *sorted(longer, key=len)]
    hint = f". Did you mean {near[0]!r}?" if near else ""
    return f"{pattern!r} is accepted, but names nothing{hint}"


def _covers(edit: str, pattern: str) -> bool:
    """An edit goes by its whole label, by its own name, or by its file's."""
    own = (edit, edit.partition(" ")[2], edit.partition(":")[0])
    return any(name_matches(name, pattern) for name in own)
