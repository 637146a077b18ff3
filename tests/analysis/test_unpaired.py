import pytest

from benchproof.analysis.unpaired import Sample, grade
from benchproof.model.metric import Metric, Reading
from benchproof.model.series import Series

STEADY, NOISY = [100, 101, 99, 100], [40, 220, 60, 200]


def values(figures, processes=None):
    return Sample(figures, processes or len(figures), None)


def one(value, samples=(), span=None):
    return Sample(
        [value], 1, Reading("k", "b", "time", value, "summary" if span else "suite", samples, span)
    )


@pytest.mark.parametrize(
    ("unit", "before", "after", "status", "verdict"),
    [
        ("ns", values(STEADY), values([120] * 4), "sample_regression", "regressed"),
        ("ns", values(STEADY), values([110] * 4), "sample_regression", "regressed"),
        ("ns", values(STEADY), values(NOISY), "sample_regression_uncertain", "inconclusive"),
        ("ns", values(STEADY), values([80] * 4), None, "improved"),
        ("ns", values(STEADY), values([105] * 4), None, "unchanged"),
        ("ns", values(NOISY), values(NOISY), None, "inconclusive"),
        (
            "ns",
            values(STEADY[:3]),
            values([200] * 9),
            "sample_regression_candidate",
            "inconclusive",
        ),
        (
            "ns",
            one(100, [99, 100, 101]),
            one(120, [119, 120, 121]),
            "interval_regression",
            "regressed",
        ),
        (
            "ns",
            one(100, [90, 100, 130]),
            one(120, [95, 120, 121]),
            "sample_regression_candidate",
            "inconclusive",
        ),
        (
            "ns",
            one(100, span=(95, 105)),
            one(120, span=(110, 130)),
            "interval_regression",
            "regressed",
        ),
        (
            "ns",
            one(100, span=(95, 115)),
            one(120, span=(110, 130)),
            "summary_regression_candidate",
            "inconclusive",
        ),
        ("ns", values([100]), values([200]), "point_regression_candidate", "inconclusive"),
        ("count", values([0] * 4), values([0] * 4), None, "unchanged"),
        ("count", values([0] * 4), values([3] * 4), "sample_regression", "regressed"),
        (
            "count",
            values([1] * 4),
            values([3] * 4, processes=5),
            "repetition_incomplete",
            "inconclusive",
        ),
    ],
)
def test_evidence_is_graded(unit, before, after, status, verdict):
    graded = grade(
        Series(workload="w", benchmark="b", metric="m", traits=Metric(unit, gates=True)),
        before,
        after,
        10,
        True,
    )
    assert (graded.status, graded.row.verdict) == (status, verdict)
