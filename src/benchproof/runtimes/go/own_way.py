"""For the audit: Go itself finds the number of calls, as under `go test`."""

import os
import re
import select
import subprocess
import sys
import time
from bisect import bisect_left
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchproof.agent.case import Case
from benchproof.agent.policy import FRESH_LAYOUT, ONLY_BENCHMARKS
from benchproof.agent.turns import Turns
from benchproof.runtimes.go.binary import (
    NO_TEST,
    GoTest,
    Package,
    check,
    cpus_of,
    filter_of,
    relinked,
    setting,
    start,
    without_longer,
)

_USUAL_NS = 1e9
_ON_ALL_CPUS = 1 / 4  # of the length, since the sides cannot run at once there
_BRIEF = 0.05
_LOOK_SECONDS = 0.005
_TIME = re.compile(r"(\d+)\t\s*([\d.]+) ns/op")
_FIGURE = re.compile(r"([\d.]+) (ns/op|MB/s)")


class _Look(NamedTuple):
    at_ns: int
    cpu_ns: int
    queue_ns: int


def as_go_does(order: GoTest, package: Package, keys: list[str], turns: Turns) -> None:
    """Run the benchmarks in Go's own loop. Those that only keep others company have no facts."""
    assert turns.own_way
    before: list[str] = []
    for key in keys:
        turns.announce(Case.named(key))
        name, facts = key[len(package.path) + 1 :], turns.advice.get("facts")
        cpus = cpus_of(order, name)
        before = [*before, name] if turns.own_way["in_company"] else [name]
        if not facts:
            continue
        share, coarse = turns.own_way["share"], order.both_ways and cpus > 1
        share = min(share, max(share * _ON_ALL_CPUS, _BRIEF)) if coarse else share
        duration_ns = max(round((order.duration_ns or _USUAL_NS) * share), 1)
        length = f"{order.calls}x" if order.calls else f"{duration_ns}ns"
        tests = turns.own_way["in_company"] and ONLY_BENCHMARKS not in os.environ
        flags = [f"-test.cpu={cpus}", *([] if tests else [NO_TEST]), *without_longer(package, name)]
        bench = "|".join(filter_of(one) for one in before if cpus_of(order, one) == cpus)
        built = relinked(order, package) if facts.get(FRESH_LAYOUT) else package
        with turns.own_turn() as parallel:
            process = start(order, built, bench, length, flags, subprocess.PIPE)
            printed, looks = _follow(process)
        sys.stdout.write(setting(order, name) + _last_result(printed, [] if parallel else looks))
        check(process.wait())


def _follow(process: subprocess.Popen[bytes]) -> tuple[str, list[_Look]]:
    """Return what the process prints, and its threads' times until its last result."""
    assert process.stdout
    printed, looks, last = b"", list[_Look](), 0
    while True:
        ready = select.select([process.stdout], [], [], _LOOK_SECONDS)[0]
        with suppress(OSError, ValueError):  # it has ended, or this is not Linux
            tasks = Path(f"/proc/{process.pid}/task").iterdir()
            times = [(task / "schedstat").read_text().split()[:2] for task in tasks]
            cpu, queue = (sum(map(int, column)) for column in zip(*times, strict=True))
            if not looks or cpu >= looks[-1].cpu_ns:  # threads that have ended are missing
                looks.append(_Look(time.perf_counter_ns(), cpu, queue))
        if ready and not (written := os.read(process.stdout.fileno(), 65536)):
            return printed.decode(errors="replace"), looks[:last]
        if ready:
            printed += written
            last = len(looks) if b" ns/op" in written else last


def _last_result(printed: str, looks: list[_Look]) -> str:
    """Keep only the last result, less the time for which other programs had its CPU."""
    lines = printed.splitlines(keepends=True)
    results = [at for at, line in enumerate(lines) if re.search(r"\d\t\s*[\d.]+ \S", line)]
    if results and (timed := _TIME.search(lines[results[-1]])) and len(looks) > 1:
        end = looks[-1]
        began = end.at_ns - int(timed[1]) * float(timed[2])
        first = looks[min(bisect_left(looks, (began,)), len(looks) - 2)]
        wall, cpu, queue = (after - before for before, after in zip(first, end, strict=True))
        share = max(wall - queue, min(cpu, wall), wall / 100) / wall

        def own(figure: re.Match[str]) -> str:
            return (
                f"{float(figure[1]) * share ** (1 if figure[2] == 'ns/op' else -1):f} {figure[2]}"
            )

        lines[results[-1]] = _FIGURE.sub(own, lines[results[-1]])
    if results[1:]:
        headers = [line for line in lines[: results[0]] if not line.startswith("Benchmark")]
        lines = [*headers, *lines[results[-2] + 1 :]]
    return "".join(lines)
