"""This process's end of the talk with the launcher, which lets two sides take samples in turn.

A message and its answer are a line of JSON each. For a benchmark's samples, the launcher gives the
sides two named pipes, over which they hand over to each other a byte at a time. Without a launcher,
or once the other side has gone, a process goes on alone.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from .clock import pinned
from .policy import ENOUGH, LEFT_OUT, MORE, OWN_WAY, PLENTY, WAITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket as Socket
    from typing import Any

    from .case import Case

VARIABLE = "BENCHPROOF_LAUNCHER"
GO, STOP, ALONE = b"g", b"s", b"a"
"""The first side's answers, and what the launcher writes to end the turns."""


def selected_keys() -> list[str] | None:
    """Return the keys that the launcher wants of a driver, in order, or None for all."""
    path = os.environ.get("BENCH_SELECT")
    if not path:
        return None
    with open(path, encoding="utf-8") as file:
        return file.read().splitlines()


class Partner:
    """A direct line to the other side. The second says its state, and the first decides."""

    def __init__(self, pipes: list[str], first: bool, at_once: bool) -> None:
        # For both reading and writing, so that neither the opening nor a write waits or fails.
        self._in, self._out = (os.open(path, os.O_RDWR) for path in pipes)
        self._first, self._at_once, self._owes_a_turn = first, at_once, False

    def take(self, state: int) -> bool | None:
        """Wait for a turn. Return whether to go on, or None if the other side has gone."""
        if not self._first:
            os.write(self._out, b"%d" % state)
            return {GO: True, STOP: False}.get(os.read(self._in, 1))
        if self._owes_a_turn:
            os.write(self._out, GO)
        if (theirs := os.read(self._in, 1)) == ALONE:
            return None
        states = (state, int(theirs))
        goes_on = min(states) < ENOUGH and PLENTY not in states
        self._owes_a_turn = goes_on and not self._at_once
        if not self._owes_a_turn:
            os.write(self._out, GO if goes_on else STOP)
        return goes_on

    def close(self) -> None:
        os.close(self._in)
        os.close(self._out)


class Turns:
    def __init__(self) -> None:
        self._line: Socket | None = None
        self._partner: Partner | None = None
        self.advice: dict[str, Any] = {}
        """What earlier processes showed of the announced benchmark. Both sides get the same."""
        self.own_way: dict[str, Any] | None = json.loads(os.environ.get(OWN_WAY, "null"))
        self.left_out: list[str] = json.loads(os.environ.get(LEFT_OUT, "[]"))
        self.only_benchmarks = True
        """The process runs nothing else, such as plain tests."""
        self.call_ns = 0
        """The time of one call, as both sides take it to be."""
        self.at_once = False
        """The samples of the benchmark that has begun run at the same time as the other side's."""
        if address := os.environ.get(VARIABLE):
            import socket

            try:
                self._line = socket.socket(socket.AF_UNIX)
                self._line.settimeout(None)
                self._line.connect(address)
            except OSError:
                self.close()

    @property
    def connected(self) -> bool:
        return self._line is not None

    def announce(self, case: Case) -> tuple[bool, bool | None]:
        """Return whether to measure it, and whether to count its allocations, if anyone says."""
        names = {"key": case.key, "name": case.name}
        offer = {"insists": case.insists, "only_benchmarks": self.only_benchmarks}
        answer = self.advice = self._ask({"say": "next", **names, **offer}) or {}
        return (answer["run"], answer["count"]) if answer else (True, None)

    def begin(
        self, evals: int, call_ns: int, parallel: bool, **more: object
    ) -> tuple[int, bool, int | None]:
        """Wait for the other side. Both get one `evals` and `parallel`, and a CPU to share."""
        offer = {"say": "begin", "evals": evals, "call_ns": call_ns, "parallel": parallel, **more}
        plan = self._ask(offer) or {**offer, "cpu": None, "pipes": None}
        self.call_ns, self.at_once = plan["call_ns"], bool(plan["pipes"] and plan["at_once"])
        if plan["pipes"]:
            try:
                self._partner = Partner(plan["pipes"], plan["first"], self.at_once)
            except FileNotFoundError:  # the other side has failed already
                self.at_once = False
        return plan["evals"], plan["parallel"], plan["cpu"]

    @property
    def only_company(self) -> bool:
        """Whether the announced benchmark runs only for what it leaves to a later one."""
        return bool(self.own_way and self.own_way["in_company"] and not self.advice.get("facts"))

    @contextmanager
    def own_turn(self, alone: bool = False) -> Iterator[bool]:
        """Take a long turn, beside the other side's if possible. Yield whether it has threads."""
        parallel, facts = bool(self.advice.get("parallel")), self.advice.get("facts", {})
        alone = bool(alone or facts.get(WAITS) or (self.own_way or {}).get("in_company"))
        with pinned(self.begin(1, 0, parallel, at_once=not alone)[2]):
            self.take(MORE)
            try:
                yield parallel
            finally:
                self.take(PLENTY)

    def tell_steady(self) -> None:
        """Tell the launcher that the first call took no longer than the later ones."""
        self._ask({"say": "steady"})

    def tell_answer(self, digest: int) -> None:
        self._ask({"say": "returned", "digest": digest})

    def tell_queries(self, queries: object) -> None:
        if queries:
            self._ask({"say": "queried", "queries": queries})

    def take(self, state: int) -> bool:
        """Wait for this side's turn. False if there are no more samples to take."""
        goes_on = self._partner.take(state) if self._partner else None
        if not goes_on:
            self._part()
        return state == MORE if goes_on is None else goes_on

    def fail(self, case: Case, problem: str, details: str) -> None:
        names = {"key": case.key, "name": case.name}
        self._ask({"say": "failed", **names, "problem": problem[:300], "details": details[-2000:]})

    def running(self, case: Case | None) -> None:
        """Name the case, if any, that a hang or a crash from now on is due to."""
        self._ask({"say": "running", **({"key": case.key, "name": case.name} if case else {})})

    def withdraw(self, case: Case, reason: str) -> None:
        self._ask({"say": "withdrawn", "key": case.key, "name": case.name, "reason": reason[:300]})

    def remark(self, kind: str, message: str) -> None:
        self._ask({"say": "remark", "kind": kind, "message": message})

    def _part(self) -> None:
        if self._partner:
            self._partner.close()
        self._partner = None

    def close(self) -> None:
        self._part()
        if self._line:
            self._line.close()
        self._line = None

    def _ask(self, message: object) -> Any:
        self._part()
        if self._line:
            try:
                self._line.sendall(
                    json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n"
                )
                return json.loads(self._line.recv(4096) or "null")  # it is short, and in one piece
            except OSError:
                self.close()
        return None
