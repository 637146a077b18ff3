"""What `cargo bench` would run."""

import re
import shlex
import subprocess
from pathlib import Path

from benchproof.compiled import harnesses
from benchproof.compiled.harnesses import Executable
from benchproof.measure.command import Command, plain_words, with_variables
from benchproof.measure.job import Job
from benchproof.measure.program import Program
from benchproof.runtimes.rust import cargo


def setup_of(command: Command) -> str | None:
    variables, words = _words(command)
    if not cargo.has_verb(words, "bench") or "--no-run" in words:
        return None
    return shlex.join(with_variables(variables, cargo.only_building(words)))


def format_of(program: Program) -> str | None:
    return "criterion" if _targets(program) else None


def in_turns(job: Job, scratch: Path) -> Job | None:
    return harnesses.in_turns(job, scratch, _targets) if job.kind.format == "criterion" else None


def alone(job: Job, benchmark: str) -> Job | None:
    return harnesses.alone(job, benchmark, _targets) if job.kind.format == "criterion" else None


def _words(command: Command) -> tuple[dict[str, str], list[str]]:
    """Split a command. A `{filter}` at its end is ours to fill in, and needs no shell."""
    return plain_words(command.removesuffix(" {filter}") if isinstance(command, str) else command)


def _targets(program: Program) -> list[Executable] | None:
    """List cargo's bench executables, or return None unless all with benchmarks are criterion's."""
    variables, words = _words(program.command)
    if not cargo.has_verb(words, "bench"):
        return None
    try:
        runs = cargo.would_run(words, program.cwd, program.env | variables)
    except (OSError, subprocess.SubprocessError):
        return None
    targets = []
    for (file, *arguments), cwd, seen in runs:
        added = {name: value for name, value in seen.items() if program.env.get(name) != value}
        if harnesses.dialect_of(file):
            targets.append(Executable((file, *arguments), cwd, added))
        elif not _has_only_tests(file, cwd, seen):
            return None
    return targets


def _has_only_tests(file: str, cwd: str, env: dict[str, str]) -> bool:
    """Cargo also runs each library's and program's own tests, which then do nothing."""
    if b"RUST_TEST_THREADS" not in Path(file).read_bytes():
        return False
    listed = subprocess.run([file, "--list"], cwd=cwd, env=env, capture_output=True)
    return bool(re.search(rb"\b0 benchmarks\s*$", listed.stdout))
