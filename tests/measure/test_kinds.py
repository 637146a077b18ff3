"""A kind starts its pair once, plays every round, and is always stopped."""

import pytest
from simulation import Cost, simulate

from benchproof.measure.dispatcher import Failed
from benchproof.measure.kinds.command import PlainCommand
from benchproof.model.journal import Failure


class Lasting(PlainCommand):
    def __init__(self, trouble=None):
        self.calls, self.trouble = [], trouble

    def start(self, workload, programs, dispatcher):
        self.calls.append("start")
        if self.trouble == "start":
            facts = {"command": "", "exit_code": 1, "problem": "never came up", "error_output": ""}
            raise Failed(Failure(workload=workload, side="baseline", step="setup", **facts))

    def play(self, dispatcher, requests):
        self.calls.append("play")
        if self.trouble == "interrupt" and len(self.calls) > 6:
            raise KeyboardInterrupt
        return super().play(dispatcher, requests)

    def stop(self):
        self.calls.append("stop")


@pytest.mark.parametrize(("trouble", "status"), [(None, 0), ("interrupt", 130), ("start", 3)])
def test_a_pair_can_outlive_its_rounds(trouble, status):
    kind = Lasting(trouble)
    result, machine = simulate({"w": (Cost(), Cost())}, kind=kind)
    first, *rounds, last = kind.calls
    assert (first, last, result.exit_status) == ("start", "stop", status)
    assert rounds == ["play"] * (len(machine.batches) + (trouble == "interrupt"))
    assert bool(rounds) == (trouble != "start")
