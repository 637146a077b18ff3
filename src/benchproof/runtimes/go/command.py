"""Taking a `go test -bench` command apart, for `driver.py`."""

import json
import os
import re
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

from benchproof import host
from benchproof.measure.command import Command, ours, plain_words
from benchproof.measure.job import Job
from benchproof.measure.kinds.harness import ForeignHarness
from benchproof.measure.kinds.suite import DrivenSuite
from benchproof.measure.program import Program
from benchproof.model.manifest import Side
from benchproof.runtimes.go.binary import GoTest

_BUILD = (
    "asmflags buildmode compiler gccgoflags gcflags ldflags mod modfile overlay p pgo pkgdir tags "
    "toolexec"
)
_BUILD_SWITCHES = "a asan buildvcs modcacherw msan race trimpath"
_TEST = "cpu parallel run shuffle skip timeout"
_TEST_SWITCHES = "benchmem failfast fullpath short"
_OURS = "bench benchtime count vet"
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


def is_go_bench(command: Command) -> bool:
    _, words = plain_words(command)
    test = words[1:2] == ["test"] and PurePath(words[0]).name == "go"
    return test and any(re.match(r"--?(test\.)?bench(=|$)", word) for word in words)


def in_turns(job: Job, scratch: Path) -> Job | None:
    """The job as our driver runs it, if it can."""
    builds: dict[Side, Command] = {}
    folder = scratch / f"go-{time.monotonic_ns()}"
    programs, driver = {}, ours("benchproof.runtimes.go.driver")
    for side, program in job.programs.items():
        order = order_of(program, folder / side[0])
        if (
            not (order and isinstance(job.kind, ForeignHarness) and job.kind.format == "go")
            or job.wrap
        ):
            return None
        builds[side] = (*driver, "build", json.dumps(order))
        command, env = (*driver, "run", json.dumps(order)), plain_words(program.command)[0]
        programs[side] = replace(
            program, command=command, env=program.env | env, typed=program.command
        )
        kind = DrivenSuite(job.kind.tool, builds, folder)
    return replace(job, programs=programs, kind=kind)


def order_of(program: Program, folder: Path) -> GoTest | None:
    """None for another command, or a flag that only `go test` itself can carry out."""
    if not is_go_bench(program.command):
        return None
    variables, words = plain_words(program.command)[0], with_goflags(program)
    if not (order := order_from(words, folder)):
        return None
    chosen = "GOMAXPROCS" in program.env | variables or any(
        re.match(r"--?(test\.)?cpu(=|$)", w) for w in words
    )
    return order._replace(both_ways=not chosen and host.allowed_cpus() != 1)


def with_goflags(program: Program) -> list[str]:
    """Return the command's words, with the flags for tests that `go test` takes from GOFLAGS."""
    (variables, words), flags = plain_words(program.command), []
    with suppress(OSError):
        asking, env = [words[0], "env", "GOFLAGS"], program.env | variables
        flags = subprocess.run(asking, cwd=program.cwd, env=env, capture_output=True).stdout.split()
    known = re.compile(rf"--?({'|'.join(f'{_TEST} {_TEST_SWITCHES} {_OURS}'.split())})(=|$)")
    return [*words[:2], *filter(known.match, map(os.fsdecode, flags)), *words[2:]]


def order_from(words: list[str], folder: Path) -> GoTest | None:
    rest, packages, build, test, taken = words[2:], [], [], [], {}
    while rest:
        word = rest.pop(0)
        name, equals, value = re.sub(r"^--?(test\.)?", "", word).partition("=")
        if "{" in word or word.endswith(".go"):
            return None
        if not word.startswith("-"):
            packages.append(word)
            continue
        if name in f"{_BUILD} {_TEST} {_OURS}".split() and not equals and rest:
            equals, value = "=", rest.pop(0)
        if name in f"{_BUILD} {_BUILD_SWITCHES}".split():
            build.append(f"-{name}{equals}{value}")
        elif name in f"{_TEST} {_TEST_SWITCHES}".split():
            test.append(f"-test.{name}{equals}{value}")
        elif name in (*_OURS.split(), "v"):
            taken[name] = value
        else:
            return None
    length, count = taken.get("benchtime", ""), taken.get("count", "0")
    parts = re.findall(r"(\d*\.?\d+)([a-zµ]+)", length)
    calls = int(length[:-1]) if re.fullmatch(r"[0-9]+x", length) else 0
    timed = "".join(map("".join, parts)) == length and all(unit in _SECONDS for _, unit in parts)
    if not (count.isdecimal() and (calls or timed)) or "{" in taken.get("bench", "{"):
        return None  # `go test` will say what is wrong
    seconds = 0 if calls else sum(float(number) * _SECONDS[unit] for number, unit in parts)
    chosen = (calls, round(seconds * 1e9), int(count))
    return GoTest(str(folder), words[0], packages, build, test, taken["bench"], *chosen, False)
