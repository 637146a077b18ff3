"""Runs one side's JMH, whose forks take turns with the other side's, an iteration at a time.

`BenchproofTurns.java` holds a fork after each iteration, and lets us set the length of its stages.
Both sides warm up at the same time, until their compilers are done. Each round has fresh forks.
"""

import math
import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from benchproof import host
from benchproof.agent.case import Case
from benchproof.agent.policy import JVM, MORE, PLENTY, WAITS
from benchproof.agent.turns import Turns, selected_keys
from benchproof.errors import UnreadableResults
from benchproof.importers import jmh
from benchproof.importers.live import Live
from benchproof.importers.quantities import quantity
from benchproof.measure.kinds.suite import RESULTS
from benchproof.measure.launcher import procfs
from benchproof.model.results import Figure, Results
from benchproof.runtimes.jvm.jmh import PLUG_IN, JmhCommand, as_on_all_cpus

_WARM_ITERATION_NS, _BRIEFEST_NS, _USUAL_NS = 20_000_000, 1000, 1e9
_LONGEST_WARM_UP_NS = 20e9
_COMPILING, _STEADY, _COMPUTES, _PARALLEL = 0.15, 1.05, 0.7, 1.4
_MANY_FAULTS_A_SECOND, _IN_THE_KERNEL = 5000, 0.1
_POLL_SECONDS = 0.05
_ENOUGH = 10**6
_FLAGS = {"-f": "1", "-wf": "0", "-w": "20ms", "-r": "10ms"}


class _Iteration(NamedTuple):
    figure: Figure
    at_ns: int
    cpu_ns: int
    compiled_ns: int
    queued_ns: int
    faults: int
    kernel_ns: int
    own: float
    """The share of its time in which no other program kept it from a CPU."""

    def scaled(self, share: float) -> Figure:
        rate = self.figure.traits.higher_is_better
        return replace(self.figure, value=self.figure.value * (1 / share if rate else share))

    @property
    def cost(self) -> float:
        value = self.figure.value
        return 1e9 / value if self.figure.traits.higher_is_better else value


class _Ended(Exception):
    """The fork has ended before its time."""


class _Line:
    """The named pipes to whichever fork is running."""

    def __init__(self, folder: Path) -> None:
        for name in ("up", "down"):
            os.mkfifo(folder / name)
        self._up, self._down = (os.open(folder / name, os.O_RDWR) for name in ("up", "down"))
        self.host: subprocess.Popen[bytes] | None = None
        self.heard: list[str] = []

    def listen(self) -> None:
        """Wait for a message and put it in `heard`, which is empty once JMH has ended."""
        text = b""
        while not text.endswith(b"\n"):
            if select.select([self._up], [], [], _POLL_SECONDS)[0]:
                text += os.read(self._up, 65536)
            elif not self.host or self.host.poll() is not None:
                self.heard = []
                return
        self.heard = text[:-1].decode().replace("\1", "\n").split("\0")

    def answer(self, *numbers: float) -> None:
        os.write(self._down, f"{' '.join(str(round(n)) for n in numbers)}\n".encode())
        self.listen()


class _Fork:
    """A JVM that is held from its first message on, except while one of these methods runs."""

    def __init__(self, line: _Line) -> None:
        pid, *stages, method, self.mode, threads = line.heard[1:9]
        params = dict(zip(line.heard[9::2], line.heard[10::2], strict=True))
        self.name = jmh.name_of(method, params, self.mode, int(threads))
        self.pid, self.threads, self._line = int(pid), int(threads), line
        self.warm_ups, self.warm_ns, self.iterations, self.iteration_ns = map(int, stages)
        self._warmed = self._measured = self._queued_ns = 0

    def warm(self, ns: float) -> _Iteration:
        self._warmed += 1
        return self._go(self._warmed + 1, ns, _ENOUGH, ns)

    def measure(self, ns: float) -> _Iteration:
        self._measured += 1
        return self._go(self._warmed, ns, _ENOUGH, ns)

    def finish(self) -> None:
        """JMH must know beforehand which iteration is the last, since that tears down."""
        last = self._measured + 1
        if self._line.heard and not (self._warmed or self._measured):  # its first one has begun
            self._warmed = min(self.warm_ups, 1)
            self._line.answer(self._warmed, _BRIEFEST_NS, last, _BRIEFEST_NS)
        while self._line.heard[:1] == ["done"]:
            self._line.answer(self._warmed, _BRIEFEST_NS, last, _BRIEFEST_NS)

    def _go(self, *stages: float) -> _Iteration:
        before = procfs.schedules(self.pid)
        self._line.answer(*stages)
        match self._line.heard:
            case ["done", compiled, score, unit, timed, made] if float(score) > 0:
                what = quantity(unit)
                figure = Figure(self.name, what.metric, what.traits, float(score) * what.scale)
                worked, queued = _busiest(before, procfs.schedules(self.pid))
                self._queued_ns += queued
                clocks = time.perf_counter_ns(), procfs.cpu_ns(self.pid), int(compiled) * 10**6
                one = _Iteration(figure, *clocks, self._queued_ns, *procfs.kernel_work(self.pid), 1)
                # JMH reads the wall clock, and makes some calls before and after those it times.
                share = int(timed) / max(int(made), 1)
                return one._replace(own=own_share(one.cost * int(timed), worked * share, queued))
        raise _Ended


def own_share(took: float, worked: float, queued: float) -> float:
    """Of the time off a CPU, only the wait for one is forgiven: a sleep or a pause still counts."""
    return 1 - min(queued, took - worked) / took if took > worked > 0 else 1


def _busiest(
    before: dict[int, procfs.SchedulerTimes], after: dict[int, procfs.SchedulerTimes]
) -> tuple[int, int]:
    """Return how long the busiest thread was on a CPU, and how long it waited for one."""
    since = ((now, before.get(thread, (0, 0))) for thread, now in after.items())
    return max(((now[0] - old[0], now[1] - old[1]) for now, old in since), default=(0, 0))


def main() -> None:
    order, turns = msgspec.json.decode(sys.argv[1], type=JmhCommand), Turns()
    with tempfile.TemporaryDirectory(prefix="benchproof-") as folder:
        results = _Side(order, turns).run(Path(folder))
    Path(os.environ[RESULTS]).write_bytes(msgspec.json.encode(results))


class _Side:
    def __init__(self, order: JmhCommand, turns: Turns) -> None:
        self._order, self._turns = order, turns
        self._given = {word.partition("=")[0] for word in order.arguments}
        self._taken: dict[str, list[Figure]] = {}
        self._broken: list[str] = []

    def run(self, folder: Path) -> Results:
        line, output, printed = _Line(folder), folder / "output", folder / "printed"
        env = os.environ | as_on_all_cpus(os.environ) | {"BENCHPROOF_JMH": str(folder)}
        live = Live(jmh.FORMAT, 1)
        words, _ = live.direct(self._command(), env, output, selected_keys(), ())
        with printed.open("wb") as file:
            line.host = subprocess.Popen(words, env=env, stdout=file, stderr=file)
        line.listen()
        while line.heard:
            self._serve(_Fork(line))
        self._turns.running(None)
        said = printed.read_text(errors="replace")
        try:
            found = live.read("", output, printed, None)
        except UnreadableResults as error:
            sys.exit(f"{said[-2000:]}\n{error}")
        # Its own figures hold the last iteration, which only tears down and may have no score.
        found.failed = dict.fromkeys(self._broken, "its fork ended early") | jmh.FORMAT.failures(
            said
        )
        for name, problem in found.failed.items():
            self._turns.fail(
                Case.named(name), problem, said[max(said.find("<failure>"), 0) :][:2000]
            )
        if line.host.wait() and not found.failed:
            sys.exit(said[-2000:])
        return Results(format="jmh", figures=list(self._figures(found)))

    def _command(self) -> tuple[str, ...]:
        order = self._order
        ours = ["-prof", PLUG_IN, *jmh.flags_unless_given(tuple(order.arguments), _FLAGS)]
        return (*order.java, "-cp", order.class_path, PLUG_IN, *order.arguments, *ours)

    def _figures(self, found: Results) -> Iterator[Figure]:
        """Yield our timings, and from JMH's own results what its profilers have counted."""
        for taken in self._taken.values():
            values = tuple(figure.value for figure in taken)
            yield replace(taken[0], value=median(values), turns=values)
        ours = {taken[0].benchmark for taken in self._taken.values()}
        for one in found.figures:
            others = one.benchmark in ours and not one.traits.is_speed
            if others and one.benchmark not in found.failed:
                yield replace(one, value=median(one.samples or [one.value]), samples=(), span=None)

    def _serve(self, fork: _Fork) -> None:
        turns = self._turns
        try:
            if turns.announce(Case.named(fork.name))[0] and not turns.only_company:
                taken = self._measure(fork)
                self._taken.setdefault(f"{fork.name}\0{fork.mode}", []).extend(taken)
        except _Ended:
            self._broken.append(fork.name)
            turns.running(None)
        fork.finish()

    def _measure(self, fork: _Fork) -> list[Figure]:
        turns = self._turns
        if fork.mode == "ss":  # it is meant to be cold
            turns.begin(1, 1, True, facts={WAITS: 1})
            turns.take(MORE)
            for _ in range(fork.warm_ups):
                fork.warm(1)
            taken = [fork.measure(1).figure for _ in range(fork.iterations)]
            turns.take(PLENTY)
            return taken
        first, last = self._warm_up(fork)
        wall, cpu = last.at_ns - first.at_ns, last.cpu_ns - first.cpu_ns
        wall -= min(last.queued_ns - first.queued_ns, max(wall - cpu, 0))
        working = cpu - (last.compiled_ns - first.compiled_ns)
        parallel = fork.threads > 1 or working > wall * _PARALLEL
        if turns.own_way:
            return [self._at_length(fork)]
        surveying = turns.advice.get("survey")
        parallel |= bool(turns.advice.get("parallel"))
        facts = {WAITS: int(cpu < wall * _COMPUTES)} if surveying else {}
        place = turns.begin(1, math.ceil(last.cost), parallel, facts=facts)[2]
        if surveying:
            return [last.figure if parallel else last.scaled(last.own)]
        ns = fork.iteration_ns if "-r" in self._given else JVM.sample
        quota, taken, began = JVM.quota(turns.call_ns), [], time.perf_counter_ns()
        procfs.move(fork.pid, [] if place is None else [place])
        while True:
            spent = (time.perf_counter_ns() - began) / 2
            state = quota.state(len(taken), spent, spent)
            if "-i" in self._given:
                state = MORE if len(taken) < fork.iterations else PLENTY
            if not turns.take(state):
                return taken or [last.figure]
            one = fork.measure(ns)
            taken.append(one.figure if parallel else one.scaled(one.own))

    def _warm_up(self, fork: _Fork) -> tuple[_Iteration, _Iteration]:
        """Warm the fork up, and return the iterations at both ends of the last third."""
        chosen = "-wi" in self._given or not fork.warm_ups
        ns = fork.warm_ns if "-w" in self._given else _WARM_ITERATION_NS
        seen = [fork.warm(ns)] if fork.warm_ups else [fork.measure(ns)]
        while len(seen) < fork.warm_ups if chosen else not _settled(seen):
            seen.append(fork.warm(ns))
        if not chosen and seen[-1].at_ns - seen[0].at_ns > _LONGEST_WARM_UP_NS:
            message = f"{fork.name} was still warming up after 20 s; -wi and -w set its warm-up"
            self._turns.remark("not_warm", message)
        return seen[len(seen) * 2 // 3 - 1], seen[-1]

    def _at_length(self, fork: _Fork) -> Figure:
        """Take a long sample for the audit. Beside the other side, only its own time counts."""
        turns, share = self._turns, (self._turns.own_way or {})["share"]
        with turns.own_turn():
            procfs.move(fork.pid, host.usable_cpus())
            shared, began, cpu_ns = turns.at_once, time.perf_counter_ns(), procfs.cpu_ns(fork.pid)
            one = fork.measure(share * _USUAL_NS)
        return one.scaled(min((one.cpu_ns - cpu_ns) / (one.at_ns - began), 1) if shared else 1)


def _settled(seen: list[_Iteration]) -> bool:
    """Tell whether the last third was no faster, with little compiling and little new memory.

    Code that allocates can run at a tenth of its speed until it has touched the whole heap once.
    """
    third, spent = len(seen) // 3, seen[-1].at_ns - seen[0].at_ns
    if not third or spent < JVM.warm_up:
        return False
    middle, late, before = seen[-2 * third : -third], seen[-third:], seen[-third - 1]
    last, wall = late[-1], late[-1].at_ns - before.at_ns
    compiling = last.compiled_ns - before.compiled_ns > wall * _COMPILING
    many_faults = last.faults - before.faults > wall / 1e9 * _MANY_FAULTS_A_SECOND
    growing = many_faults and last.kernel_ns - before.kernel_ns > wall * _IN_THE_KERNEL
    falling = min(one.cost for one in middle) > min(one.cost for one in late) * _STEADY
    return spent > _LONGEST_WARM_UP_NS or not (falling or compiling or growing)
