"""What the instruments showed, in a few lines."""

from collections.abc import Iterator

from rich.text import Text

from benchproof.model.analysis import Analysis
from benchproof.model.evidence import (
    INTERRUPTED,
    OUT_OF_TIME,
    REPEATED_CURVE,
    TRACED,
    Explanation,
    FunctionChange,
)
from benchproof.report import larger
from benchproof.report.pieces import named, risen
from benchproof.report.table import metric_name
from benchproof.report.text import plain
from benchproof.units import format_count, format_percent, format_place, format_quantity

_LONGEST_PROGRAM = 1500
_MOST = 3
_CLEAR = 3  # standard errors


def causes(analysis: Analysis, verbose: bool) -> list[list[Text]]:
    sections, told = [], set[str]()
    for row in risen(analysis)[: None if verbose else _MOST]:
        heading = f"What grew in the {metric_name(row.metric)} of {row.benchmark or row.workload}:"
        lines = [
            f"  {signed(piece.candidate - piece.baseline, row.unit)}  {named(piece)}"
            for piece in row.pieces[: None if verbose else _MOST]
        ]
        sections.append([plain(heading, "bold"), *map(plain, lines)])
    to_fix = [one for one in larger.proved(analysis) if verbose or not one[0].accepted]
    for row, grown in to_fix[: None if verbose else 1]:
        is_short = verbose or len(grown.program) <= _LONGEST_PROGRAM
        lines = grown.program.splitlines() if is_short else ["It is long; --verbose prints it."]
        title = plain(f"This program shows the slowdown of {row.benchmark}:", "bold")
        sections.append([title, *(plain(line.rstrip()) for line in lines)])  # to be pasted
    for one in analysis.explanations:
        most = None if verbose else _MOST
        kept = (holder.words for holder in one.holders[:most])
        lines = [*_functions(one, verbose), *kept, *_sites(one, most), *_zones(one, most)]
        if one.workload not in told:
            lines += _shifts(analysis, one, most)
        told.add(one.workload)
        title = plain(f"Why {one.benchmark or one.workload} changed:", "bold")
        looked = one.profiler or one.captures or one.zones
        nothing = "the instruments found nothing" if looked else "no instrument could look at it"
        if stopped := _cut_short(one):
            nothing = f"{stopped} before anything was found"
        body = [plain(f"  {line}") for line in lines or [nothing]]
        sections.append([title, *body, *_unavailable(one)])
    return sections


def signed(value: float, unit: str) -> str:
    return f"{'-' if value < 0 else '+'}{format_quantity(abs(value), unit)}"


def remarks_on(function: FunctionChange) -> list[str]:
    remarks = ["edited"] if function.edited else []
    if function.hottest_line:
        remarks.append(f"line {function.hottest_line} is the hottest edit")
    if function.mostly_in:
        remarks.append(f"mostly in {function.mostly_in}")
    if not function.blamed:
        clear = abs(function.growth_ns) > _CLEAR * function.noise_ns
        way = "faster" if function.growth_ns < 0 else "slower"
        remarks.append(f"looks {way}, not proved" if clear else "within the noise")
    return remarks


def _functions(one: Explanation, verbose: bool) -> Iterator[str]:
    blamed = [function for function in one.functions if function.blamed]
    for f in one.functions if verbose else blamed[:_MOST]:
        remarks = remarks_on(f)
        times = " -> ".join(format_quantity(time, "ns") for time in (f.baseline_ns, f.candidate_ns))
        size = f"{signed(f.growth_ns, 'ns')} (+-{format_quantity(f.noise_ns, 'ns')})"
        yield f"{size}  {format_place(f.file, f.line, f.function)}  {', '.join([times, *remarks])}"
    if one.profiler and not blamed:
        rounds, cut_short = format_count(one.rounds, "round"), _cut_short(one, "profile")
        if cut_short:
            yield f"{cut_short} after {rounds}, too few for a proof"
        else:
            yield f"no function stands out from the noise in {rounds}"
        for f in () if verbose else one.functions[:1]:
            if f.growth_ns > 0 and (cut_short or (f.edited and f.growth_ns > f.noise_ns)):
                edited = ", and this change edited it" if f.edited else ""
                yield f"so far, {format_place(f.file, f.line, f.function)} has grown most{edited}"


def _cut_short(one: Explanation, instrument: str = "") -> str | None:
    """Return what stopped the instrument before its end, if anything did."""
    reasons = (gap.reason for gap in one.unavailable if instrument in gap.instrument)
    return next((reason for reason in reasons if reason in (OUT_OF_TIME, INTERRUPTED)), None)


def _sites(one: Explanation, most: int | None) -> Iterator[str]:
    for site in one.allocation_sites[:most]:
        count = signed(round(site.candidate_count - site.baseline_count), "count")
        size = signed(site.candidate_bytes - site.baseline_bytes, "bytes")
        place = format_place(site.file, site.line, site.function)
        more = f"{count} allocations, " if site.candidate_count > site.baseline_count else ""
        yield f"{more}{size}  {place}" + ("  edited" if site.edited else "")


def _zones(one: Explanation, most: int | None) -> Iterator[str]:
    for zone in one.zones[:most]:
        if zone.candidate_ns > zone.baseline_ns:
            size = signed(zone.candidate_ns - zone.baseline_ns, "ns")
            runs = f"{zone.baseline_count} -> {zone.candidate_count} times"
            yield f"{size}  zone {zone.zone}  {runs}, in one trace a side"


def _shifts(analysis: Analysis, one: Explanation, most: int | None) -> Iterator[str]:
    name = one.workload
    estimated = {counter.event for counter in one.counters if counter.running_percent < 99}
    shifts = [
        f"{s.event} {format_percent(s.percent_change)}%"
        + (" (multiplexed)" if s.event in estimated else "")
        for s in analysis.counter_shifts
        if s.workload == name
    ]
    shifts += [
        f"{m.label} {format_percent(m.percent_change)}%"
        for m in analysis.memory_regressions
        if m.workload == name and m.key.startswith(TRACED)
    ]
    if shifts:
        yield ", ".join(shifts)
    for e in (shift for shift in analysis.energy_shifts if shift.workload == name):
        yield (
            f"energy {e.baseline_joules:.3g} J -> {e.candidate_joules:.3g} J, "
            f"{e.baseline_watts or 0:.3g} W -> {e.candidate_watts or 0:.3g} W, "
            "of the whole CPU package and all that ran on it"
        )
    results = [result for result in analysis.coz_results if result.workload == name]
    repeated = [result for result in results if result.support.status == REPEATED_CURVE]
    for r in repeated[:most]:
        yield f"Coz: speeding up {r.file}:{r.line} would gain up to {r.max_program_speedup:.0%}"
    if results and not repeated:
        yield "Coz: no curve was repeated, so none counts in the ranking"


def _unavailable(one: Explanation) -> Iterator[Text]:
    for gap in one.unavailable:
        remedy = f"; try: {gap.remedy}" if gap.remedy else ""
        yield plain(f"  not used ({gap.instrument}): {gap.reason}{remedy}", "dim")
