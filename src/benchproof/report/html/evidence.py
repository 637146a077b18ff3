"""The sections on what the instruments showed."""

from collections.abc import Container, Iterator
from typing import cast

from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.details import Details
from benchproof.model.evidence import TRACED, Explanation
from benchproof.report.causes import remarks_on, signed
from benchproof.report.html.document import visible
from benchproof.report.html.flame import flame
from benchproof.report.html.parts import (
    Cause,
    Chart,
    Part,
    Section,
    before_and_after,
    percent,
    quantity,
    section,
)
from benchproof.report.pieces import risen
from benchproof.report.table import metric_name, subject
from benchproof.units import format_count, format_place

_MOST_CURVES, _MOST_TABLES = 6, 20
_TWO_TIMES = (
    "A frame of the graph holds all that its function calls. "
    "The table gives each moment to only one function."
)


def evidence_sections(analysis: Analysis, details: Details) -> list[Section]:
    found = analysis.explanations
    profiles = (part for at, one in enumerate(found) for part in _profile(one, details, at))
    return [
        *section("pieces", "What grew", *map(_pieces, risen(analysis)[:_MOST_TABLES])),
        *section("profiles", "Profiles", *profiles),
        *section("zones", "Tracy zones", *map(_zones, found)),
        *section("counters", "Counters", _shifts(analysis), *map(_counters, found)),
        *section(
            "allocations",
            "Allocations",
            _traced(analysis),
            *map(_holders, found),
            *map(_sites, found),
        ),
        *section("energy", "Energy", _energy(analysis)),
        *section("coz", "Coz curves", *_curves(analysis)),
        *section("unavailable", "Instruments not used", _unavailable(analysis)),
    ]


def _pieces(row: Comparison) -> Part:
    rows = [
        (
            one.name,
            one.place,
            before_and_after(one.baseline, one.candidate, row.unit),
            signed(one.candidate - one.baseline, row.unit),
        )
        for one in row.pieces
    ]
    header = (
        "statement" if row.metric == "queries" else "part",
        "where",
        metric_name(row.metric),
        "growth",
    )
    return Part(row.benchmark or row.workload, header=header, rows=rows, right=header[2:])


def _profile(one: Explanation, details: Details, at: int) -> Iterator[Part]:
    rows = [
        (
            format_place(f.file, f.line, f.function),
            before_and_after(f.baseline_ns, f.candidate_ns, "ns"),
            signed(f.growth_ns, "ns"),
            f"± {quantity(f.noise_ns, 'ns')}",
            ", ".join(["blamed", *remarks_on(f)] if f.blamed else remarks_on(f)),
        )
        for f in one.functions
    ]
    rounds = format_count(one.rounds, "round")
    blamed, anchor = [f for f in one.functions if f.blamed], f"cause-{at}"
    chart = flame(*details.stacks[at], blamed, anchor) if at in details.stacks else None
    framed = cast(Container[int], chart.data["causes"] if chart else ())
    causes = [
        Cause(
            f"{anchor}-{number}",
            format_place(f.file, f.line, f.function),
            f"{', '.join([signed(f.growth_ns, 'ns'), *remarks_on(f)])}.",
            f.edited_lines,
            number in framed,
        )
        for number, f in enumerate(blamed)
    ]
    yield Part(
        causes=causes,
        title=subject(one),
        remark=f"{rounds} under the {one.profiler} profiler. {_TWO_TIMES}" if one.profiler else "",
        chart=chart,
        header=("function", "own time", "growth", "noise", "finding"),
        rows=rows,
        right=("own time", "growth", "noise"),
    )


def _zones(one: Explanation) -> Part:
    rows = [
        (
            zone.zone,
            before_and_after(zone.baseline_ns, zone.candidate_ns, "ns"),
            signed(zone.candidate_ns - zone.baseline_ns, "ns"),
            before_and_after(zone.baseline_count, zone.candidate_count, "count"),
        )
        for zone in one.zones
    ]
    header = ("zone", "time", "growth", "entered")
    return Part(subject(one), "From one trace a side.", header=header, rows=rows, right=header[1:])


def _shifts(analysis: Analysis) -> Part:
    rows = [
        (
            shift.workload,
            shift.event,
            before_and_after(shift.baseline_value, shift.candidate_value, "count"),
            percent(shift.percent_change),
        )
        for shift in analysis.counter_shifts
    ]
    header = ("workload", "event", "count", "change")
    remark = "Counters are evidence, and never decide a verdict."
    return Part("Shifts", remark, header=header, rows=rows, right=header[2:])


def _counters(one: Explanation) -> Part:
    rows = [
        (
            c.event,
            before_and_after(c.baseline, c.candidate, "count"),
            percent(100 * (c.candidate / c.baseline - 1) if c.baseline else None),
            c.source
            + (f", multiplexed ({c.running_percent:.0f}%)" if c.running_percent < 99 else ""),
        )
        for c in one.counters
    ]
    header = ("event", "count", "change", "source")
    return Part(subject(one), header=header, rows=rows, right=header[1:3])


def _traced(analysis: Analysis) -> Part:
    rows = [
        (
            m.workload,
            m.label,
            before_and_after(m.baseline_value, m.candidate_value, m.unit),
            percent(m.percent_change),
        )
        for m in analysis.memory_regressions
        if m.key.startswith(TRACED)
    ]
    header = ("workload", "what grew", "size", "change")
    return Part("Totals", header=header, rows=rows, right=header[2:])


def _holders(one: Explanation) -> Part:
    rows = [
        (
            f"{'a cycle through ' * holder.is_cycle}{holder.name} in {holder.file}",
            before_and_after(holder.baseline_bytes, holder.candidate_bytes, "bytes"),
            holder.edit or "",
        )
        for holder in one.holders
    ]
    return Part(subject(one), header=("kept alive by", "size", "edit"), rows=rows, right=("size",))


def _sites(one: Explanation) -> Part:
    rows = [
        (
            format_place(site.file, site.line, site.function) + (", edited" if site.edited else ""),
            before_and_after(round(site.baseline_count), round(site.candidate_count), "count"),
            before_and_after(site.baseline_bytes, site.candidate_bytes, "bytes"),
            signed(site.candidate_bytes - site.baseline_bytes, "bytes"),
        )
        for site in one.allocation_sites
    ]
    header = ("site", "allocations", "size", "growth")
    return Part(subject(one), header=header, rows=rows, right=header[1:])


def _energy(analysis: Analysis) -> Part:
    rows = [
        (
            e.workload,
            e.event,
            before_and_after(e.baseline_joules, e.candidate_joules, "J"),
            percent(e.energy_percent_change),
            before_and_after(e.baseline_watts, e.candidate_watts, "W"),
            percent(e.power_percent_change),
            before_and_after(
                e.baseline_energy_range_percent, e.candidate_energy_range_percent, "%"
            ),
        )
        for e in analysis.energy_shifts
    ]
    header = ("workload", "event", "energy", "change", "power", "change", "range of energy")
    remark = "Of the whole CPU package and all that ran on it, so never a verdict."
    return Part(remark=remark, header=header, rows=rows, right=header[2:])


def _curves(analysis: Analysis) -> Iterator[Part]:
    for workload in dict.fromkeys(result.workload for result in analysis.coz_results):
        results = [result for result in analysis.coz_results if result.workload == workload]
        curves = [
            {
                "name": visible(f"{r.file}:{r.line}"),
                "points": [point for point in r.curve if len(point) == 2],
            }
            for r in results
            if r.curve
        ]
        rows = [
            (
                f"{r.file}:{r.line}",
                r.progress_point,
                f"{r.max_program_speedup:.0%}",
                f"{r.slope:.2f}",
                r.support.status.replace("_", " "),
            )
            for r in results
        ]
        yield Part(
            title=workload,
            chart=Chart("coz", {"curves": curves[:_MOST_CURVES]}) if curves else None,
            header=("line", "progress point", "most gain", "slope", "support"),
            rows=rows,
            right=("most gain", "slope"),
        )


def _unavailable(analysis: Analysis) -> Part:
    rows = [
        (subject(one), gap.instrument, gap.reason, gap.remedy or "")
        for one in analysis.explanations
        for gap in one.unavailable
    ]
    return Part(header=("workload", "instrument", "why not", "try"), rows=rows)
