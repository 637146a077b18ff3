import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.analysis.audit import discrepancies
from benchproof.model.metric import METRICS
from benchproof.model.series import Series


def against(ours, theirs, metric="time", loop_ns=0):
    values = {"baseline": [ours[0]] * 3, "candidate": [ours[1]] * 3}
    series = Series(
        workload="w", benchmark="b", metric=metric, traits=METRICS[metric], values=values
    )
    return discrepancies(series, dict(zip(values, theirs, strict=True)), loop_ns)


@pytest.mark.parametrize(
    ("ours", "theirs", "found"),
    [
        ((100, 100), (100, 130), {("change", "above")}),
        (
            (100, 70),
            (300, 300),
            {("level", "above"), ("change", "above")},
        ),
        ((100, 100), (200, 200), {("level", "above")}),
        ((100, 100), (55, 55), set()),
        ((100, 300), (200, 580), set()),
    ],
)
def test_what_counts_as_a_discrepancy(ours, theirs, found):
    assert against(ours, theirs) == found


def test_a_rate_is_judged_as_a_cost_and_a_count_of_zero_is_a_figure():
    assert ("change", "above") in against((100, 100), (100, 50), "throughput")
    assert not against((0, 0), (0, 0), "allocations")
    assert ("change", "above") in against((0, 0), (0, 5), "allocations")


@given(*[st.floats(1, 1e9)] * 2, st.floats(0, 250), st.floats(0.5, 1.35))
def test_neither_the_harnesss_loop_nor_the_machines_speed_is_one(old, new, loop, speed):
    theirs = [(time + loop) * speed for time in (old, new)]
    assert not against((old, new), theirs, loop_ns=250)


def test_noisy_rounds_allow_a_noisy_audit():
    def found(*candidate):
        values = {"baseline": [100] * 5, "candidate": list(candidate)}
        series = Series(
            workload="w", benchmark="b", metric="time", traits=METRICS["time"], values=values
        )
        return discrepancies(series, {"baseline": 100, "candidate": 135}, 0)

    assert found(99, 100, 100, 101, 102) == {("change", "above")}
    assert found(80, 90, 100, 112, 125) == set()
