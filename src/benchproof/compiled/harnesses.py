"""Recognising a compiled harness, and handing it to `driver.py`."""

import mmap
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from benchproof.agent.system import LINUX
from benchproof.measure.command import ours, plain_words
from benchproof.measure.job import Job
from benchproof.measure.kinds.harness import ForeignHarness
from benchproof.measure.kinds.suite import ReportingDriver
from benchproof.measure.program import Program

if TYPE_CHECKING:
    from benchproof.compiled.dialects import Dialect

_PROGRAMS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")
_UNMEASURED = ("--profile-time", "--list", "--test", "--benchmark_list_tests", "--list-tests")


class Executable(NamedTuple):
    """One program of benchmarks, as the user's command starts it."""

    words: tuple[str, ...]
    cwd: str
    variables: dict[str, str]


class CompiledSuite(NamedTuple):
    format: str
    targets: list[Executable]
    folder: str
    """The folder for what one side's processes tell each other."""
    clock: str | None
    """The library made from `own_clock.c`."""


def dialect_of(file: str) -> "Dialect | None":
    with (
        suppress(OSError, ValueError),
        Path(file).open("rb") as opened,
        mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        if content[:4] in _PROGRAMS and content.find(b"enchmark") >= 0:
            from benchproof.compiled.dialects import DIALECTS  # and every importer's base

            return next((one for one in DIALECTS.values() if content.find(one.mark) >= 0), None)
    return None


def format_of(program: Program) -> str | None:
    dialect = dialect_of(targets[0].words[0]) if (targets := _itself(program)) else None
    return dialect.format if dialect else None


def _itself(program: Program) -> list[Executable] | None:
    variables, words = plain_words(program.command)
    if not words:
        return None
    near = str(program.cwd / words[0]) if "/" in words[0] else words[0]
    file = shutil.which(near, path=program.env.get("PATH"))
    return [Executable((file, *words[1:]), str(program.cwd), variables)] if file else None


def in_turns(
    job: Job, scratch: Path, find: Callable[[Program], list[Executable] | None] = _itself
) -> Job | None:
    """Return the job as our driver runs it, or None if it cannot."""
    if type(job.kind) is not ForeignHarness or job.wrap:
        return None
    found = {}
    for side, program in job.programs.items():
        targets = [_without_filter(target) for target in find(program) or ()]
        formats = {(dialect := dialect_of(one.words[0])) and dialect.format for one in targets}
        if formats != {job.kind.format} or any(map(_measures_otherwise, targets)):
            return None
        found[side] = targets
    folder = Path(tempfile.mkdtemp(dir=scratch))
    clock, programs = _own_clock(folder), {}
    for side, program in job.programs.items():
        (own := folder / side[0]).mkdir()
        order = CompiledSuite(job.kind.tool.name, found[side], str(own), clock)
        (own / "order.json").write_bytes(msgspec.json.encode(order))
        command = (*ours("benchproof.compiled.driver"), str(own / "order.json"))
        programs[side] = replace(program, command=command, typed=program.command)
    return replace(job, programs=programs, kind=ReportingDriver(job.kind.tool))


def alone(
    job: Job, benchmark: str, find: Callable[[Program], list[Executable] | None] = _itself
) -> Job | None:
    """Narrow the job to this benchmark, without a build tool around it, for a profiler."""
    if type(job.kind) is not ForeignHarness:
        return None
    programs, tool = {}, job.kind.tool
    for side, program in job.programs.items():
        lines = []
        for one in map(_without_filter, find(program) or ()):
            if not (dialect := dialect_of(one.words[0])) or dialect.format != tool.name:
                return None
            own = (one.words[0], *dialect.flags(one.words[1:]), *dialect.select_one(benchmark))
            variables = (f"{name}={value}" for name, value in one.variables.items())
            words = ("env", *variables, *tool.fitted(own, Path(one.cwd), profiled=True))
            lines.append(f"cd {shlex.quote(one.cwd)} && {shlex.join(words)}")
        if not lines:
            return None
        programs[side] = replace(program, command=" && ".join(lines), typed=program.command)
    kind = ForeignHarness(tool)
    kind.runs_any_subset = True
    return replace(job, programs=programs, kind=kind)


def _without_filter(target: Executable) -> Executable:
    """The driver has no need to be told where its filter goes."""
    marks = ("{filter}", "--benchmark_filter={filter}")
    return target._replace(words=tuple(word for word in target.words if word not in marks))


def _measures_otherwise(target: Executable) -> bool:
    flags = (word.partition("=")[0] for word in target.words[1:])
    placed = any("{results}" in word or "{filter}" in word for word in target.words)
    return placed or any(flag in _UNMEASURED for flag in flags)


def _own_clock(folder: Path) -> str | None:
    library, source = folder / "own_clock.so", Path(__file__).with_name("own_clock.c")
    if not (LINUX and shutil.which("cc")) or set(str(library)) & set(" :"):  # as LD_PRELOAD splits
        return None
    making = ["cc", "-O2", "-shared", "-fPIC", "-o", str(library), str(source), "-ldl", "-lpthread"]
    return None if subprocess.run(making, capture_output=True).returncode else str(library)
