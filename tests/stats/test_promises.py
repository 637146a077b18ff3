"""The promises, for every method: stored runs still verify and resume by the older ones."""

import math
import random
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchproof.stats.methods import METHODS, THIRD
from benchproof.stats.paired import Facts

THRESHOLD = math.log(1.02)
TRACE = Path(__file__).parents[2] / "benchmarks/traces/python-lockstep-loaded.csv"
PAIRS = [line.split(",") for line in TRACE.read_text().split()[1:]]
RECORDED = [math.log(int(b) / int(a)) for a, b in PAIRS]
# Each draws what one side adds to a round, and both sides draw alike.
SHAPES = {
    "recorded": lambda coin: coin.choice(RECORDED) / math.sqrt(2),
    "skewed": lambda coin: coin.expovariate(1 / 0.01),
    "two-humped": lambda coin: coin.gauss(0, 0.003) + 0.05 * (coin.random() < 0.3),
}
MIRROR = {"regressed": "improved", "improved": "regressed"}

# Methods that differ only in these judge a row's rounds alike, so the latest stands for all.
ELSEWHERE = {"name": "", "counts": (), "in_tests": None, "fewest_in_tests": 0, "turns_a_block": ()}
JUDGES = {repr(asdict(one) | ELSEWHERE | {"class": type(one)}): one for one in METHODS.values()}

pytestmark = pytest.mark.parametrize("method", JUDGES.values(), ids=lambda method: method.name)
figures = st.lists(st.floats(-1, 1) | st.sampled_from([0, 0.5, -0.5]), min_size=1, max_size=40)


def alpha_of(method):
    return method.alpha(0.01, 2, restarted=0)


def replay(method, shape, effect, trials=200):
    """The first verdict of each trial, with a look after every round."""
    coin, verdicts = random.Random(1), Counter()
    for _ in range(trials):
        seen, means, verdict = [], [], "inconclusive"
        while len(seen) < 120 and verdict == "inconclusive":
            seen.append(SHAPES[shape](coin) - SHAPES[shape](coin) + effect(coin))
            means.append(seen[-1] + coin.gauss(0, 0.005))
            verdict = method.judge(seen, THRESHOLD, alpha_of(method), Facts(means=means)).verdict
        verdicts[verdict] += 1
    return verdicts


@pytest.mark.parametrize("shape", SHAPES)
def test_noise_alone_raises_no_alarm(method, shape):
    verdicts = replay(method, shape, lambda _: 0)
    assert verdicts["regressed"] + verdicts["improved"] <= 2
    assert verdicts["unchanged"] >= 190


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_change_of_just_the_threshold_is_not_called_unchanged(method, shape, sign):
    assert replay(method, shape, lambda _: sign * THRESHOLD)["unchanged"] <= 2


def test_slow_only_sometimes_is_proved_by_the_tail(method):
    verdicts = replay(method, "recorded", lambda coin: math.log(1.5) * (coin.random() < 0.3))
    assert verdicts["regressed"] >= 180
    judgement = method.judge([0.4, 0.001, -0.001] * 18, THRESHOLD, alpha_of(method))
    assert (judgement.verdict, judgement.tail) == ("regressed", True)


def chance_of(method, verdicts, above, below):
    """Of ever reaching one of the verdicts, if each round is one of two changes by a fair coin."""
    alive = {0: 1.0}
    for rounds in range(1, 100):
        spread = {n: (alive.get(n, 0) + alive.get(n - 1, 0)) / 2 for n in range(rounds + 1)}
        found = {
            n: method.judge([above] * n + [below] * (rounds - n), THRESHOLD, alpha_of(method))
            for n in spread
        }
        alive = {n: chance for n, chance in spread.items() if found[n].verdict not in verdicts}
    return 1 - sum(alive.values())


def test_the_exact_chance_of_ever_calling_a_change_unchanged_is_within_the_promise(method):
    assert 0.0005 < chance_of(method, ["unchanged"], THRESHOLD * 1.01, 0) < 0.01


def test_the_exact_chance_of_a_false_alarm_is_within_a_comparisons_share(method):
    assert 0.0005 < chance_of(method, MIRROR, 0.1, -0.1) < alpha_of(method)


def judged_both_ways(method, changes, means, solo, counted):
    """As a time, and as the rate that is its inverse."""
    return [
        method.judge(
            [sign * change for change in changes],
            THRESHOLD,
            alpha_of(method),
            Facts(
                counted=counted,
                jumps=lambda _: [0.01] * 100,
                means=[sign * mean for mean in means],
                solo=solo and [sign * change for change in solo],
                higher_is_better=sign < 0,
            ),
        )
        for sign in (1, -1)
    ]


@given(figures, figures | st.just([]), figures | st.none(), st.booleans())
@example([-0.1] * 20, [0.5] * 20, None, False)
def test_a_rate_gets_the_mirror_of_its_times_verdict(method, changes, means, solo, counted):
    if method is THIRD:  # as released it has this fault, and its stored runs verify by it
        time, rate = judged_both_ways(method, [-0.1] * 20, [0.5] * 20, None, False)
        assert time.verdict == rate.verdict == "regressed"
        means = []
    time, rate = judged_both_ways(method, changes, means, solo, counted)
    assert rate.verdict == MIRROR.get(time.verdict, time.verdict)


@given(figures, st.booleans())
def test_a_verdict_agrees_with_its_own_figures(method, changes, counted):
    found, _ = judged_both_ways(method, changes, [], None, counted)
    if found.interval:
        assert found.interval[0] <= found.median <= found.interval[1]
    if found.verdict == "unchanged":
        assert max(map(abs, (*found.interval, found.mean))) < THRESHOLD
    if found.verdict == "regressed" and not found.tail:
        assert found.interval[0] > 0 and found.median >= THRESHOLD


def test_a_stall_moves_the_mean_of_a_rate_as_much_as_that_of_a_time(method):
    before, after = [1.0] * 20, [1.0] * 19 + [21.0]
    rates = method.by_mean(before, [1 / time for time in after], rate=True)
    mirrored = math.isclose(rates, -method.by_mean(before, after, rate=False))
    assert mirrored == (method.name >= "signs/v4")
