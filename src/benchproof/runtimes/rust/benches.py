"""What `cargo bench` would run. Cargo itself says so, to a runner that only takes notes."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path, PurePath

from benchproof.compiled import harnesses
from benchproof.compiled.harnesses import Executable
from benchproof.measure.command import Command, plain_words
from benchproof.measure.job import Job
from benchproof.measure.program import Program

_MARK = "benchproof-target "
_NOTE = (
    "import json, os, sys; "
    f"print({_MARK!r} + json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]))"
)
_SECONDS = 600


def _words(command: Command) -> list[str]:
    words = plain_words(command)[1]
    rest = [word for word in words[1:] if not word.startswith("+")]
    return words if rest[:1] == ["bench"] and PurePath(words[0]).name == "cargo" else []


def setup_of(command: Command) -> str | None:
    if not (words := _words(command)) or "--no-run" in words:
        return None
    variables = [f"{name}={value}" for name, value in plain_words(command)[0].items()]
    own = words[: words.index("--")] if "--" in words else words
    return shlex.join([*(["env", *variables] if variables else []), *own, "--no-run"])


def format_of(program: Program) -> str | None:
    return "criterion" if _targets(program) else None


def in_turns(job: Job, scratch: Path) -> Job | None:
    return harnesses.in_turns(job, scratch, _targets) if job.kind.format == "criterion" else None


def alone(job: Job, benchmark: str) -> Job | None:
    return harnesses.alone(job, benchmark, _targets) if job.kind.format == "criterion" else None


def _targets(program: Program) -> list[Executable] | None:
    """List cargo's bench executables, or return None unless all with benchmarks are criterion's."""
    if not (words := _words(program.command)):
        return None
    env, at = program.env | plain_words(program.command)[0], words.index("bench") + 1
    runner = json.dumps([sys.executable, "-I", "-S", "-c", _NOTE])
    asking = [*words[:at], "--config", f'target."cfg(all())".runner={runner}', *words[at:]]
    try:
        done = subprocess.run(
            asking, cwd=program.cwd, env=env, capture_output=True, text=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    targets = []
    for line in () if done.returncode else re.findall(f"(?m)^{_MARK}(.*)", done.stdout):
        (file, *arguments), cwd, seen = json.loads(line)
        added = {name: value for name, value in seen.items() if program.env.get(name) != value}
        if harnesses.dialect_of(file := str(Path(cwd, file))):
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
