"""An analysis with what the instruments showed. Its verdicts stay as they are."""

from collections.abc import Iterable

from msgspec.structs import replace

from benchproof.analysis.priority import rank_run
from benchproof.model.analysis import Analysis, NoteRow
from benchproof.model.evidence import Evidence, Explanation
from benchproof.model.manifest import WorkloadEntry
from benchproof.model.rows import written_findings
from benchproof.model.wire.findings import PriorityItem
from benchproof.units import format_place, format_quantity

_EDITED = ", and this change edited it"


def explained(
    analysis: Analysis, evidence: Evidence, workloads: Iterable[WorkloadEntry]
) -> Analysis:
    analysis = replace(
        analysis,
        explanations=evidence.explanations,
        counter_shifts=evidence.counter_shifts,
        energy_shifts=evidence.energy_shifts,
        coz_results=evidence.coz_results,
        memory_regressions=analysis.memory_regressions + evidence.memory_regressions,
        notes=analysis.notes + [NoteRow(kind="explain", message=m) for m in evidence.remarks],
    )
    priority = rank_run(written_findings(analysis), workloads, evidence.coz_results)
    items = [replace(item, cause=_cause(item, evidence.explanations)) for item in priority.items]
    return replace(analysis, priority=replace(priority, items=items))


def _cause(item: PriorityItem, explanations: list[Explanation]) -> str | None:
    for one in explanations:
        if one.workload != item.workload or not _about(item, one):
            continue
        if item.unit == "ns":
            if function := next((f for f in one.functions if f.blamed and f.growth_ns > 0), None):
                size = f"accounts for {format_quantity(function.growth_ns, 'ns')}"
                if function.growth_ns > (item.absolute_change or 0):  # profiled at a slower moment
                    size = "accounts for all of it"
                place = format_place(function.file, function.line, function.function)
                if function.mostly_in:
                    size += f", mostly in {function.mostly_in}"
                if function.edited:
                    size += _EDITED
                if function.hottest_line:
                    size += f" (the hottest edited line is {function.hottest_line})"
                return f"{place} {size}"
        elif item.label != "instructions" and one.holders:
            return one.holders[0].words
        elif item.label != "instructions" and (site := next(iter(one.allocation_sites), None)):
            size = format_quantity(site.candidate_bytes - site.baseline_bytes, "bytes")
            place = format_place(site.file, site.line, site.function)
            return f"{place} allocates {size} more" + (_EDITED if site.edited else "")
    return None


def _about(item: PriorityItem, one: Explanation) -> bool:
    if one.benchmark is None:
        return item.kind in ("wall", "rss") or item.key.startswith("process|")
    return item.label in (
        one.benchmark,
        *(f"{one.benchmark} {m}" for m in ("allocations", "allocated bytes")),
    )
