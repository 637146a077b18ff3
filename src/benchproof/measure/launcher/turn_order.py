"""Letting two sides take their samples in turn, and noting what their benchmarks say.

A side is kept waiting only while the other one is at work. When that one ends, fails, goes on to
another benchmark or takes too long, the waiting side goes on alone.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import asdict

from benchproof.agent.policy import JUST_IN_TIME
from benchproof.agent.records import MOST_ROWS
from benchproof.agent.turns import ALONE
from benchproof.measure.launcher.messages import Advice, Begun, Direction, Fault, Report
from benchproof.measure.launcher.talk import (
    Begin,
    BenchmarkFailed,
    Message,
    Next,
    Queried,
    Remark,
    Returned,
    Running,
    Steady,
    Withdrawn,
)

STOOD_STILL = "a side stood still while the other one waited for it"


Reply = Callable[[object], None]


class _Pipes:
    """Two named pipes, over which a pair hands over without us."""

    def __init__(self, folder: Path) -> None:
        self.paths = [f"{folder}/{time.monotonic_ns()}{name}" for name in "ab"]
        for path in self.paths:
            os.mkfifo(path)
        self._ends = [os.open(path, os.O_RDWR | os.O_NONBLOCK) for path in self.paths]

    @property
    def last_used_ns(self) -> int:
        return max(os.fstat(end).st_mtime_ns for end in self._ends)

    def close(self) -> None:
        """Remove the pipes. A side that has opened them is told, and others find them gone."""
        for path, end in zip(self.paths, self._ends, strict=True):
            Path(path).unlink()
            os.write(end, ALONE)
            os.close(end)


@dataclass(eq=False)
class Client:
    """One process of a side."""

    owner: "_Side"
    reply: Reply
    benchmark: Next = field(default_factory=lambda: Next("", ""))
    running: str = ""
    asking: Begin | None = None
    moved: tuple[int, set[int]] | None = None
    """A thread that we have pinned for it, and the CPUs that it had."""

    def move(self, cpu: int | None) -> None:
        """Pin the asking thread to the CPU or, given None, restore the CPUs that it had."""
        with suppress(OSError):  # it may have ended
            if cpu is None and self.moved:
                (thread, cpus), self.moved = self.moved, None
                os.sched_setaffinity(thread, cpus)
            elif cpu is not None and self.asking and self.asking.thread:
                self.moved = self.asking.thread, os.sched_getaffinity(self.asking.thread)
                os.sched_setaffinity(self.asking.thread, {cpu})


@dataclass(eq=False)
class _Side:
    report: Report = field(default_factory=Report)
    waiting: Client | None = None
    admitted: int = 0
    gone: bool = False


class TurnOrder:
    """The sides are in the round's order, so the first has the first turn of every pair."""

    def __init__(
        self, direction: Direction, sides: int, folder: Path, in_step: bool = True
    ) -> None:
        self._direction, self._folder = direction, folder
        self._places = {key: at for at, key in enumerate(direction.selection or ())}
        self._sides = [_Side() for _ in range(sides)]
        self._pair: list[Client] = []
        self._pipes: _Pipes | None = None
        self._in_step = in_step and sides > 1
        self._at_once = False
        self.only_benchmarks = False
        """A process has said that it runs nothing else."""

    @property
    def at_once(self) -> bool:
        """Both sides are taking a sample now, on one CPU."""
        return self._at_once and bool(self._pair)

    @property
    def keeps_waiting(self) -> bool:
        """One side waits for the other, or may."""
        return bool(self._pair) or any(owner.waiting for owner in self._sides)

    @property
    def last_turn_ns(self) -> int:
        return self._pipes.last_used_ns if self._pipes else 0

    def waits(self, side: int) -> bool:
        return self._sides[side].waiting is not None

    def client(self, side: int, reply: Reply) -> Client:
        return Client(self._sides[side], reply)

    def report(self, side: int) -> Report | None:
        report = self._sides[side].report
        return report if report != Report() else None

    def hear(self, client: Client, message: Message) -> None:
        owner = client.owner
        if owner.gone:  # a process that the command left behind
            client.reply(None)
            return
        self._leave(client)
        if isinstance(message, Begin):
            if owner.waiting or any(other.owner is owner for other in self._pair):
                self.give_up("a side runs several benchmark processes at once")
            client.asking, owner.waiting = message, client
            begun = Begun(client.benchmark.name, message, client.benchmark.insists)
            owner.report.begun[client.benchmark.key] = begun
        else:
            client.reply(self._note(client, message))
        self._advance()

    def hang_up(self, client: Client) -> None:
        if client.owner.waiting is client:
            client.owner.waiting = None
        self._leave(client)
        self._advance()

    def end(self, side: int) -> None:
        owner = self._sides[side]
        owner.gone, owner.waiting = True, None
        self._part()
        self._advance()

    def give_up(self, reason: str) -> None:
        """From now on nobody waits, so the samples may disturb each other."""
        if self._in_step:
            for owner in self._sides:
                owner.report.out_of_step = reason
        self._in_step = False
        self._part()
        self._advance()

    def _leave(self, client: Client) -> None:
        if client in self._pair:
            self._part()

    def _part(self) -> None:
        if self._pipes:
            self._pipes.close()
        self._pair, self._pipes = [], None

    def _note(
        self,
        client: Client,
        message: Message,
    ) -> object:
        owner, report = client.owner, client.owner.report
        if not isinstance(message, Steady | Returned | Queried | Remark):
            report.running.pop(client.running, None)
        if isinstance(message, Next | Running) and message.key:
            client.running, report.running[message.key] = message.key, message.name
        match message:
            case Next():
                client.benchmark = message
                client.move(None)
                report.in_runner |= message.in_runner
                self.only_benchmarks |= message.only_benchmarks
                if self._direction.selection is not None and message.key not in self._places:
                    return {"run": False, "count": False}
                owner.admitted += 1
                if owner.admitted > MOST_ROWS:
                    report.turned_away[message.key] = message.name
                count = message.key in self._direction.counted
                return {
                    "run": owner.admitted <= MOST_ROWS,
                    "count": count,
                    "survey": self._direction.survey,
                    "spare_ns": self._direction.spare_ns,
                    "pace": vars(JUST_IN_TIME),
                    **asdict(self._direction.advice.get(message.key) or Advice()),
                }
            case Steady():
                report.steady.add(client.benchmark.key)
            case Returned():
                report.answers[client.benchmark.name] = message.digest
            case Queried():
                report.queries[client.benchmark.key] = message.queries
            case BenchmarkFailed():
                fault = Fault(message.name, message.problem, message.details)
                report.failed.setdefault(message.key, fault)
            case Withdrawn():
                report.begun.pop(message.key, None)
                report.turned_away.pop(message.key, None)
                report.skipped[message.key] = (message.name, message.reason)
            case Remark():
                report.remarks[message.kind] = message.message
        return None

    def _advance(self) -> None:
        if self._pair:
            return
        for client in () if self._in_step else self._waiting():
            self._begin([client])
        waiting = self._waiting()
        if not waiting or len(waiting) < sum(not owner.gone for owner in self._sides):
            return
        if len({client.benchmark.key for client in waiting}) > 1:
            # The other side has passed over the earlier one, and will not come back to it.
            waiting = [min(waiting, key=lambda client: self._places.get(client.benchmark.key, 0))]
        self._begin(waiting)

    def _begin(self, clients: list[Client]) -> None:
        offers = [client.asking for client in clients if client.asking]
        parallel = any(offer.parallel for offer in offers)
        cpu, call_ns = None if parallel else self._direction.cpu, min(o.call_ns for o in offers)
        self._at_once = cpu is not None and all(offer.at_once for offer in offers)
        plan = {
            "evals": min(offer.evals for offer in offers),
            "parallel": parallel,
            "cpu": cpu,
            "call_ns": call_ns,
            "at_once": self._at_once,
            "quota": vars(JUST_IN_TIME.quota(call_ns, self._direction.spare_ns)),
        }
        if len(clients) > 1:
            self._pair, self._pipes = clients, _Pipes(self._folder)
        for client, way in zip(clients, (1, -1), strict=False):
            client.move(cpu)
            client.asking = client.owner.waiting = None
            pipes = self._pipes and self._pipes.paths[::way]
            client.reply(plan | {"pipes": pipes, "first": way > 0})

    def _waiting(self) -> list[Client]:
        return [owner.waiting for owner in self._sides if owner.waiting]
