"""A harness's benchmarks, built and run by a program of ours so that they can take turns."""

import shutil
from pathlib import Path

import msgspec

from benchproof.measure.command import Command
from benchproof.measure.dispatcher import Dispatcher, Task
from benchproof.measure.kinds.harness import ForeignHarness, Tool
from benchproof.measure.kinds.kind import Subset
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.program import Program, Programs
from benchproof.model.manifest import Side
from benchproof.model.results import Results

RESULTS = "BENCHPROOF_RESULTS"


class _Driven(ForeignHarness):
    asks_for_turns = True
    loop_ns, collector_ns = 1, 0.25

    def for_rounds(self, programs: Programs) -> Programs:
        return programs

    def excuses(self, folder: Path, program: Program) -> bool:
        return False  # our program ends well if only benchmarks have failed


class DrivenSuite(_Driven):
    builds_in_checkout = False
    relinks = True

    def __init__(self, tool: Tool, builds: dict[Side, Command], folder: Path) -> None:
        super().__init__(tool)
        self._builds, self._folder = builds, folder

    def start(self, workload: str, programs: Programs, dispatcher: Dispatcher) -> None:
        tasks = (
            Task(workload, side, self._builds[side], one.cwd, one.env, typed=one.shown)
            for side, one in programs.items()
        )
        dispatcher.carry_out(*tasks)

    def equip_watch(self, workload: str, programs: Programs, dispatcher: Dispatcher) -> None:
        """Build again: with the watch's variables, a build adds what the watching needs."""
        self.start(workload, programs, dispatcher)

    def stop(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


class ReportingDriver(_Driven):
    """The setup has built the harness. Our program runs it, and writes `Results` to `RESULTS`."""

    can_be_traced = False

    def __init__(self, tool: Tool) -> None:
        super().__init__(tool)
        self.runs_any_subset, self.reports_cpu_time = True, False

    def launch(self, launch: Launch, folder: Path, subset: Subset | None) -> Launch:
        env = launch.env | {RESULTS: str(folder / "output")}
        return msgspec.structs.replace(launch, env=env, output_file=str(folder / "printed"))

    def read(self, folder: Path, program: Program) -> Results:
        return msgspec.json.decode((folder / "output").read_bytes(), type=Results)
