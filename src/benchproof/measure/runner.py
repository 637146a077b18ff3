"""Running one round of a job, with everything that could favour a side equal or drawn afresh."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple

from msgspec.structs import replace

from benchproof.measure.dispatcher import Dispatcher, Failed, failure_of
from benchproof.measure.job import Harness, Job
from benchproof.measure.launcher.messages import Direction, Launch, Outcome, Output
from benchproof.model.journal import Process, Purpose, ResultKind, Round, Step
from benchproof.model.manifest import Side
from benchproof.model.process import Usage

# The environment's size shifts the stack, and with it what shares a cache line or a page.
_MOST_PADDING = 4096

_VARIABLES = {"suite": "BENCH_JSONL", "summary": "BENCH_SUMMARY_JSONL"}

ResultFiles = Callable[[int, Side], dict[ResultKind, Path]]
"""Where the process of a round and a side may write its own results."""
OutputFiles = Callable[[int, Side], tuple[Path, Path]]
"""The same for another tool's harness: its results, and what it prints."""


class Manner(NamedTuple):
    """How a design starts the processes of a round."""

    name: str
    at_once: bool
    clock: Literal["own", "wall"]


ALONE = Manner("serial", at_once=False, clock="wall")
TOGETHER = Manner("lockstep", at_once=True, clock="own")


@dataclass(frozen=True)
class Played:
    round: Round
    outcomes: dict[Side, Outcome]

    @property
    def usages(self) -> list[Usage]:
        return [outcome.usage for outcome in self.outcomes.values()]

    @property
    def single_tasks(self) -> bool:
        return all(usage.single_task for usage in self.usages)


class Runner:
    def __init__(
        self,
        job: Job,
        dispatcher: Dispatcher,
        seed: int,
        files: ResultFiles,
        outputs: OutputFiles | None = None,
        played: int = 0,
    ) -> None:
        """`played` rounds were recorded before a resume. Their coins must not be used again."""
        self.job, self.dispatcher, self._files, self._outputs = job, dispatcher, files, outputs
        self.wanted: list[str] | None = None
        self.dropped: list[str] = []
        """With `wanted`, what a harness with a filter need and need not run."""
        self._number = played
        # A stream for each workload, so that its draws do not depend on which others were selected.
        self._random = Random(f"{seed}/{job.name}" + f"/{played}" * bool(played))

    def draw_cpu(self) -> int | None:
        return self._random.choice(self.dispatcher.cpus) if self.dispatcher.cpus else None

    def play(
        self,
        purpose: Purpose,
        manner: Manner,
        *,
        cpu: int | None = None,
        watch: bool = False,
        output: Output | None = None,
        hash_seed: int | None = None,
        only: Side | None = None,
        position: int | None = None,
        direction: Direction | None = None,
    ) -> Played:
        job = self.job
        self._number += 1
        # Lent to another tool's harness, our pytest plugin would take its place.
        direction = None if job.harness else direction or Direction()
        order = [only] if only else self._random.sample(list(job.programs), len(job.programs))
        files = {side: {} if job.harness else self._files(self._number, side) for side in order}
        padding = self._random.randrange(_MOST_PADDING)
        drawn = {"PYTHONHASHSEED": str(hash_seed or self._random.randrange(1, 2**32))}
        launches = {}
        for side in order:
            program = job.programs[side]
            outlets = {_VARIABLES[kind]: str(path) for kind, path in files[side].items()}
            launches[side] = Launch(
                command=program.command,
                cwd=str(program.cwd),
                env={**drawn, **program.env, **outlets, "BENCHPROOF_PADDING": "x" * padding},
                stdin=str(program.stdin) if program.stdin else None,
                output=job.output if output is None or job.output == "inherit" else output,
            )
            if job.harness:
                launches[side] = self._directed(job.harness, launches[side], side)
            if job.wrap:
                launches[side] = job.wrap(launches[side], side)

        outcomes: dict[Side, Outcome] = {}
        failures = []
        for group in [order] if manner.at_once else [[side] for side in order]:
            self._steps(group, "prepare")
            timeout = job.timeout * len(group)
            results = self.dispatcher.run(
                [launches[side] for side in group], timeout, cpu, watch, direction
            )
            for side, outcome in zip(group, results, strict=True):
                outcomes[side] = outcome
                if outcome.timed_out or (outcome.exit_code and not job.ignore_failure):
                    command = job.programs[side].command
                    failures.append(
                        failure_of(job.name, side, "command", command, outcome, job.timeout)
                    )
            self._steps(group, "conclude")
            # After a failure the other side still runs, to tell whether it is broken too.
            if any(outcome.timed_out for outcome in results):
                break

        round = Round(
            workload=job.name,
            number=self._number,
            position=position,
            purpose="discarded" if failures else purpose,
            design=manner.name,
            clock=manner.clock,
            cpu=direction.cpu if direction and cpu is None else cpu,
            hash_seed=launches[order[0]].env["PYTHONHASHSEED"],
            padding=padding,
            processes=[
                Process(
                    side=side,
                    exit_code=outcome.exit_code,
                    usage=outcome.usage,
                    wrote=("results",)
                    if job.harness
                    else tuple(kind for kind, path in files[side].items() if path.exists()),
                    took_turns=outcome.report is not None,
                )
                for side, outcome in outcomes.items()
            ],
        )
        if failures:
            raise Failed(*sorted(failures, key=lambda failure: failure.side), round=round)
        return Played(round, outcomes)

    def _directed(self, harness: Harness, launch: Launch, side: Side) -> Launch:
        assert self._outputs
        results, printed = self._outputs(self._number, side)
        command, added = harness.direct(
            launch.command, launch.env, results, self.wanted, self.dropped
        )
        return replace(launch, command=command, env=launch.env | added, output_file=str(printed))

    def _steps(self, sides: list[Side], step: Step) -> None:
        for side in sides:
            program = self.job.programs[side]
            if command := program.prepare if step == "prepare" else program.conclude:
                blame = (self.job.name, side, step)
                self.dispatcher.step(command, program.cwd, program.env, blame, self.job.timeout)
