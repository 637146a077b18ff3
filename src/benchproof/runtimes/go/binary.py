"""A package's test binary: what the user's command asks of it, and how it is started."""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

NO_TEST = "-test.run=^$"
_COARSE_PERCENT = 10
_ON_ONE_CPU = "on-one-cpu.txt"
_COARSE_KEY = "benchproof-least-threshold"  # the importer reads it
RESULT_NAME = re.compile(r"Benchmark\S*(?= *\t)")


class GoTest(NamedTuple):
    """What the user's `go test` command says."""

    folder: str
    go: str
    packages: list[str]
    build_flags: list[str]
    test_flags: list[str]
    bench: str
    calls: int
    """The calls in a repetition, or 0 unless the user has chosen them."""
    duration_ns: int
    """The length of a repetition, or 0 unless the user has chosen it."""
    repetitions: int
    """This is 0 unless the user has chosen a number."""
    both_ways: bool


class Package(NamedTuple):
    path: str
    folder: str
    binary: str


def start(
    order: GoTest, package: Package, bench: str, length: str, more: list[str], output: int
) -> subprocess.Popen[bytes]:
    flags = [f"-test.bench={bench}", f"-test.benchtime={length}"]
    command = [package.binary, *order.test_flags, *flags, *more]
    env = {**os.environ, "PWD": package.folder}
    return subprocess.Popen(command, cwd=package.folder, env=env, stdout=output)


def relinked(order: GoTest, package: Package) -> Package:
    return package._replace(binary=_relinked(json.dumps(order), package))


@cache
def _relinked(given: str, package: Package) -> str:
    """Link the test binary with shuffled functions. Both sides of a round draw the same order."""
    from benchproof.runtimes.go.layouts import layout_flags

    order, seed = GoTest(*json.loads(given)), len(os.environ["BENCHPROOF_PADDING"]) + 1
    folder = Path(tempfile.mkdtemp(dir=order.folder))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    own = [flag.partition("=")[2] for flag in order.build_flags if flag.startswith("-ldflags=")]
    flags = [*order.build_flags, *layout_flags(order.go, Path(), seed, folder, *own[-1:])]
    flags += ["-vet=off", f"-o={folder}/test"]
    check(subprocess.call([order.go, "test", "-c", *flags, package.path]))
    return f"{folder}/test"


def all_cpus() -> int:
    return int(os.environ.get("GOMAXPROCS") or os.cpu_count() or 1)


@cache
def on_one_cpu(folder: str) -> set[str]:
    """Return the names that the survey has seen under `-cpu=1`."""
    file = Path(folder, _ON_ONE_CPU)
    return set(file.read_text("utf-8").split()) if file.exists() else set()


def note_on_one_cpu(order: GoTest, name: str) -> None:
    on_one_cpu(order.folder).add(name)
    with Path(order.folder, _ON_ONE_CPU).open("a", encoding="utf-8") as file:
        print(name, file=file)


def cpus_of(order: GoTest, name: str) -> int:
    """Read the CPU count that Go adds to a name unless it is 1. A name's own number is no count."""
    if name in on_one_cpu(order.folder):
        return 1
    lists = [flag.partition("=")[2] for flag in order.test_flags if flag.startswith("-test.cpu=")]
    chosen = lists[-1].split(",") if lists else [str(all_cpus())]
    return next((int(n) for n in chosen if name.endswith(f"-{n.strip()}")), 1)


def setting(order: GoTest, name: str) -> str:
    coarse = order.both_ways and cpus_of(order, name) > 1
    return f"{_COARSE_KEY}: {_COARSE_PERCENT if coarse else 0}\n"


def filter_of(name: str) -> str:
    """Go matches each part between slashes on its own, and without the suffix for the CPUs."""
    *groups, last = name.split("/")
    parts = [*([group] for group in groups), [last, re.sub(r"-\d+$", "", last)]]
    quoted = (
        "|".join(re.sub(r"[^\w\x80-\U0010ffff]", r"\\\g<0>", one) for one in part) for part in parts
    )
    return "/".join(f"^({part})$" for part in quoted)


def without_longer(package: Package, name: str) -> list[str]:
    """Return the flags that keep the filter for `A/b` from running `A/b/c` too, from Go 1.20 on."""
    return [f"-test.skip={filter_of(name)}/^"] if "/" in name and _can_skip(package.binary) else []


@cache
def _can_skip(binary: str) -> bool:
    return b"test.skip" in Path(binary).read_bytes()


def check(status: int) -> None:
    if status:
        sys.exit(status if status > 0 else 128 - status)
