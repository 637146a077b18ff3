from itertools import count

import pytest

from benchproof.agent import sampling
from benchproof.agent.policy import PADDING
from benchproof.agent.turns import Turns

ROUNDS, CALL_NS = 100, 200_000


@pytest.mark.parametrize("period", [2, 3, 9, 16, 18, 27])
def test_a_slow_call_that_comes_regularly_is_sampled_as_often_as_it_comes(period, monkeypatch):
    def slow_samples(phase, padding):
        monkeypatch.setenv(PADDING, "x" * padding)
        calls = count(phase)
        sampler = sampling.Sampler(lambda *_: CALL_NS + (next(calls) % period == 0), Turns())
        sampler.measure(0, 200 * CALL_NS, repeatable=True)
        return sampler.totals.count(CALL_NS + 1) / len(sampler.totals)

    for phase in range(min(period, 9)):
        share = sum(slow_samples(phase, padding) for padding in range(ROUNDS)) / ROUNDS
        assert share == pytest.approx(1 / period, rel=0.1)
