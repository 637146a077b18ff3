"""A kind starts its pair once, launches its rounds, and is always stopped."""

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

    def launch(self, launch, folder, subset):
        self.calls.append("launch")
        if self.trouble == "interrupt" and len(self.calls) > 6:
            raise KeyboardInterrupt
        return super().launch(launch, folder, subset)

    def stop(self):
        self.calls.append("stop")


@pytest.mark.parametrize(("trouble", "status"), [(None, 0), ("interrupt", 130), ("start", 3)])
def test_a_pair_can_outlive_its_rounds(trouble, status):
    kind = Lasting(trouble)
    result, _ = simulate({"w": (Cost(), Cost())}, kind=kind)
    first, *rounds, last = kind.calls
    assert (first, last, result.exit_status) == ("start", "stop", status)
    assert set(rounds) == (set() if trouble == "start" else {"launch"})
