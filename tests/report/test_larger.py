"""The sentence about a larger input."""

import pytest

from benchproof.model.analysis import Comparison
from benchproof.model.tested import LargerInput
from benchproof.report.larger import finding

SIZES = [7, 253, 1009, 4033, 16129, 64513, 258049]
BASELINE = [517459, 122236, 256698, 747003, 2403469, 8792259, 34785930]
RECORDED_JUMP = [615092, 236123, 708752, 2451549, 9362824, 36666240, 426443371]


@pytest.mark.parametrize(
    ("times", "is_a_law"),
    [
        (RECORDED_JUMP, False),
        ([1e5 + 140 * n + n**2 / 170 for n in SIZES], True),
        ([1e5 + 500 * n + n**2 / 250 for n in SIZES], True),
        ([1e5 + 140 * n + n**2 for n in SIZES[:3]], True),
    ],
)
def test_one_steep_step_after_straight_ones_is_no_law_of_growth(times, is_a_law):
    row = Comparison(
        workload="w", benchmark="f", metric="time", verdict="regressed", percent_change=1000
    )
    names = {"function": "f", "case": "c", "test": "t", "value": "`sql`", "program": ""}
    curves = {"powers": (0.96, 1.77), "sizes": SIZES, "times": (BASELINE, times)}
    told = finding(row, LargerInput(size=9, unit="items", stopped=False, **names, **curves))
    assert "11 times slower" in told and ("quadratic" in told) == is_a_law
