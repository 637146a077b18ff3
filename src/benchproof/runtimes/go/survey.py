"""The warm-up of a Go package: which benchmarks it has, and what each is like."""

import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from benchproof.agent.case import Case
from benchproof.agent.policy import ONLY_BENCHMARKS
from benchproof.agent.reach import WATCH
from benchproof.agent.turns import Turns
from benchproof.runtimes.go.binary import (
    NO_TEST,
    RESULT_NAME,
    GoTest,
    Package,
    all_cpus,
    check,
    cpus_of,
    filter_of,
    note_on_one_cpu,
    setting,
    start,
)

if TYPE_CHECKING:
    from benchproof.runtimes.go.reach import Fingerprints

_NUMBERS = re.compile(r"\s(\d+)\t\s*([\d.]+) (\S+)")
_SURVEY_TIME, _SURVEY_NS, _MOST_CALLS = "10ms", 10e6, 10**9


class _Timing(NamedTuple):
    calls: int
    total_ns: float
    wall_ns: int
    prints: bool


def survey(order: GoTest, package: Package, turns: Turns) -> int:
    """Count the benchmarks, and run the tests. One call, and then many, tell the loop from what
    comes before it."""
    order = _without_fatal(order, package, turns)
    chosen = any(flag.startswith("-test.cpu=") for flag in order.test_flags)
    usual = [] if chosen else [f"-test.cpu={all_cpus()}"]
    on_one = [["-test.cpu=1"]] if order.both_ways and all_cpus() > 1 else []
    once: dict[str, _Timing] = {}
    many: dict[str, _Timing] = {}
    for cpus in (*on_one, usual):
        flags = [*cpus, NO_TEST, "-test.count=2", "-test.v"]
        once |= _timings(
            order, package, order.bench, "1x", flags, False, _Progress(package, turns).hear
        )
    turns.running(None)
    # Tests run once, since they may leave things behind. In `go test` they precede benchmarks.
    if chosen and ONLY_BENCHMARKS not in os.environ:
        _timings(order, package, "^$", "1x", [f"-test.cpu={all_cpus()}"], show=False)
    for cpus in (*on_one, usual):
        tests = cpus is usual and not chosen and ONLY_BENCHMARKS not in os.environ
        flags = [*cpus, *([] if tests else [NO_TEST])]
        many |= _timings(order, package, order.bench, _SURVEY_TIME, flags, show=True)
    prints = _fingerprints(order, package, list(many))
    for name, long in many.items():
        short = once.get(name, long)
        # Go ran it for longer than that, so the time that it reports is for a part of a call.
        partial = 0 < long.total_ns < _SURVEY_NS / 2 and long.calls < _MOST_CALLS
        whole = _SURVEY_NS / long.total_ns if partial else 1
        if long.calls < 4 and not order.calls:
            flags = [NO_TEST, f"-test.cpu={cpus_of(order, name)}"]
            again = _timings(order, package, filter_of(name), "4x", flags, show=False)
            long = again.get(name, long)
        slope = (long.total_ns - short.total_ns) / max(long.calls - short.calls, 1)
        call_ns = max(slope, long.total_ns / long.calls / 20, 0.001) * whole
        facts = {
            "call_ps": round(call_ns * 1000),
            "set_up_ns": round(max(short.total_ns * whole - call_ns, 0)),
            "off_clock_ns": round(max(short.wall_ns - short.total_ns, 0)),
            "prints": int(short.prints or long.prints),
        }
        turns.announce(Case.named(f"{package.path}.{name}"))
        told = {"facts": facts, "native": True, **prints.get(name, {})}
        turns.begin(1, math.ceil(call_ns), cpus_of(order, name) > 1, **told)
    turns.running(None)
    return len(many)


def _without_fatal(order: GoTest, package: Package, turns: Turns) -> GoTest:
    """Leave out benchmarks that hung or crashed. Older releases of Go have no flag to skip one."""
    prefix = f"{package.path}."
    fatal = {key.removeprefix(prefix) for key in turns.left_out if key.startswith(prefix)}
    if not fatal:
        return order
    top, slash, inner = order.bench.partition("/")
    with start(
        order, package, "^$", "1x", [f"-test.list={top or '.'}"], subprocess.PIPE
    ) as process:
        listed = process.communicate()[0].decode(errors="replace").split()
    names = [name for name in listed if name.startswith("Benchmark") and name not in fatal]
    return order._replace(bench=f"^({'|'.join(names)})${slash}{inner}")


class _Progress:
    """Tells the launcher what a binary says under `-test.v`: what it runs, and what it skips."""

    def __init__(self, package: Package, turns: Turns) -> None:
        self._path, self._turns, self._said = package.path, turns, ""

    def hear(self, line: str) -> None:
        if begun := re.fullmatch(r"Benchmark[^\s/]*\n", line):
            self._turns.running(Case.named(f"{self._path}.{begun[0].strip()}"))
        elif skip := re.match(r"\s*--- SKIP: (Benchmark\S*)", line):
            self._turns.withdraw(Case.named(f"{self._path}.{skip[1]}"), self._said)
        self._said = line.partition(": ")[2].strip() if line.startswith(" ") else ""


def _fingerprints(
    order: GoTest, package: Package, names: list[str]
) -> dict[str, dict[str, object]]:
    """Take fingerprints if the warm-up is watched. One process covers every number of CPUs."""
    if WATCH not in os.environ:
        return {}
    found = fingerprints_of(order, package)
    of, plain = cache(found.of), (n.removesuffix(f"-{cpus_of(order, n)}") for n in names)
    prints = dict(zip(names, map(of, plain), strict=True))
    found.report()
    return prints


def fingerprints_of(order: GoTest, package: Package) -> "Fingerprints":
    from benchproof.runtimes.go.reach import Fingerprints

    def run(binary: str, name: str, flag: str) -> bool:
        covered, more = package._replace(binary=binary), [NO_TEST, flag]
        more += [f"-test.cpu=1,{all_cpus()}"] if order.both_ways else []
        process = start(order, covered, filter_of(name), _SURVEY_TIME, more, subprocess.DEVNULL)
        return process.wait() == 0

    records, root = (
        Path(os.environ[WATCH], Path(package.binary).stem),
        os.environ["BENCHPROOF_ROOT"],
    )
    return Fingerprints([order.go, *order.build_flags], package.path, records, Path(root), run)


def _timings(
    order: GoTest,
    package: Package,
    bench: str,
    length: str,
    flags: list[str],
    show: bool,
    hear: Callable[[str], None] = lambda _line: None,
) -> dict[str, _Timing]:
    """Run the benchmarks, and return the timing of each one's last repetition."""
    found, lines, name, prints, began = {}, [], "", False, time.perf_counter_ns()
    with start(order, package, bench, length, flags, subprocess.PIPE) as process:
        assert process.stdout
        for line in (raw.decode(errors="replace") for raw in process.stdout):
            lines.append(line)
            hear(line)
            if named := RESULT_NAME.match(line):
                if "-test.cpu=1" in flags:
                    note_on_one_cpu(order, named[0])
                lines.insert(-1, setting(order, named[0]))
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
        check(process.returncode)
    return found
