import math
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.stats import sign
from benchproof.stats.methods import FIRST

fewest_rounds, interval_rank, log_evidence, median_interval = (
    partial(function, stakes=FIRST.stakes)
    for function in (
        sign.fewest_rounds,
        sign.interval_rank,
        sign.log_evidence,
        sign.median_interval,
    )
)


def test_reference_evidence():
    assert math.exp(log_evidence(11, 1)) == pytest.approx(63.8096, abs=1e-4)


@pytest.mark.parametrize(("comparisons", "rounds"), [(1, 10), (2, 11), (1000, 21)])
def test_fewest_rounds(comparisons, rounds):
    assert fewest_rounds(0.01 / comparisons) == rounds


@pytest.mark.parametrize("alpha", [0.2, 0.01])
def test_the_exact_chance_of_ever_missing_the_median_is_below_alpha(alpha):
    alive = {0: 1.0}
    for rounds in range(1, 600):
        rank = interval_rank(rounds, alpha)
        alive = {
            above: (alive.get(above, 0) + alive.get(above - 1, 0)) / 2
            for above in range(rank, rounds - rank + 1)
        }
    assert alpha / 4 < 1 - sum(alive.values()) <= alpha


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=80), st.integers(-10, 10))
def test_the_interval_is_every_median_that_is_not_rejected(values, delta):
    interval = median_interval(sorted(values), 0.01)
    between = delta + 0.5
    above = sum(value > between for value in values)
    below = len(values) - above
    rejected = max(log_evidence(above, below), log_evidence(below, above)) >= math.log(200)
    assert rejected == (interval is not None and not interval[0] < between < interval[1])


def test_long_runs_do_not_overflow():
    assert 44_000 < interval_rank(100_000, 0.01) < 50_000
