"""Letting two sides take their samples in turn, and noting what their benchmarks say.

A side is kept waiting only while the other one is at work. When that one ends, fails, goes on to
another benchmark or takes too long, the waiting side goes on alone.
"""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import asdict

from benchproof.bench.records import MOST_ROWS
from benchproof.bench.turns import finished
from benchproof.measure.launcher.messages import Advice, Begun, Direction, Fault, Report
from benchproof.measure.launcher.talk import (
    Begin,
    Failed,
    Message,
    Next,
    Remark,
    Steady,
    Stuck,
    Withdrawn,
)

STOOD_STILL = "a side stood still while the other one waited for it"


class Reply(Protocol):
    def __call__(self, answer: object, attached: socket.socket | None = ..., /) -> None: ...


@dataclass(eq=False)
class Client:
    """One process of a side."""

    owner: "_Side"
    reply: Reply
    benchmark: Next = field(default_factory=lambda: Next("", ""))
    asking: Begin | int | None = None
    moved: tuple[int, set[int]] | None = None
    """A thread that we have pinned for it, and the CPUs that it had."""

    def move(self, cpu: int | None) -> None:
        """With None, back."""
        with suppress(OSError):  # it may have ended
            if cpu is None and self.moved:
                (thread, cpus), self.moved = self.moved, None
                os.sched_setaffinity(thread, cpus)
            elif cpu is not None and isinstance(self.asking, Begin) and self.asking.thread:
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

    def __init__(self, direction: Direction, sides: int, in_step: bool = True) -> None:
        self._direction = direction
        self._places = {key: at for at, key in enumerate(direction.selection or ())}
        self._sides = [_Side() for _ in range(sides)]
        self._pair: list[Client] = []
        self._turns = 0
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
        return any(owner.waiting for owner in self._sides)

    def waits(self, side: int) -> bool:
        return self._sides[side].waiting is not None

    def client(self, side: int, reply: Reply) -> Client:
        return Client(self._sides[side], reply)

    def report(self, side: int) -> Report | None:
        report = self._sides[side].report
        return report if report != Report() else None

    def hear(self, client: Client, message: Message) -> None:
        owner = client.owner
        if isinstance(message, int) and client in self._pair:
            client.asking, owner.waiting = message, client
            self._next_turn()
            return
        if owner.gone:  # a process that the command left behind
            client.reply(None)
            return
        self._leave(client)
        if isinstance(message, int | Begin):
            if owner.waiting or any(other.owner is owner for other in self._pair):
                self.give_up("a side runs several benchmark processes at once")
            client.asking, owner.waiting = message, client
            if isinstance(message, Begin):
                begun = Begun(client.benchmark.name, message, client.benchmark.insists)
                owner.report.begun[client.benchmark.key] = begun
        elif isinstance(message, Stuck):
            client.reply(None)
            self.give_up(STOOD_STILL)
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
        owner.gone, owner.waiting, self._pair = True, None, []
        self._advance()

    def give_up(self, reason: str) -> None:
        """From now on nobody waits, so the samples may disturb each other."""
        if self._in_step:
            for owner in self._sides:
                owner.report.out_of_step = reason
        self._in_step, self._pair = False, []
        self._advance()

    def _leave(self, client: Client) -> None:
        if client in self._pair:
            self._pair = []

    def _note(self, client: Client, message: Next | Steady | Failed | Withdrawn | Remark) -> object:
        owner, report = client.owner, client.owner.report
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
                    **asdict(self._direction.advice.get(message.key) or Advice()),
                }
            case Steady():
                report.steady.add(client.benchmark.key)
            case Failed():
                fault = Fault(message.name, message.problem, message.details)
                report.failed.setdefault(message.key, fault)
            case Withdrawn():
                report.begun.pop(message.key, None)
                report.turned_away.pop(message.key, None)
            case Remark():
                report.remarks[message.kind] = message.message
        return None

    def _advance(self) -> None:
        if self._pair:
            self._next_turn()
            return
        for client in self._waiting():
            if isinstance(client.asking, int):
                self._answer(client, None)
            elif not self._in_step:
                self._begin([client])
        waiting = self._waiting()
        if not waiting or len(waiting) < sum(not owner.gone for owner in self._sides):
            return
        if len({client.benchmark.key for client in waiting}) > 1:
            # The other side has passed over the earlier one, and will not come back to it.
            waiting = [min(waiting, key=lambda client: self._places.get(client.benchmark.key, 0))]
        self._begin(waiting)

    def _begin(self, clients: list[Client]) -> None:
        offers = [client.asking for client in clients if isinstance(client.asking, Begin)]
        parallel = any(offer.parallel for offer in offers)
        plan = {
            "paired": len(clients) > 1,
            "evals": min(offer.evals for offer in offers),
            "parallel": parallel,
            "cpu": None if parallel else self._direction.cpu,
            "call_ns": min(offer.call_ns for offer in offers),
        }
        for client in clients:
            client.move(plan["cpu"])
        self._pair, self._turns = clients if len(clients) > 1 else [], 0
        self._at_once = plan["cpu"] is not None and all(offer.at_once for offer in offers)
        if self._pair and all(offer.direct for offer in offers):
            plan["at_once"] = self._at_once
            for client, end in zip(clients, socket.socketpair(), strict=True):
                own = {"first": client is clients[0], "patience": self._direction.patience}
                client.asking = client.owner.waiting = None
                with end:
                    client.reply(plan | own, end)
            return
        for client in clients:
            self._answer(client, plan)

    def _next_turn(self) -> None:
        pair, states = self._pair, [v.asking for v in self._pair if isinstance(v.asking, int)]
        if len(states) < len(pair):
            return
        if self._turns % 2 == 0 and finished(states):
            self._pair = []
            for client in pair:
                self._answer(client, False)
        else:
            self._turns += 1
            self._answer(pair[(self._turns - 1) % 2], True)

    def _waiting(self) -> list[Client]:
        return [owner.waiting for owner in self._sides if owner.waiting]

    def _answer(self, client: Client, answer: object) -> None:
        client.asking = client.owner.waiting = None
        client.reply(answer)
