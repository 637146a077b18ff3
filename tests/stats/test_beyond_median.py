import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.stats.methods import THIRD
from benchproof.stats.paired import Facts

THRESHOLD, ALPHA = math.log(1.02), THIRD.alpha(0.01, 2, restarted=0)


def first_verdict(seed, centre, other, noise, field):
    """Of rounds with a steady median, beside their means or their solo rounds."""
    draws = random.Random(seed)
    changes = [draws.gauss(math.log(centre), 0.003) for _ in range(60)]
    others = [draws.gauss(math.log(other), noise) for _ in range(60)]
    for rounds in range(1, 61):
        found = THIRD.judge(changes[:rounds], THRESHOLD, ALPHA, Facts(**{field: others[:rounds]}))
        if found.verdict != "inconclusive":
            return found
    return found


@pytest.mark.parametrize(
    ("median", "mean", "verdict", "tail"),
    [
        (1, 2.5, "regressed", True),
        (0.9, 1.5, "regressed", True),
        (1, 0.5, "improved", True),
        (1.1, 1.1, "regressed", False),
        (1, 1, "unchanged", False),
    ],
)
def test_slow_calls_count_through_the_mean(median, mean, verdict, tail):
    found = first_verdict(1, median, mean, 0.03, "means")
    assert (found.verdict, found.tail) == (verdict, tail)


@given(st.integers(0, 10_000), st.floats(1.4, 3))
def test_contention_is_never_unchanged(seed, solo):
    found = first_verdict(seed, 1, solo, 0.15, "solo")
    assert found.verdict == "regressed" and found.median > 0.1


@pytest.mark.parametrize(
    ("work", "solo", "noise", "verdict"),
    [
        (1.05, 1.05, 0.1, "regressed"),
        (1, 1, 0.1, "unchanged"),
        (1, 1.1, 0.01, "regressed"),
        (1.05, 0.6, 0.1, "improved"),
    ],
)
def test_work_and_solo_rounds_together(work, solo, noise, verdict):
    assert first_verdict(1, work, solo, noise, "solo").verdict == verdict


@pytest.mark.parametrize("field", ["means", "solo"])
def test_unchanged_code_raises_few_false_alarms(field):
    verdicts = [first_verdict(seed, 1, 1, 0.2, field).verdict for seed in range(200)]
    assert verdicts.count("regressed") + verdicts.count("improved") <= 2
