import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.stats.methods import FIRST

judge, more_rounds, rounds_to_decide = FIRST.judge, FIRST.more_rounds, FIRST.rounds_to_decide

THRESHOLD, ALPHA = math.log(1.02), 0.0045
changes = st.lists(st.floats(-1, 1), min_size=1, max_size=60)


def test_the_forecast_grows_with_the_noise_until_there_is_none():
    quiet, noisy, hopeless = (
        more_rounds([-size, 0, size] * 4, THRESHOLD, ALPHA) for size in (0.01, 0.03, 0.5)
    )
    assert quiet < 20 < noisy < 200
    assert hopeless is None


def test_a_shift_of_every_round_is_no_tail():
    judgement = judge([0.4] * 30, THRESHOLD, ALPHA)
    assert (judgement.verdict, judgement.tail) == ("regressed", False)


@pytest.mark.parametrize(("comparisons", "rounds"), [(1, 10), (2, 11), (1000, 21)])
def test_reserving_error_for_the_tail_and_a_restart_costs_no_round(comparisons, rounds):
    assert rounds_to_decide(0.01 * 0.9 / comparisons) == rounds


@given(changes)
def test_a_verdict_agrees_with_its_own_figures(values):
    found = judge(values, THRESHOLD, ALPHA)
    if found.interval is None:
        assert found.verdict == "inconclusive"
        assert more_rounds(values, THRESHOLD, ALPHA) not in range(11 - len(values))
    else:
        assert found.interval[0] <= found.median <= found.interval[1]
    if found.verdict == "unchanged":
        assert max(map(abs, (*found.interval, found.mean))) < THRESHOLD


@pytest.mark.parametrize("change", [0, 0.03])
def test_blocks_see_through_a_slow_state_that_one_side_meets_more_often(change):
    draws = random.Random(1)
    before, after = (
        [time * (draws.uniform(1.25, 1.5) if draws.random() < odds else 1) for _ in range(60)]
        for time, odds in ((18, 0.2), (18 * math.exp(change), 0.7))
    )
    assert FIRST.by_turn(before, after, True) > 0.15
    assert FIRST.by_block(before, after, 6, rate=False) == pytest.approx(change)
    rates = ([1 / time for time in side] for side in (before, after))
    assert FIRST.by_block(*rates, 6, rate=True) == pytest.approx(-change)


@given(st.lists(st.tuples(st.floats(1, 1e9), st.floats(1, 1e9)), min_size=1, max_size=70))
def test_blocks_favour_no_side(pairs):
    before, after = zip(*pairs, strict=True)
    there, back = (FIRST.by_block(*sides, 6, False) for sides in ((before, after), (after, before)))
    assert there == pytest.approx(-back, abs=1e-9)
