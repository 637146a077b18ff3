"""Running one workload again under an instrument, and keeping what it captures."""

import gzip
import json
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchproof.config.secrets import Secrets
from benchproof.errors import UnreadableResults
from benchproof.instruments.outline import Syntaxes
from benchproof.instruments.places import Places
from benchproof.measure.dispatcher import Dispatcher
from benchproof.measure.job import Job
from benchproof.measure.kinds.kind import Subset
from benchproof.measure.launcher.messages import Direction, Launch, LaunchGroup
from benchproof.measure.runner import ALONE, TOGETHER, RoundStyle, Runner
from benchproof.model.analysis import Comparison
from benchproof.model.evidence import Capture, Evidence, Explanation
from benchproof.model.journal import Round
from benchproof.model.manifest import SIDES, Side
from benchproof.model.service import UNPROBED
from benchproof.model.stacks import Edits, Profile
from benchproof.model.wire.receipt import Domain
from benchproof.store.files import MIB, read_bounded

_PATIENCE_SECONDS, _CONVERT_SECONDS = 10, 60
_MOST_OUTPUT_BYTES = 2048 * MIB

_Files = Iterable[tuple[str, bytes | Path]]
Wrap = Callable[[Launch, Path], Launch]
"""A function that puts a process under an instrument, which writes to the given folder."""


class Missing(Exception):
    """The instrument cannot be used, and `remedy` is the command that would change that.

    Without a reason, it just does not apply here, and nothing is said.
    """

    def __init__(self, reason: str, remedy: str | None = None) -> None:
        self.reason, self.remedy = reason, remedy


class TooSlow(Missing):
    pass


def require(program: str, remedy: str) -> None:
    if not shutil.which(program):
        raise Missing(f"{program} is not installed", remedy)


def read_output(path: Path) -> bytes:
    """Read what an instrument wrote, which is nothing if it made no file."""
    return read_bounded(path, _MOST_OUTPUT_BYTES, UnreadableResults) if path.is_file() else b""


class Profiler(NamedTuple):
    name: str
    endings: Collection[str]
    """The file endings of the sources that it sees."""
    probed: Callable[["Rerun"], Wrap]
    read: Callable[["Rerun", dict[Side, Path]], dict[Side, Profile]]
    claims: Callable[["Rerun"], bool] | None = None
    """This is None if its switches are variables that mean nothing to any other program."""
    own_clock: bool = False
    """It counts a side's own time, where others give only shares."""
    instruments: Mapping[str, Callable[["Rerun"], None]] = {}
    """The instruments that only this runtime has, by name."""


@dataclass(kw_only=True)
class Rerun:
    job: Job
    dispatcher: Dispatcher
    row: Comparison
    """What is to be explained."""
    time: Comparison | None = None
    """The subject's time, if that was measured."""
    allocates_more: bool = False
    unfiltered: bool = False
    """Its harness runs every benchmark, whatever it is told."""
    rounds: Sequence[Round] = ()
    """The rounds that gave the verdict."""
    latest: Round | None = None
    """The last round under an instrument."""
    edits: Edits
    syntaxes: Syntaxes
    profilers: Sequence[Profiler]
    secrets: Secrets
    run: Path
    shelf: str
    """The folder of the run that takes this subject's captures."""
    scratch: Path
    seconds: float
    """About how long one instrument may take."""
    inlines: bool = True
    """perf can tell inlined functions in reasonable time."""
    asked: bool = False
    """The instrument was named, and so runs even where it is slow."""
    found: Explanation
    evidence: Evidence

    @cached_property
    def took_turns(self) -> bool:
        """Whether the benchmarks are those of our library."""
        return any(
            p.took_turns and "results" not in p.wrote for r in self.rounds for p in r.processes
        )

    @property
    def in_library(self) -> bool:
        """The subject is one benchmark of our library."""
        return self.took_turns and self.row.benchmark is not None

    @cached_property
    def places(self) -> dict[Side, Places]:
        return {
            side: Places(self.root(side), self.edits, self.syntaxes, self.job.conventions)
            for side in SIDES
        }

    @property
    def style(self) -> RoundStyle:
        last = max(self.rounds, key=lambda round: round.own_clock)
        return TOGETHER if self.job.kind.examined_at_once(last) else ALONE

    @property
    def process_seconds(self) -> float:
        return min(round.usage("candidate").own_time_ns for round in self.rounds) / 1e9

    def root(self, side: Side) -> Path:
        return self.job.programs[side].root

    @property
    def shares_root(self) -> bool:
        return len(set(map(self.root, SIDES))) == 1

    def whole_process_only(self) -> None:
        if self.row.benchmark is not None:
            raise Missing("")

    def affordable(self, slowdown: float, what: str) -> None:
        if not self.asked and self.process_seconds * slowdown > self.seconds:
            raise Missing("it would take long", f"benchproof explain --instrument {what}")

    def play(
        self, wrap: Wrap, style: RoundStyle, *, pinned: bool = False, only: Side | None = None
    ) -> dict[Side, Path]:
        """Play a round, and return each side's folder. Unless `pinned`, lockstep shares no CPU."""
        folders = {side: self.scratch / side[0] for side in SIDES}
        for folder in folders.values():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        shutil.rmtree(self.scratch / "own", ignore_errors=True)

        def wrapped(launch: Launch, side: Side, _own: Path) -> Launch:
            probed = wrap(launch, folders[side])
            before = {k: launch.env.get(k) for k, v in probed.env.items() if launch.env.get(k) != v}
            probed = msgspec.structs.replace(
                probed, env=probed.env | {UNPROBED: json.dumps(before)}
            )
            return self.job.kind.examined(probed, folders[side], self.row.key)

        runner = self._runner
        runner.job = replace(self.job, wrap=wrapped)
        cpu = runner.draw_cpu() if pinned and self.job.kind.is_its_process else None
        direction = Direction(patience=_PATIENCE_SECONDS)
        self.latest = runner.play("probe", style, cpu=cpu, only=only, direction=direction).round
        return folders

    def convert(
        self, command: tuple[str, ...], folders: dict[Side, Path], seconds: float = _CONVERT_SECONDS
    ) -> dict[Side, str]:
        """Return what a tool prints in each folder. It runs within the budget, as a round does."""
        outputs = {side: self.scratch / f"converted-{side[0]}" for side in folders}
        launches = []
        for side, folder in folders.items():
            outputs[side].unlink(missing_ok=True)
            env, printed = self.job.programs[side].env, str(outputs[side])
            launches.append(Launch(command=command, cwd=str(folder), env=env, output_file=printed))
        [outcomes] = self.dispatcher.run([LaunchGroup(launches=launches, timeout=seconds)])
        tool = f"`{Path(command[0]).name} {command[1]}`"
        if any(outcome.timed_out for outcome in outcomes):
            raise TooSlow(f"{tool} had not ended after {seconds:g} s")
        if failed := next((outcome for outcome in outcomes if outcome.exit_code), None):
            raise Missing(f"{tool} failed: {failed.error_tail.strip()[-200:]}")
        return {side: read_output(file).decode(errors="replace") for side, file in outputs.items()}

    def reported(self, side: Side) -> int:
        """Count the rows of a suite that the last process wrote."""
        files = self.scratch.glob(f"own/*{side[0]}/suite.jsonl")
        return sum(file.read_bytes().count(b'"bench_end"') for file in files)

    def keep(self, instrument: str, files: _Files, flag: str = "host_profiler") -> None:
        """`flag` is the domain flag that says how the processes ran."""
        names = []
        (self.run / self.shelf).mkdir(parents=True, exist_ok=True)
        for name, content in files:
            names.append(f"{self.shelf}/{name}")
            content = read_output(content) if isinstance(content, Path) else content
            content = self.secrets.content(content)
            packed = gzip.compress(content, 1) if name.endswith(".gz") else content
            (self.run / names[-1]).write_bytes(packed)
        domain = Domain(direct_execution=False, **{flag: True})
        for capture in self.found.captures:
            if capture.instrument == instrument:
                capture.files.extend(names)
                return
        self.found.captures.append(Capture(instrument=instrument, domain=domain, files=names))

    @cached_property
    def _runner(self) -> Runner:
        runner = Runner(self.job, self.dispatcher, 0, self.scratch / "own")
        runner.subset = Subset([self.row.benchmark]) if self.row.benchmark else None
        return runner
