import pytest

from benchproof.formats import Importance, rank
from benchproof.model.analysis import Analysis
from benchproof.model.wire.findings import (
    MemoryRegression,
    MetricRegression,
    ProcessRegression,
    RunSummary,
)


def timing(old, new, percent, threshold, status, workload="w", label="t"):
    figures = {
        "baseline_ns": old,
        "candidate_ns": new,
        "percent_change": percent,
        "threshold_percent": threshold,
    }
    return MetricRegression(workload=workload, key="k", label=label, status=status, **figures)


def memory(old, new, percent, status="allocation_regression_candidate"):
    figures = {
        "baseline_value": old,
        "candidate_value": new,
        "percent_change": percent,
        "threshold_percent": 10,
    }
    return MemoryRegression(
        workload="w", label="allocated bytes", unit="bytes", status=status, **figures
    )


def ranked(*rows, **workloads):
    kinds = {
        "regressions": ProcessRegression,
        "metric_regressions": MetricRegression,
        "memory_regressions": MemoryRegression,
    }
    lists = {name: [row for row in rows if isinstance(row, kind)] for name, kind in kinds.items()}
    return rank(Analysis(candidate=RunSummary(run_id="r"), **lists), workloads)


@pytest.mark.parametrize(
    ("row", "causal", "score"),
    [
        (timing(100, 120, 20, 10, "sample_regression"), None, 0.396241),
        (timing(100, 120, 20, 10, "sample_regression_uncertain"), None, 0.099060),
        (timing(100, 120, 20, 10, "sample_regression"), 0.4, 0.554737),
        (timing(787_914, 4_098_611, 420, 30, "sample_regression_uncertain"), None, 2.058854),
        (memory(164_541_672, 197_307_424, 19.9), 0.4, 8.502985),
        (timing(1_159_002, 8_604_410, 642.4, 30, "interval_regression"), None, 12.428582),
        (memory(768, 29_566, 3749.74), None, 2.697180),
    ],
)
def test_reference_scores(row, causal, score):
    assert ranked(row, w=Importance(causal=causal)).items[0].score == pytest.approx(score, abs=1e-6)


def test_evidence_for_the_other_statuses():
    rows = (
        timing(1, 2, 9, 0, "regressed", label=" "),
        memory(1, 2, 9, "regressed"),
        memory(1, 2, 9, "allocation_repetition_incomplete"),
    )
    assert {(i.label, i.evidence, i.confidence) for i in ranked(*rows).items} == {
        ("k", "point_regression", 0.2),
        ("allocated bytes", "memory_regression", 0.75),
        ("allocated bytes", "uncertain_regression", 0.25),
    }


def test_components_weights_and_ties():
    process = ProcessRegression(
        workload="c", kind="wall+rss", wall_percent_change=1, rss_percent_change=1
    )
    rows = [timing(1, 2, 50, 10, "sample_regression", workload=name) for name in "baz"]
    shared = Importance(package="core")
    priority = ranked(
        process,
        memory(1, 2, 1),
        *rows,
        a=shared,
        b=shared,
        z=Importance(component="ui", weight=1.5),
    )
    assert [(item.rank, item.workload) for item in priority.items[:3]] == [
        (1, "z"),
        (2, "a"),
        (3, "b"),
    ]
    assert [(c.component, c.affected_workloads, c.issue_count) for c in priority.components] == [
        ("core", 2, 2),
        ("ui", 1, 1),
        ("c", 1, 2),
        ("resource:allocation", 1, 1),
    ]


def test_the_most_extreme_figures_get_a_finite_score():
    row = timing(-1e308, 1e308, 1e308, 5e-324, "sample_regression")
    [item] = rank(Analysis(candidate=RunSummary(run_id="r"), metric_regressions=[row])).items
    assert item.score == pytest.approx(1024 * 1004.07, rel=1e-4)
