"""Runs one side's Go benchmarks in turn with the other side's, and prints what `go test` would.

A test binary writes twice between two repetitions: the result of one, then the name of the next.
Its output is a pipe with room for one write, so it stands still at the second until we read on.
That is outside its clock, and needs no signal.

Unless the user has chosen the CPUs, each benchmark runs as under `-cpu=1,N`. On one CPU its work is
measured finely. On all it is far noisier, and so is watched only for large changes.
"""

import fcntl
import json
import math
import os
import select
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchproof.agent.case import Case
from benchproof.agent.clock import pinned
from benchproof.agent.policy import COMPILED, FRESH_LAYOUT, MORE, PLENTY
from benchproof.agent.reach import WATCH
from benchproof.agent.system import LINUX
from benchproof.agent.turns import Turns, selected_keys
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
from benchproof.runtimes.go.own_way import as_go_does
from benchproof.runtimes.go.survey import fingerprints_of, survey

_LONGEST_REPETITION_NS = 1e9
# What a benchmark does before its loop is on its clock. It may take this share of a repetition.
_SET_UP_SHARE = 0.1
_MOST_PROCESSES = 10
# Go collects before each repetition. Some processes then hand their heap back to the system while
# they stand still, and take twice as long for fetching it again. A long run never does that.
_KEEP_PAGES = "madvdontneed=0"


def main() -> None:
    step, order = sys.argv[1], GoTest(*json.loads(sys.argv[2]))
    index = Path(order.folder, "packages.json")
    if step == "build" and WATCH in os.environ:
        for one in json.loads(index.read_text()):
            fingerprints_of(order, Package(*one)).build()
        return
    if step == "build":
        index.parent.mkdir(parents=True)
        index.write_text(json.dumps(list(_build(order))))
        return
    packages, turns = [Package(*one) for one in json.loads(index.read_text())], Turns()
    if not turns.own_way:
        os.environ["GODEBUG"] = f"{_KEEP_PAGES},{os.environ.get('GODEBUG', '')}"
    if (keys := selected_keys()) is not None:
        for package in packages:
            own = [key for key in keys if key.startswith(f"{package.path}.Benchmark")]
            if turns.own_way:
                as_go_does(order, package, own, turns)
            for key in () if turns.own_way else own:
                _measure(order, package, key, turns)
    elif not sum(survey(order, package, turns) for package in packages):
        sys.exit(f"no benchmark matches -bench={order.bench}")
    turns.running(None)
    print("PASS")


def _build(order: GoTest) -> Iterator[Package]:
    listing = [order.go, "list", *order.build_flags, "-f", "{{.ImportPath}} {{.Dir}}"]
    found = subprocess.run([*listing, *order.packages], stdout=subprocess.PIPE, text=True)
    check(found.returncode)
    for number, line in enumerate(found.stdout.splitlines()):
        path, _, folder = line.partition(" ")
        binary = f"{order.folder}/{number}.test"
        if any(b"func Benchmark" in file.read_bytes() for file in Path(folder).glob("*_test.go")):
            flags = ["-c", "-vet=off", "-o", binary, *order.build_flags]
            check(subprocess.call([order.go, "test", *flags, path]))
        if Path(binary).exists():  # build tags may have left it without any test
            yield Package(path, folder, binary)


def _measure(order: GoTest, package: Package, key: str, turns: Turns) -> None:
    name = key[len(package.path) + 1 :]
    if not turns.announce(Case.named(key))[0]:
        return
    facts = turns.advice["facts"]
    call_ns = max(facts["call_ps"], 1) / 1000
    length = min(max(COMPILED.sample, facts["set_up_ns"] / _SET_UP_SHARE), _LONGEST_REPETITION_NS)
    calls = order.calls or min(math.ceil((order.duration_ns or length) / call_ns), 10**9)
    cpus = cpus_of(order, name)
    cost_ns = calls * call_ns + facts["set_up_ns"] + 2 * facts["off_clock_ns"]
    count = order.repetitions or COMPILED.planned(cost_ns)
    if facts.get(FRESH_LAYOUT):
        package = relinked(order, package)
    sys.stdout.write(setting(order, name))
    with pinned(turns.begin(calls, math.ceil(call_ns), cpus > 1)[2]):
        _repeat(partial(_Repetitions, order, package, name, calls), count, facts["prints"], turns)


def _repeat(
    begin: Callable[[int, bool], "_Repetitions"], count: int, prints: bool, turns: Turns
) -> None:
    # What it prints on the clock would hold it there, so then each turn is a whole process.
    held = LINUX and not prints
    processes, each = (1, count) if held else (min(count, _MOST_PROCESSES), 1)
    for last in range(processes - 1, -1, -1):
        turns.take(MORE)
        run = begin(each, held)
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
        self, order: GoTest, package: Package, name: str, calls: int, count: int, held: bool
    ) -> None:
        self._name, self._held, self._output = name, held, b""
        if held:
            self._pipe, theirs = os.pipe2(os.O_DIRECT | os.O_CLOEXEC)
            fcntl.fcntl(theirs, fcntl.F_SETPIPE_SZ, 1)
        else:
            self._pipe, theirs = os.pipe()
        flags = [f"-test.count={count}", NO_TEST, f"-test.cpu={cpus_of(order, name)}"]
        flags += without_longer(package, name)
        self._process = start(order, package, filter_of(name), f"{calls}x", flags, theirs)
        os.close(theirs)

    def advance(self) -> None:
        """Run until one more result is written, which is left in the pipe, or else to the end."""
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
        check(self._process.wait())
