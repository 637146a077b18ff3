"""A check passes only once five thresholds are ruled out."""

import math
import random

import pytest
from simulation import Cost, row, simulate

from benchproof.report.table import verdict_word
from benchproof.stats.methods import CURRENT
from benchproof.stats.paired import Facts


def noisy(spread):
    draws = random.Random(1)
    return lambda _together: Cost(cpu_ms=400 * math.exp(draws.gauss(0, spread)))


def test_it_goes_on_past_its_patience_until_it_has_a_bound(clock):
    cost = noisy(0.3)
    result, _ = simulate({"w": (cost, cost)}, clock=clock, design="serial")
    time = row(result)
    assert (result.exit_status, time.verdict, time.wide_open) == (0, "inconclusive", False)
    assert clock.now > 35 and 2 < time.at_most_percent < 10
    assert verdict_word(time).startswith("no more than ")


@pytest.mark.parametrize(("settings", "status"), [({}, 3), ({"budget": 20}, 3), ({"rounds": 9}, 0)])
def test_without_a_bound_it_passes_only_if_the_rounds_were_fixed(clock, settings, status):
    cost = noisy(1.2)
    result, _ = simulate({"w": (cost, cost)}, clock=clock, design="serial", **settings)
    assert (result.exit_status, row(result).wide_open) == (status, True)
    assert verdict_word(row(result)) == "inconclusive" and clock.now < 300


@pytest.mark.parametrize(("solo", "verdict"), [(0.15, "inconclusive"), (0.05, "unchanged")])
def test_contention_must_be_within_the_bound_too(solo, verdict):
    facts, threshold = Facts(solo=[-solo, solo] * 10), math.log(1.02)
    assert CURRENT.judge([0.0] * 20, threshold, 0.01, facts).verdict == verdict
    assert CURRENT.at_most([0.0] * 20, threshold, facts) == (solo, verdict == "unchanged")
