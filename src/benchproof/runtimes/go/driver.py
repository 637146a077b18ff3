"""Runs one side's Go benchmarks in turn with the other side's, and prints what `go test` would.

A test binary writes twice between two repetitions: the result of one, then the name of the next.
Its output is a pipe with room for one write, so it stands still at the second until we read on.
That is outside its clock, and needs no signal.

Unless the user has chosen the CPUs, each benchmark runs as under `-cpu=1,N`. On one CPU its work is
measured finely. On all it is far noisier, and so is watched only for large changes.
"""

import atexit
import fcntl
import json
import math
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from benchproof.bench.case import Case
from benchproof.bench.policy import COARSE, COMPILED, FRESH_LAYOUT, MORE, ONLY_BENCHMARKS, PLENTY
from benchproof.bench.reach import WATCH
from benchproof.bench.sampling import pinned
from benchproof.bench.turns import Turns

if TYPE_CHECKING:  # few processes need it, and every round starts this one
    from benchproof.runtimes.go.reach import Fingerprints

_NUMBERS = re.compile(r"\s(\d+)\t\s*([\d.]+) (\S+)")
_NAME = re.compile(r"Benchmark\S*(?= *\t)")
_SURVEY_TIME, _NO_TEST = "10ms", "-test.run=^$"
_LONGEST_REPETITION_NS = 1e9
# What a benchmark does before its loop is on its clock. It may take this share of a repetition.
_SET_UP_SHARE = 0.1
_COARSE_PERCENT = 10
_COARSE_KEY = "benchproof-least-threshold"  # the importer reads it
_MOST_PROCESSES = 10
_CAN_HOLD = sys.platform == "linux"


class GoTest(NamedTuple):
    """What the user's `go test` command says."""

    folder: str
    """For this side's binaries."""
    go: str
    packages: list[str]
    build_flags: list[str]
    test_flags: list[str]
    bench: str
    calls: int
    """Of a repetition, if the user has chosen them, and else 0."""
    duration_ns: int
    """Of a repetition, if the user has chosen it, and else 0."""
    repetitions: int
    """0 unless the user has chosen their number."""
    both_ways: bool


class _Package(NamedTuple):
    path: str
    folder: str
    binary: str


class _Timing(NamedTuple):
    calls: int
    total_ns: float
    wall_ns: int
    prints: bool


def main() -> None:
    step, order = sys.argv[1], GoTest(*json.loads(sys.argv[2]))
    index = Path(order.folder, "packages.json")
    if step == "build" and WATCH in os.environ:
        for one in json.loads(index.read_text()):
            _reach(order, _Package(*one)).build()
        return
    if step == "build":
        index.parent.mkdir(parents=True)
        index.write_text(json.dumps(list(_build(order))))
        return
    packages, turns = [_Package(*one) for one in json.loads(index.read_text())], Turns()
    if selection := os.environ.get("BENCH_SELECT"):
        for key in Path(selection).read_text("utf-8").splitlines():
            for package in (p for p in packages if key.startswith(f"{p.path}.Benchmark")):
                _measure(order, package, key, turns)
    elif not sum(_survey(order, package, turns) for package in packages):
        sys.exit(f"no benchmark matches -bench={order.bench}")
    print("PASS")


def _build(order: GoTest) -> Iterator[_Package]:
    listing = [order.go, "list", *order.build_flags, "-f", "{{.ImportPath}} {{.Dir}}"]
    found = subprocess.run([*listing, *order.packages], stdout=subprocess.PIPE, text=True)
    _check(found.returncode)
    for number, line in enumerate(found.stdout.splitlines()):
        path, _, folder = line.partition(" ")
        binary = f"{order.folder}/{number}.test"
        if any(b"func Benchmark" in file.read_bytes() for file in Path(folder).glob("*_test.go")):
            _check(
                subprocess.call([order.go, "test", "-c", "-o", binary, *order.build_flags, path])
            )
        if Path(binary).exists():  # build tags may have left it without any test
            yield _Package(path, folder, binary)


def _survey(order: GoTest, package: _Package, turns: Turns) -> int:
    """Counts the benchmarks, and runs the tests.

    One call, and then many, tell the loop from what comes before it.
    """
    if order.both_ways:
        order = order._replace(test_flags=[*order.test_flags, f"-test.cpu=1,{_all_cpus()}"])
    if ONLY_BENCHMARKS not in os.environ:  # alone and once, since a test may leave things behind
        _timings(order, package, "^$", "1x", [f"-test.cpu={_all_cpus()}"], show=False)
    once = _timings(order, package, order.bench, "1x", [_NO_TEST, "-test.count=2"], show=False)
    many = _timings(order, package, order.bench, _SURVEY_TIME, [_NO_TEST], show=True)
    prints = _fingerprints(order, package, list(many))
    for name, long in many.items():
        short = once.get(name, long)
        if long.calls < 4 and not order.calls:
            again = _timings(order, package, filter_of(name), "4x", [_NO_TEST], show=False)
            long = again.get(name, long)
        slope = (long.total_ns - short.total_ns) / max(long.calls - short.calls, 1)
        call_ns = max(slope, long.total_ns / long.calls / 20, 0.001)
        facts = {
            "call_ps": round(call_ns * 1000),
            "set_up_ns": round(max(short.total_ns - call_ns, 0)),
            "off_clock_ns": round(max(short.wall_ns - short.total_ns, 0)),
            "prints": int(short.prints or long.prints),
        }
        turns.announce(Case.named(f"{package.path}.{name}"))
        told = {"facts": facts, "native": True, **prints.get(name, {})}
        turns.begin(1, math.ceil(call_ns), cpus_of(order, name) > 1, **told)
    return len(many)


def _fingerprints(
    order: GoTest, package: _Package, names: list[str]
) -> dict[str, dict[str, object]]:
    """If the warm-up is watched. One process runs a benchmark with every number of CPUs."""
    if WATCH not in os.environ:
        return {}
    found = _reach(order, package)
    of, plain = cache(found.of), (n.removesuffix(f"-{cpus_of(order, n)}") for n in names)
    prints = dict(zip(names, map(of, plain), strict=True))
    found.report()
    return prints


def _reach(order: GoTest, package: _Package) -> "Fingerprints":
    from benchproof.runtimes.go.reach import Fingerprints

    def run(binary: str, name: str, flag: str) -> bool:
        covered, more = package._replace(binary=binary), [_NO_TEST, flag]
        process = _start(order, covered, filter_of(name), _SURVEY_TIME, more, subprocess.DEVNULL)
        return process.wait() == 0

    records, root = (
        Path(os.environ[WATCH], Path(package.binary).stem),
        os.environ["BENCHPROOF_ROOT"],
    )
    return Fingerprints([order.go, *order.build_flags], package.path, records, Path(root), run)


def _timings(
    order: GoTest, package: _Package, bench: str, length: str, flags: list[str], show: bool
) -> dict[str, _Timing]:
    """Each benchmark's last repetition."""
    found, lines, name, prints, began = {}, [], "", False, time.perf_counter_ns()
    with _start(order, package, bench, length, flags, subprocess.PIPE) as process:
        assert process.stdout
        for line in (raw.decode(errors="replace") for raw in process.stdout):
            lines.append(line)
            if named := _NAME.match(line):
                lines.insert(-1, _setting(order, named[0]))
                name, prints = named[0], not _NUMBERS.match(" " + line[named.end() :].lstrip())
            if name and (numbers := _NUMBERS.search(line)):
                calls, wall_ns = int(numbers[1]), time.perf_counter_ns() - began
                # A benchmark may report other figures in place of its time.
                total_ns = calls * float(numbers[2]) if numbers[3] == "ns/op" else wall_ns
                found[name] = _Timing(calls, total_ns, wall_ns, prints)
                name, began = "", time.perf_counter_ns()
    if show or process.returncode:
        sys.stdout.writelines(lines)
    # The importer reads which benchmarks failed, and the others can still be measured.
    failed = [line.split()[2] for line in lines if re.match(r"\s*--- FAIL: \S", line)]
    if not (found and failed and all(name.startswith("Benchmark") for name in failed)):
        _check(process.returncode)
    return found


def _measure(order: GoTest, package: _Package, key: str, turns: Turns) -> None:
    name = key[len(package.path) + 1 :]
    if not turns.announce(Case.named(key))[0]:
        return
    facts = turns.advice["facts"]
    call_ns = max(facts["call_ps"], 1) / 1000
    length = min(max(COMPILED.sample, facts["set_up_ns"] / _SET_UP_SHARE), _LONGEST_REPETITION_NS)
    calls = order.calls or min(math.ceil((order.duration_ns or length) / call_ns), 10**9)
    cpus = cpus_of(order, name)
    pace = COARSE if order.both_ways and cpus > 1 else COMPILED
    cost_ns = calls * call_ns + facts["set_up_ns"] + 2 * facts["off_clock_ns"]
    count = order.repetitions or pace.planned(cost_ns)
    if facts.get(FRESH_LAYOUT):
        package = package._replace(binary=_relinked(json.dumps(order), package))
    sys.stdout.write(_setting(order, name))
    with pinned(turns.begin(calls, math.ceil(call_ns), cpus > 1)[2]):
        _repeat(partial(_Repetitions, order, package, name, calls), count, facts["prints"], turns)


@cache
def _relinked(given: str, package: _Package) -> str:
    """With its functions at other addresses. Both sides of a round draw the same ones."""
    from benchproof.runtimes.go.layouts import layout_flags

    order, seed = GoTest(*json.loads(given)), len(os.environ["BENCHPROOF_PADDING"]) + 1
    folder = Path(tempfile.mkdtemp(dir=order.folder))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    own = [flag.partition("=")[2] for flag in order.build_flags if flag.startswith("-ldflags=")]
    flags = [*order.build_flags, *layout_flags(order.go, Path(), seed, folder, *own[-1:])]
    flags += ["-vet=off", f"-o={folder}/test"]
    _check(subprocess.call([order.go, "test", "-c", *flags, package.path]))
    return f"{folder}/test"


def _repeat(
    start: Callable[[int, bool], "_Repetitions"], count: int, prints: bool, turns: Turns
) -> None:
    # What it prints on the clock would hold it there, so then each turn is a whole process.
    held = _CAN_HOLD and not prints
    processes, each = (1, count) if held else (min(count, _MOST_PROCESSES), 1)
    for last in range(processes - 1, -1, -1):
        turns.take(MORE)
        run = start(each, held)
        run.advance()
        for _ in range(each - 1):
            turns.take(MORE)
            run.advance()
        if not last:
            turns.take(PLENTY)
        run.finish()


class _Repetitions:
    """One process that repeats one benchmark."""

    def __init__(
        self, order: GoTest, package: _Package, name: str, calls: int, count: int, held: bool
    ) -> None:
        self._name, self._held, self._output = name, held, b""
        if sys.platform == "linux" and held:
            self._pipe, theirs = os.pipe2(os.O_DIRECT | os.O_CLOEXEC)
            fcntl.fcntl(theirs, fcntl.F_SETPIPE_SZ, 1)
        else:
            self._pipe, theirs = os.pipe()
        flags = [f"-test.count={count}", _NO_TEST, f"-test.cpu={cpus_of(order, name)}"]
        self._process = _start(order, package, filter_of(name), f"{calls}x", flags, theirs)
        os.close(theirs)

    def advance(self) -> None:
        """Until it has written one more result, which is left in the pipe; or else to its end."""
        while written := os.read(self._pipe, 65536):
            self._output += written
            if self._held and written.rstrip(b" \t") == self._name.encode():
                select.select([self._pipe], [], [])
                return

    def finish(self) -> None:
        self._held = False
        self.advance()
        os.close(self._pipe)
        sys.stdout.write(self._output.decode(errors="replace"))
        _check(self._process.wait())


def _start(
    order: GoTest, package: _Package, bench: str, length: str, more: list[str], output: int
) -> subprocess.Popen[bytes]:
    flags = [f"-test.bench={bench}", f"-test.benchtime={length}"]
    command = [package.binary, *order.test_flags, *flags, *more]
    env = {**os.environ, "PWD": package.folder}
    return subprocess.Popen(command, cwd=package.folder, env=env, stdout=output)


def _all_cpus() -> int:
    return int(os.environ.get("GOMAXPROCS") or os.cpu_count() or 1)


def cpus_of(order: GoTest, name: str) -> int:
    """Go adds their number to a name, unless it is 1. A name may end in a number of its own."""
    lists = [flag.partition("=")[2] for flag in order.test_flags if flag.startswith("-test.cpu=")]
    chosen = lists[-1].split(",") if lists else [str(_all_cpus())]
    return next((int(n) for n in chosen if name.endswith(f"-{n.strip()}")), 1)


def _setting(order: GoTest, name: str) -> str:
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


def _check(status: int) -> None:
    if status:
        sys.exit(status if status > 0 else 128 - status)
