import math

import pytest

from benchproof.agent.climbing import Climber
from benchproof.agent.scripts import ANSWER, Line, Script

LINES = [Line("words", "['a', 'b']", True), Line(ANSWER, "unique(words)")]


class Simulated(Climber):
    """Runs with given numbers take longer, as some under jest did on a busy machine."""

    def __init__(self, cost, pauses=()):
        super().__init__({"tests": ["it"], "larger": {"wanted": {}}})
        self.cost, self.pauses, self.runs = cost, dict(pauses), 0

    def copy_for(self, script):
        return self

    def queue_seconds(self):
        return 0

    def request(self, one, n):
        return {"n": n}

    def ask(self, request, cap):
        self.runs += not request["weighs"]
        time = self.cost(request["n"]) + self.pauses.get(self.runs, 0)
        return {"time": time, "edited": time, "functions": {0: time}}, "returns"

    def curves(self, end=math.inf):
        found = self.observations([Script("it", LINES, [], {}, "unique", False)], end)
        return [[run["time"] for run in one["runs"]] for one in found]


@pytest.mark.parametrize("pause_at", [2, 3])
@pytest.mark.parametrize("pause", [4e6, 30e6])
@pytest.mark.parametrize("start", [0, 2e6], ids=["warm", "cold"])
@pytest.mark.parametrize("cost", [lambda n: 9e4 + 300 * n, lambda n: 9e4 + 5 * n * n])
def test_one_pause_does_not_end_a_climb(cost, start, pause, pause_at):
    paused, steady = Simulated(cost, {1: start, pause_at: pause}), Simulated(cost, {1: start})
    assert paused.curves() == steady.curves()


def test_a_steady_climb_runs_each_size_once():
    climber = Simulated(lambda n: 9e4 + 300 * n)
    assert sum(map(len, climber.curves())) == climber.runs > 3


def test_time_that_is_left_goes_to_larger_sizes():
    """As recorded for copying an array in each step, which shows from some thousand items on."""
    [times, *_] = Simulated(lambda n: 3000 * n + n * n).curves()
    assert times[-1] > 6 * times[-2]


def test_a_busy_machine_does_not_shorten_a_search(monkeypatch):
    def tries(wait):
        climber = Simulated(lambda n: 9e4 + 300 * n)
        climber.queue_seconds = lambda: climber.runs * wait
        monkeypatch.setattr(
            "benchproof.agent.climbing.monotonic", lambda: climber.runs * (1 + wait)
        )
        return len(climber.curves(end=20))

    assert tries(wait=3) == tries(wait=0) > 2
