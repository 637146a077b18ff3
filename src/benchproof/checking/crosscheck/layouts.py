"""A finding in machine code must be more than the luck of where the linker has put that code.

An edit moves whatever follows it, and that alone can change a hot loop's speed by a third. So such
a finding is withdrawn if the code that ran is the same, and else measured again in fresh layouts.
"""

import math
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random

from msgspec import structs

from benchproof.agent.policy import FRESH_LAYOUT
from benchproof.analysis.acceptance import accepting
from benchproof.analysis.workload_state import WorkloadState
from benchproof.measure.designs.design import Pairing
from benchproof.measure.dispatcher import Failed
from benchproof.measure.kinds.kind import Subset
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.runner import ALONE, Runner
from benchproof.model.analysis import Comparison, fails
from benchproof.model.journal import WHOLE, Note, Relayout
from benchproof.model.manifest import SIDES, Side
from benchproof.model.metric import is_speed
from benchproof.model.progress import Progress
from benchproof.runs.session import Session
from benchproof.runtimes import table
from benchproof.runtimes.runtime import Built
from benchproof.stats.paired import Method

_TRACING_COSTS, _MOST_TRACING_SECONDS = 40, 90
_MOST_SECONDS_TO_BUILD_ONCE, _MOST_SECONDS_A_ROUND = 60, 10
_ONE_LAYOUT = (
    "the finding is from one build of each side. The code's address alone can change its speed, "
    "and that could not be ruled out; `--metric instructions` does not feel it"
)


class Layouts:
    def __init__(self, session: Session, state: WorkloadState, pairing: Pairing) -> None:
        self._session, self._state, self._pairing = session, state, pairing
        self._job = pairing.suite.runner.job
        self._draws = Random(f"{session.manifest.seed}/{self._job.name}/{state.rounds}")
        self._asked: set[str] = set()
        self._links: dict[Side, Path] = {}
        self._gave_up = False

    def question(self, rows: list[Comparison]) -> bool:
        """Find the rows that a lucky layout may explain. Return whether any is judged again."""
        state, job = self._state, self._job
        found = {
            state.series[r.key, r.metric].origin: r for r in rows if may_be_luck(r, state.method)
        }
        suspects = {name: found[name] for name in sorted(found.keys() - state.relaid - self._asked)}
        self._asked.update(suspects)
        if not (suspects and job.origins and (job.kind.relinks or self._machine_code())):
            return False
        unsure = [
            name for name, row in suspects.items() if job.kind.relinks or self._is_unsure(name, row)
        ]
        # Starting again is dear, and cannot undo a regression that is too large for luck.
        sure = (accepting(r, self._session.manifest.accepted) for r in rows)
        decided = any(fails(row) and not may_be_luck(row, state.method) for row in sure)
        builds = self._session.settings.strict or not decided
        if unsure and (job.kind.relinks or state.relaid or (builds and self._can_be_relaid())):
            self._session.record(Relayout(workload=job.name, benchmarks=unsure))
        elif unsure and not self._gave_up:
            self._gave_up = True
            self._session.record(Note(workload=job.name, kind="one_layout", message=_ONE_LAYOUT))
        return True

    def draw(self) -> None:
        """Arrange a fresh layout for the next round, where a benchmark needs one."""
        relaid = self._state.relaid
        if self._job.kind.relinks:
            for member in self._pairing.suite.members.values():
                member.advice.facts[FRESH_LAYOUT] = int(member.name in relaid)
        elif relaid:
            self._pairing.jobs = 1  # rounds at the same time would share one
            self._lay_out(math.inf)

    def _builds(self) -> list[Built]:
        """Return the built files that the warm-up opened and that differ between the sides."""
        guard, origins = self._pairing.warm.guard, self._job.origins
        if not (guard and origins):
            return []
        old, new = origins.roots.values()
        return [
            Built(old / name, new / name, ()) for name in sorted(guard.openings.differing or ())
        ]

    def _machine_code(self) -> list[Built]:
        known, changed = self._job.conventions, self._job.changed
        if not any(name.endswith(known.compiled) for name in changed):
            return []
        return [one for one in self._builds() if all(map(_is_machine_code, one[:2]))]

    def _is_unsure(self, name: str, row: Comparison) -> bool:
        """Whether layout may be the cause: not if the instructions are the same, or explain it."""
        if (builds := self._machine_code()) != self._builds() or not self._job.kind.can_be_traced:
            return True
        self._session.tell(Progress("looking whether the code has only moved"))
        if not (ran := table.executed(builds, lambda wrap: self._run_under(wrap, name))):
            return True
        if ran.same and (reach := self._state.reach):
            self._session.record(structs.replace(reach, same={**reach.same, name: "moved_code"}))
            return False
        growth = (row.percent_change or 0) / 100
        # A harness makes as many calls as fit its time, so its count says nothing.
        return name != WHOLE or ran.change / growth < 1 / 4

    def _run_under(self, wrap: Callable[[Launch, Path], Launch], name: str) -> list[Path] | None:
        """Run a benchmark under an instrument, unless it has threads: they would meet otherwise."""
        pairing, session = self._pairing, self._session
        seconds = pairing.warm.seconds_a_round / (len(pairing.suite.names) or 1) * _TRACING_COSTS
        if seconds > _MOST_TRACING_SECONDS or not pairing.one_cpu:
            return None
        job = replace(
            self._job,
            wrap=lambda launch, _side, folder: wrap(launch, folder),
            timeout=_MOST_TRACING_SECONDS,
        )
        runner = Runner(job, session.dispatcher, session.manifest.seed, self._folder())
        if name != WHOLE:
            runner.subset = Subset([name], sorted({*pairing.suite.names} - {name}))
        try:
            number = runner.play("discarded", ALONE).round.number
        except Failed:
            return None
        return [runner.folder(number, side) for side in SIDES]

    def _can_be_relaid(self) -> bool:
        if self._gave_up:
            return False
        started = time.monotonic()
        if not self._lay_out(_MOST_SECONDS_TO_BUILD_ONCE):
            return False
        is_brief = time.monotonic() - started < _MOST_SECONDS_A_ROUND * len(SIDES)
        return is_brief or self._lay_out(0)

    def _lay_out(self, most_seconds: float) -> bool:
        """Relink, or else rerun a setup of at most `most_seconds`. Return whether code moved."""
        assert self._job.origins
        seed, setups = self._draws.randrange(1, 2**31), self._job.origins.setups
        for at, side in enumerate(setups):
            files, links = [one[:2][at] for one in self._machine_code()], self._links.get(side)
            if links and all(table.link_again(file, seed, links) for file in files):
                continue
            if not (most_seconds and self._build(side, files, seed, most_seconds)):
                return False
        return bool(setups)

    def _build(self, side: Side, files: list[Path], seed: int, most_seconds: float) -> bool:
        """Delete the built files and run the setup again. Return whether they changed."""
        assert self._job.origins
        task, moved = self._job.origins.setups[side], False
        before = {file: (file.read_bytes(), file.stat().st_mode) for file in files}
        self._links[side] = folder = self._folder()
        variables = table.relink(files[0], self._job.programs[side], seed, folder)
        for file in files:
            file.unlink()
        try:
            with suppress(Failed, FileNotFoundError):
                again = task._replace(env=task.env | variables)
                self._session.dispatcher.carry_out(again, timeout=most_seconds)
                moved = any(file.read_bytes() != before[file][0] for file in files)
        finally:
            for file in (file for file in files if not (moved and file.exists())):
                file.write_bytes(before[file][0])
                file.chmod(before[file][1])
        return moved

    def _folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._session.scratch))


def may_be_luck(row: Comparison, method: Method) -> bool:
    size = abs(math.log1p(max(row.percent_change or 0, -99) / 100))
    found = row.verdict in ("regressed", "improved") and not row.tail
    return row.gates and found and is_speed(row.unit) and size < method.gross[1]


def _is_machine_code(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as content:
        return content.read(4) == b"\x7fELF"
