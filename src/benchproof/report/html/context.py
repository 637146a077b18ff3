"""The sections around the comparisons: the ranking, and how and where they were measured."""

from collections.abc import Iterator

from benchproof.model.analysis import Analysis, added_or_removed
from benchproof.model.rows import ranked_rows
from benchproof.model.wire.host import Host
from benchproof.report import larger
from benchproof.report.failures import wholly_failed
from benchproof.report.html.parts import Chart, Part, Section, percent, quantity, scaled, section
from benchproof.report.pieces import cause
from benchproof.report.stored import ORDER_WORDS
from benchproof.report.table import change_texts, has_one_suite, metric_name, subject

_FACTS = {
    "hostname": "host",
    "os": "system",
    "kernel": "kernel",
    "arch": "architecture",
    "cpu_model": "CPU",
    "cpu_count": "CPUs",
    "cpu_frequency_policy": "frequency policy",
    "process_cpu_affinity": "CPU affinity",
    "process_memory_affinity": "memory affinity",
}

_EVIDENCE = {
    "sample_regression": "proved",
    "interval_regression": "by the tool's own intervals",
    **dict.fromkeys(("observed_regression", "memory_regression"), "observed"),
}


def finding_sections(analysis: Analysis) -> list[Section]:
    return [
        *section("bisection", "Bisection", _steps(analysis)),
        *section("larger", "Larger inputs", *_larger_inputs(analysis)),
        *section("ranking", "Ranking", *_ranking(analysis)),
    ]


def method_sections(analysis: Analysis) -> list[Section]:
    unmatched = [(subject(row), row.change) for row in added_or_removed(analysis)]
    return [
        *section("order", "Order effects", _order(analysis)),
        *section("skips", "Skips", _skips(analysis)),
        *section(
            "unmatched",
            "Added and removed",
            Part(remark="Only one side has these.", header=("name", "change"), rows=unmatched),
        ),
        *section("workloads", "Workloads", _workloads(analysis)),
        *section("hosts", "Hosts", _hosts(analysis)),
    ]


def _steps(analysis: Analysis) -> Part:
    rows = [
        (
            f"{step.good[:12]}..{step.bad[:12]}",
            step.title,
            str(step.commits),
            percent(step.percent_change, step.low_percent, step.high_percent),
            step.purpose,
            step.verdict,
        )
        for step in (analysis.bisection.steps if analysis.bisection else [])
    ]
    header = ("compared", "last commit", "commits", "change", "purpose", "outcome")
    return Part(header=header, rows=rows, right=header[2:4])


def _larger_inputs(analysis: Analysis) -> Iterator[Part]:
    for row, one in larger.proved(analysis):
        (old, new), unit = scaled(one.times, row.unit)
        sides = {"baseline": old[: len(new)], "candidate": new}
        axes = {"of": one.unit, "unit": unit or row.metric, "cost": metric_name(row.metric)}
        chart = Chart("sizes", {"sizes": one.sizes, "sides": sides, **axes})
        remark = f"Each point is one run with {one.value} at that size. The program shows it again."
        yield Part(row.benchmark or "", remark, chart, program=one.program)


def _finding(workload: str, label: str) -> str:
    return label if label.startswith(workload) else f"{workload}: {label}"


def _component(name: str) -> str:
    return "allocations" if name == "resource:allocation" else name


def _ranking(analysis: Analysis) -> Iterator[Part]:
    alone = has_one_suite(analysis)
    items = [
        (
            f"{subject(row, alone)}, {metric_name(row.metric)}"
            if row
            else _finding(item.workload, item.label),
            "" if alone else _component(item.component),
            change_texts(row)[0] if row else percent(item.percent_change),
            quantity(row.candidate - row.baseline, row.unit)
            if row and row.higher_is_better
            else quantity(item.absolute_change, item.unit),
            f"{item.score:.2f}",
            _EVIDENCE.get(item.evidence, "not proved"),
            cause(row) if row and row.pieces else item.cause or "",
        )
        for item, row in ranked_rows(analysis)
    ]
    header = ("finding", "component", "change", "growth", "score", "evidence", "cause")
    remark = "All that is worse by the threshold, proved or not, by falling score."
    yield Part("Findings", remark, header=header, rows=items, right=header[2:5])
    components = [
        (
            _component(one.component),
            f"{one.score:.2f}",
            str(one.issue_count),
            str(one.affected_workloads),
            _finding(one.strongest_workload, one.strongest_label),
        )
        for one in analysis.priority.components
    ]
    titles = ("component", "score", "findings", "workloads", "led by")
    yield Part("Components", header=titles, rows=components, right=titles[1:4])


def _order(analysis: Analysis) -> Part:
    if not (effects := analysis.order_effects):
        return Part()
    rows = [
        (
            subject(row),
            quantity(row.fixed_mean_ns, "ns"),
            quantity(row.random_mean_ns, "ns"),
            percent(row.mean_percent_change, row.effect_low_percent, row.effect_high_percent),
            "" if row.p_value is None else f"{row.p_value:.2g}",
            ORDER_WORDS.get(row.classification, (row.classification, ""))[0],
        )
        for row in effects.rows
    ]
    confidence = effects.effect_confidence_per_mille / 10
    change = f"change ({confidence:g}%)" if confidence else "change"
    header = ("workload", "fixed order", "random order", change, "p", "verdict")
    remark = " ".join(f"{one[:1].upper()}{one[1:].rstrip('.')}." for one in effects.limits)
    return Part(remark=remark, header=header, rows=rows, right=header[1:5])


def _skips(analysis: Analysis) -> Part:
    rows = [
        (
            skip.workload,
            skip.reason,
            skip.state,
            f"{skip.baseline_execution_count} → {skip.candidate_execution_count}",
            f"{skip.baseline_warmup_count} → {skip.candidate_warmup_count}",
        )
        for skip in analysis.workload_comparison_skips
    ]
    header = ("workload", "reason", "state", "executions", "warm-ups")
    remark = "The two runs measured these too differently to compare them."
    return Part(remark=remark, header=header, rows=rows, right=header[3:])


def _workloads(analysis: Analysis) -> Part:
    failed = wholly_failed(analysis)
    rows = [
        (one.workload, "", "", "it failed", "")
        if one.workload in failed
        else (
            one.workload,
            str(one.rounds),
            one.design or one.acquisition.method.replace("_", " "),
            one.design_reason,
            (one.host and one.host.hostname) or "",
        )
        for one in analysis.workloads
    ]
    return Part(header=("workload", "rounds", "design", "why", "host"), rows=rows, right=["rounds"])


def _hosts(analysis: Analysis) -> Part:
    runs = {"baseline": analysis.baseline, "candidate": analysis.candidate}
    users = [(side, run.host) for side, run in runs.items() if run]
    users += [(one.workload, one.host) for one in analysis.workloads]
    hosts: dict[Host, list[str]] = {}
    for name, host in users:
        if host and host != Host():
            hosts.setdefault(host, []).append(name)
    rows = [
        (", ".join(names), *(str(getattr(host, fact) or "") for fact in _FACTS))
        for host, names in hosts.items()
    ]
    return Part(header=("measured", *_FACTS.values()), rows=rows)
