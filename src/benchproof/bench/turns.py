"""This process's end of the talk with the launcher, which lets two sides take samples in turn.

A message and its answer are a line of JSON each. The two ends may be of different releases, so
messages only ever gain fields. Without a launcher, or once it is gone, a process goes on alone.

If both sides offer it, the launcher gives them a line of their own for a benchmark's samples.
"""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from socket import socket as Socket
    from typing import Any

    from .case import Case

VARIABLE = "BENCHPROOF_REFEREE"  # released libraries read this name
MORE, ENOUGH, PLENTY = range(3)
"""What a side says before a sample: it needs more, could stop, or must."""

_GO, _STOP = b"g", b"s"


def finished(states: Sequence[int]) -> bool:
    return min(states) >= ENOUGH or PLENTY in states


class _Partner:
    """The other side itself. The second says its state, and the first decides for both."""

    def __init__(self, line: Socket, first: bool, patience: float, at_once: bool = False) -> None:
        self._at_once = at_once
        self.line, self._first, self._owes_a_turn = line, first, False
        line.settimeout(patience or None)

    def take(self, state: int) -> bool | None:
        """None if it has gone. Raises if it stands still."""
        line = self.line
        try:
            if not self._first:
                line.send(b"%d" % state)
                return {_GO: True, _STOP: False}.get(line.recv(1))
            if self._owes_a_turn:
                line.send(_GO)
            if not (theirs := line.recv(1)):
                return None
            goes_on = not finished((state, int(theirs)))
            self._owes_a_turn = goes_on and not self._at_once
            if not self._owes_a_turn:
                line.send(_GO if goes_on else _STOP)
        except ConnectionError:
            return None
        return goes_on


class Turns:
    def __init__(self) -> None:
        self._line: Socket | None = None
        self._paired = False
        self._partner: _Partner | None = None
        self._handed: Socket | None = None
        self.advice: dict[str, Any] = {}
        """What earlier processes showed of the announced benchmark. Both sides get the same."""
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
        """Whether to measure it, and whether to count its allocations, if anyone says."""
        names = {"key": case.key, "name": case.name}
        offer = {"insists": case.insists, "only_benchmarks": self.only_benchmarks}
        answer = self.advice = self._ask({"say": "next", **names, **offer}) or {}
        return (answer["run"], answer["count"]) if answer else (True, None)

    def begin(
        self, evals: int, call_ns: int, parallel: bool, **more: object
    ) -> tuple[int, bool, int | None]:
        """Wait for the other side. Both get one `evals` and `parallel`, and a CPU to share."""
        offer = {"say": "begin", "evals": evals, "call_ns": call_ns, "parallel": parallel, **more}
        plan = self._ask({**offer, "direct": True}) or {**offer, "paired": False, "cpu": None}
        self._paired = plan["paired"]
        self.call_ns = plan.get("call_ns", call_ns)
        self.at_once = bool(self._handed and plan.get("at_once"))
        if self._handed:
            self._partner = _Partner(self._handed, plan["first"], plan["patience"], self.at_once)
        return plan["evals"], plan["parallel"], plan["cpu"]

    def tell_steady(self) -> None:
        """The first call took no longer than the later ones."""
        if "steady" in self.advice:
            self._ask({"say": "steady"})

    def take(self, state: int) -> bool:
        """Wait for this side's turn. False if there are no more samples to take."""
        if self._partner:
            try:
                if (goes_on := self._partner.take(state)) is not None:
                    if not goes_on:
                        self._part()
                    return goes_on
            except OSError:
                self._ask({"say": "stuck"})
            self._part()
        answer = self._exchange(b"%d" % state) if self._paired else b""
        self._paired = answer == b"true"
        return answer != b"false" and (self._paired or state == MORE)

    def fail(self, case: Case, problem: str, details: str) -> None:
        names = {"key": case.key, "name": case.name}
        self._ask({"say": "failed", **names, "problem": problem[:300], "details": details[-2000:]})

    def withdraw(self, case: Case) -> None:
        self._ask({"say": "withdrawn", "key": case.key})

    def remark(self, kind: str, message: str) -> None:
        self._ask({"say": "remark", "kind": kind, "message": message})

    def _part(self) -> None:
        if self._handed:
            self._handed.close()
            self._handed, self._partner, self._paired = None, None, False

    def close(self) -> None:
        self._part()
        if self._line:
            self._line.close()
        self._line = None

    def _ask(self, message: object) -> Any:
        self._part()
        text = json.dumps(message, ensure_ascii=False)
        return json.loads(self._exchange(text.encode(errors="replace")) or "null")

    def _exchange(self, message: bytes) -> bytes:
        if self._line:
            try:
                self._line.sendall(message + b"\n")
                # An answer is short, and sent in one piece.
                answer, attached, _, _ = self._line.recvmsg(4096, 64)
                for _, _, number in attached:
                    self._handed = type(self._line)(fileno=int.from_bytes(number, sys.byteorder))
                    self._handed.set_inheritable(False)
                return answer.strip()
            except OSError:
                self.close()
        return b""
