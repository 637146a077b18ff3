import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.stats.bootstrap import Bootstrap, change_interval
from benchproof.stats.samples import figures, percentile_index
from benchproof.stats.xoshiro import Xoshiro

SAMPLES = [10, 20, 30, 40, 50, 60, 70]
REFERENCE = Bootstrap(seed=99, iterations=200)


def test_reference_mean():
    assert REFERENCE.ends(REFERENCE.means(SAMPLES).tolist()) == (
        25.714285714285715,
        54.285714285714285,
    )


@pytest.mark.parametrize(
    ("percent", "ends"), [(50, (20, 60)), (75, (30, 70)), (95, (40, 70)), (99, (40, 70))]
)
def test_reference_percentiles(percent, ends):
    assert REFERENCE.percentile_interval(SAMPLES, percent) == ends


def test_the_ends_of_a_thousand_replicates():
    assert Bootstrap(0).ends(range(1000)) == (25, 975)


def test_no_interpolation_and_a_total_that_saturates():
    assert figures([10, 20]).median_ns == 20
    assert figures([2**64 - 1, 2**64 - 1]).total_ns == 2**64 - 1


@given(st.lists(st.integers(0, 2**64 - 1), min_size=1, max_size=12))
def test_the_shortcut_through_indices_equals_resampling_the_values(values):
    ordered, plan = sorted(values), Bootstrap(seed=7, iterations=50)
    at = percentile_index(len(values), 50)
    medians = [sorted(ordered[i] for i in indices)[at] for indices in plan.resamples(len(values))]
    assert plan.percentile_interval(ordered, 50) == plan.ends(medians)


@given(st.integers(0, 2**64 - 1), st.lists(st.integers(), max_size=20))
def test_a_shuffle_keeps_the_items_and_follows_its_seed(seed, items):
    assert sorted(Xoshiro(seed).shuffled(items)) == sorted(items)
    assert Xoshiro(seed).shuffled(items) == Xoshiro(seed).shuffled(items)


def test_the_sides_are_resampled_apart_and_zero_divides_nothing():
    low, high = change_interval(SAMPLES, SAMPLES)
    assert low < -20 < 20 < high
    assert change_interval([0] * 4, [0] * 4) == (0, 0)
    assert change_interval([0] * 4, [3] * 4)[0] > 0
