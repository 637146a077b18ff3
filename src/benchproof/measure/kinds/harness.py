"""Another tool's harness, which times its own benchmarks and writes them in its own format."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from msgspec import structs

from benchproof.errors import UnreadableResults
from benchproof.measure.command import Command, display, from_text
from benchproof.measure.kinds.kind import Kind, Subset
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.program import ROOT, Program, Programs
from benchproof.model.journal import Round
from benchproof.model.results import Results


class Tool(Protocol):
    """What `importers/live.py` knows of a harness."""

    name: str
    reports_cpu_time: bool
    filters: bool
    short_variables: Mapping[str, str]

    def fitted(self, words: tuple[str, ...], cwd: Path, profiled: bool) -> tuple[str, ...]: ...

    def direct(
        self,
        command: Command,
        env: Mapping[str, str],
        results: Path,
        wanted: list[str] | None,
        dropped: Sequence[str],
    ) -> tuple[Command, dict[str, str]]: ...

    def read(self, command: str, results: Path, printed: Path, root: str | None) -> Results: ...


class ForeignHarness(Kind):
    asks_for_turns = False

    def __init__(self, tool: Tool) -> None:
        self.tool, self.format = tool, tool.name
        self.reports_cpu_time, self.runs_any_subset = tool.reports_cpu_time, tool.filters

    def for_rounds(self, programs: Programs) -> Programs:
        """Ask for short repetitions, since the rounds supply the repeating."""
        short = self.tool.short_variables
        programs = {side: replace(p, env={**short, **p.env}) for side, p in programs.items()}
        return self._fitted(programs, profiled=False)

    def for_profiles(self, programs: Programs) -> Programs:
        return self._fitted(programs, profiled=True)

    def launch(self, launch: Launch, folder: Path, subset: Subset | None) -> Launch:
        wanted, dropped = subset or (None, ())
        output, printed = folder / "output", str(folder / "printed")
        command, added = self.tool.direct(launch.command, launch.env, output, wanted, dropped)
        return structs.replace(launch, command=command, env=launch.env | added, output_file=printed)

    def raw_files(self, folder: Path) -> dict[str, Path]:
        """Keep the results as they were written, if that is one file, or else what was printed."""
        return {"output": folder / ("output" if (folder / "output").is_file() else "printed")}

    def read(self, folder: Path, program: Program) -> Results:
        command, root = display(program.shown), program.env.get(ROOT)
        return self.tool.read(command, folder / "output", folder / "printed", root)

    def excuses(self, folder: Path, program: Program) -> bool:
        with suppress(UnreadableResults):
            found = self.read(folder, program)
            return bool(found.failed and found.figures)
        return False

    def examined_at_once(self, round: Round) -> bool:
        """An examined harness runs as typed, even if a program of ours ran it for the verdict."""
        return round.own_clock and not round.processes[0].took_turns

    def _fitted(self, programs: Programs, profiled: bool) -> Programs:
        """Fit the commands to the tool, unless any side needs a shell: all are treated alike."""
        plain = {}
        for side, program in programs.items():
            command = program.command
            if isinstance(command, str):
                command = from_text(command, placeholders=("{filter}", "{results}"))
            if isinstance(command, str):
                return programs
            plain[side] = replace(program, command=self.tool.fitted(command, program.cwd, profiled))
        return plain
