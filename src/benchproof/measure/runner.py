"""Running one round of a job, with everything that could favour a side equal or drawn afresh."""

from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from benchproof.agent.policy import PADDING
from benchproof.measure.dispatcher import Dispatcher, Failed, Task, failure_of
from benchproof.measure.job import Job
from benchproof.measure.kinds.kind import Subset
from benchproof.measure.launcher.messages import Direction, Ended, Launch, LaunchGroup, Output
from benchproof.model.journal import Failure, Process, Purpose, ResultKind, Round, Step
from benchproof.model.manifest import Side
from benchproof.stats.clocks import Usage

# The environment's size shifts the stack, and with it what shares a cache line or a page.
_MOST_PADDING = 4096


class RoundStyle(NamedTuple):
    """How a design starts the processes of a round."""

    name: str
    at_once: bool
    clock: Literal["own", "wall"]


ALONE = RoundStyle("serial", at_once=False, clock="wall")
TOGETHER = RoundStyle("lockstep", at_once=True, clock="own")


class Slot(NamedTuple):
    cpu: int | None = None
    watch: bool = False
    watch_files: bool = False
    lists_code: bool = False
    staggered: bool = False
    throttled: bool = False
    output: Output | None = None
    hash_seed: int | None = None
    only: Side | None = None
    position: int | None = None
    direction: Direction | None = None
    variables: dict[Side, dict[str, str]] | None = None


@dataclass
class _Drawn:
    number: int
    padding: int
    hash_seed: str = ""
    launches: dict[Side, Launch] = field(default_factory=dict)
    outcomes: dict[Side, Ended] = field(default_factory=dict)


@dataclass(frozen=True)
class Played:
    round: Round
    outcomes: dict[Side, Ended]
    failures: tuple[Failure, ...] = ()

    @property
    def discarded(self) -> Round:
        return replace(self.round, purpose="discarded")

    @property
    def turned_away(self) -> list[str]:
        """Return the keys of the benchmarks that did not fit in a side's process."""
        reports = filter(None, (outcome.report for outcome in self.outcomes.values()))
        return list(dict.fromkeys(key for report in reports for key in report.turned_away))

    @property
    def usages(self) -> list[Usage]:
        return [outcome.usage for outcome in self.outcomes.values()]

    @property
    def exit_codes(self) -> dict[Side, int]:
        """Return the exit codes, which can differ from 0 only where failures are ignored."""
        return {side: outcome.exit_code for side, outcome in self.outcomes.items()}

    @property
    def times_itself(self) -> bool:
        return any(process.wrote for process in self.round.processes)

    @property
    def single_tasks(self) -> bool:
        return all(usage.single_task for usage in self.usages)


class Runner:
    def __init__(
        self, job: Job, dispatcher: Dispatcher, seed: int, scratch: Path, played: int = 0
    ) -> None:
        """`played` rounds were recorded before a resume. Their coins must not be used again."""
        self.job, self.dispatcher, self._scratch = job, dispatcher, scratch
        self.subset: Subset | None = None
        self.samples_memory = False
        """The memory of the whole process tree is sampled in every round."""
        self._number = played
        # A stream for each workload, so that its draws do not depend on which others were selected.
        self._random = Random(f"{seed}/{job.name}/{played}" if played else f"{seed}/{job.name}")

    def folder(self, round: int, side: Side) -> Path:
        """Return a process's folder. Both sides get paths, and so environments, of one length."""
        return self._scratch / f"{round:04}{side[0]}"

    def draw_cpu(self) -> int | None:
        return self._random.choice(self.dispatcher.cpus) if self.dispatcher.cpus else None

    def draw_cpus(self, count: int) -> list[int | None]:
        """Draw a CPU for each of `count` rounds that run at the same time."""
        return (
            [*self._random.sample(self.dispatcher.cores, count)] if count > 1 else [self.draw_cpu()]
        )

    def play(self, purpose: Purpose, style: RoundStyle, **options: Any) -> Played:
        """Play one round, given the fields of a `Slot`. Raises `Failed` if a process fails."""
        [played] = self.play_all(purpose, style, [Slot(**options)])
        if played.failures:
            raise Failed(*played.failures, round=played.round)
        return played

    def play_all(self, purpose: Purpose, style: RoundStyle, slots: list[Slot]) -> list[Played]:
        """Play rounds at the same time, each with its own draws."""
        drawn, job = [self._draw(slot, purpose) for slot in slots], self.job
        sides = len(drawn[0].launches)
        size = sides if style.at_once or slots[0].staggered else 1
        for start in range(0, sides, size):
            groups = [list(one.launches)[start : start + size] for one in drawn]
            self._steps(groups[0], "prepare")
            requests = [
                LaunchGroup(
                    launches=[one.launches[side] for side in group],
                    timeout=job.timeout * (size if style.at_once else 3 if slot.throttled else 1),
                    cpu=slot.cpu,
                    watch=slot.watch or self.samples_memory,
                    lists_code=slot.lists_code,
                    samples_memory=self.samples_memory or purpose == "warmup",
                    cpus=self.dispatcher.allowed_cpus,
                    watch_files=slot.staggered or slot.watch_files,
                    staggered=slot.staggered,
                    throttled=slot.throttled,
                    direction=(slot.direction or Direction()) if job.kind.asks_for_turns else None,
                )
                for slot, one, group in zip(slots, drawn, groups, strict=True)
            ]
            answers = self.dispatcher.run(requests)
            for one, group, answer in zip(drawn, groups, answers, strict=True):
                one.outcomes.update(zip(group, answer, strict=True))
            self._steps(groups[0], "conclude")
            # After a failure the other side still runs, to tell whether it is broken too.
            if any(outcome.timed_out for one in drawn for outcome in one.outcomes.values()):
                break
        return [self._played(purpose, style, *one) for one in zip(slots, drawn, strict=True)]

    def another(self, round: Round) -> Round:
        """Give a number and folders to a further round that this one's processes have played."""
        self._number += 1
        for process in round.processes:
            self.folder(self._number, process.side).mkdir()
        processes = [replace(p, usage=replace(p.usage, wall_ns=1)) for p in round.processes]
        return replace(round, number=self._number, processes=processes)

    def _draw(self, slot: Slot, purpose: Purpose) -> _Drawn:
        job = self.job
        self._number += 1
        order = (
            [slot.only] if slot.only else self._random.sample(list(job.programs), len(job.programs))
        )
        if slot.staggered:
            order = ["candidate", "baseline"]
        drawn = _Drawn(self._number, self._random.randrange(_MOST_PADDING))
        names, env = job.conventions.hash_seeds, job.programs[order[0]].env
        own = str(slot.hash_seed or self._random.randrange(1, 2**32))
        drawn.hash_seed = next(filter(None, map(env.get, names)), own)
        seed = dict.fromkeys(names, drawn.hash_seed)
        for side in order:
            program = job.programs[side]
            (folder := self.folder(drawn.number, side)).mkdir(parents=True)
            outlets = program.lent | {PADDING: "x" * drawn.padding}
            if purpose == "warmup" or self.subset or (slot.direction and slot.direction.selection):
                outlets |= program.for_suites
            launch = Launch(
                command=program.command,
                cwd=str(program.cwd),
                env={**seed, **program.env, **outlets, **(slot.variables or {}).get(side, {})},
                stdin=str(program.stdin) if program.stdin else None,
                output=job.output
                if slot.output is None or job.output == "inherit"
                else slot.output,
            )
            launch = job.kind.launch(launch, folder, self.subset)
            drawn.launches[side] = job.wrap(launch, side, folder) if job.wrap else launch
        return drawn

    def _played(self, purpose: Purpose, style: RoundStyle, slot: Slot, drawn: _Drawn) -> Played:
        job = self.job
        failures = tuple(
            failure_of(job.name, side, "command", job.programs[side].shown, outcome, job.timeout)
            for side, outcome in sorted(drawn.outcomes.items())
            if outcome.timed_out
            or (outcome.exit_code and not (job.ignore_failure or self._excused(drawn, side)))
        )
        processes = [
            Process(
                side=side,
                exit_code=outcome.exit_code,
                usage=outcome.usage
                if self.samples_memory
                else replace(outcome.usage, total_rss_kib=None),
                wrote=self._wrote(drawn.number, side),
                took_turns=outcome.report is not None,
                in_runner=bool(outcome.report and outcome.report.in_runner),
            )
            for side, outcome in drawn.outcomes.items()
        ]
        round = Round(
            workload=job.name,
            number=drawn.number,
            position=slot.position,
            purpose="discarded" if failures else purpose,
            design=style.name,
            clock=style.clock,
            cpu=slot.direction.cpu if slot.direction and slot.cpu is None else slot.cpu,
            hash_seed=drawn.hash_seed,
            padding=drawn.padding,
            processes=processes,
            subset=self.subset is not None,
            own_way=bool(slot.direction and slot.direction.own_loop),
        )
        return Played(round, drawn.outcomes, failures)

    def _wrote(self, round: int, side: Side) -> tuple[ResultKind, ...]:
        files = self.job.kind.raw_files(self.folder(round, side))
        kinds: tuple[ResultKind, ...] = ("suite", "summary")
        return ("results",) if "output" in files else tuple(filter(files.__contains__, kinds))

    def _excused(self, drawn: _Drawn, side: Side) -> bool:
        folder, program = self.folder(drawn.number, side), self.job.programs[side]
        return drawn.outcomes[side].exit_code > 0 and self.job.kind.excuses(folder, program)

    def _steps(self, sides: list[Side], step: Step) -> None:
        for side in sides:
            program = self.job.programs[side]
            if command := program.prepare if step == "prepare" else program.conclude:
                task = Task(self.job.name, side, command, program.cwd, program.env, step)
                self.dispatcher.carry_out(task, timeout=self.job.timeout)
