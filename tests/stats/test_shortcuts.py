import math
import random

import pytest

from benchproof.stats.methods import SECOND
from benchproof.stats.paired import Facts

THRESHOLD, ALPHA = math.log(1.02), SECOND.alpha(0.01, 1000, restarted=False)
QUIET, COUNT = Facts(jumps=lambda _: [0.01] * 100), Facts(counted=True)


def settled_at(changes, facts=QUIET, alpha=ALPHA):
    verdicts = (
        SECOND.judge(changes[:n], THRESHOLD, alpha, facts).verdict
        for n in range(1, len(changes) + 1)
    )
    return next(((v, n) for n, v in enumerate(verdicts, 1) if v != "inconclusive"), None)


@pytest.mark.parametrize(("outliers", "rounds"), [(0, 8), (1, 12), (2, 16)])
def test_unchanged_takes_as_few_rounds_in_a_suite_of_any_size(outliers, rounds):
    assert settled_at([0.03] * outliers + [0.001, -0.001] * 20) == ("unchanged", rounds)


@pytest.mark.parametrize(
    ("changes", "facts", "expected"),
    [
        ([0.0] * 9, COUNT, ("unchanged", 3)),
        ([0.0, 0.01] * 9, COUNT, ("unchanged", 8)),
        ([0.03] * 9, COUNT, ("regressed", 5)),
        ([0.7, 0.72] * 9, QUIET, ("regressed", 5)),
        ([-0.1, -0.11] * 9, QUIET, ("improved", 5)),
        ([0.1, 0.11] * 7, Facts(), None),  # the run has shown too little of its luck
        ([0.7] * 14, Facts(jumps=lambda _: [0.01] * 90 + [0.7] * 10), None),  # luck is that large
        ([0.7, 0.3] * 7, QUIET, None),
    ],
)
def test_counts_and_large_changes(changes, facts, expected):
    assert settled_at(changes, facts) == expected


def test_a_later_round_on_the_other_side_withdraws_a_large_change():
    assert SECOND.judge([0.7] * 5 + [-0.7], THRESHOLD, ALPHA, QUIET).verdict == "inconclusive"


def test_a_program_with_two_speeds_keeps_the_promise_although_the_run_cannot_see_it():
    coin, alpha = random.Random(1), SECOND.alpha(0.01, 2, restarted=False)
    trials = [
        [0.7 * (coin.getrandbits(1) - coin.getrandbits(1)) for _ in range(7)] for _ in range(6000)
    ]
    alarms = sum(settled_at(changes, QUIET, alpha) is not None for changes in trials)
    assert 0 < alarms < 6000 * 0.005
