"""This process's end of the talk with the referee, who lets two sides take samples in turn.

A message and its answer are a line of JSON each. The two ends may be of different releases, so
messages only ever gain fields. Without a referee, or once it is gone, a process goes on alone.
"""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket as Socket
    from typing import Any

    from .suite import Case

VARIABLE = "BENCHPROOF_REFEREE"
MORE, ENOUGH, PLENTY = range(3)
"""What a side says before a sample: it needs more, could stop, or must."""


class Turns:
    def __init__(self) -> None:
        self._line: Socket | None = None
        self._paired = False
        self.known_call_ns = 0
        """What a call of the announced benchmark took in an earlier process, or 0."""
        if address := os.environ.get(VARIABLE):
            import socket

            try:
                self._line = socket.socket(socket.AF_UNIX)
                self._line.settimeout(None)
                self._line.connect(address)
            except OSError:
                self.close()

    @property
    def refereed(self) -> bool:
        return self._line is not None

    def announce(self, case: Case) -> tuple[bool, bool | None]:
        """Whether to measure it, and whether to count its allocations, if anyone says."""
        answer = self._ask(
            {"say": "next", "key": case.key, "name": case.name, "insists": case.insists}
        )
        self.known_call_ns = answer.get("call_ns", 0) if answer else 0
        return (answer["run"], answer["count"]) if answer else (True, None)

    def begin(self, evals: int, call_ns: int, parallel: bool) -> tuple[int, bool, int | None]:
        """Wait for the other side. Both get one `evals` and `parallel`, and a CPU to share."""
        offer = {"say": "begin", "evals": evals, "call_ns": call_ns, "parallel": parallel}
        plan = self._ask(offer) or {**offer, "paired": False, "cpu": None}
        self._paired = plan["paired"]
        return plan["evals"], plan["parallel"], plan["cpu"]

    def take(self, state: int) -> bool:
        """Wait for this side's turn. False if there are no more samples to take."""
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

    def close(self) -> None:
        if self._line:
            self._line.close()
        self._line = None

    def _ask(self, message: object) -> Any:
        text = json.dumps(message, ensure_ascii=False)
        return json.loads(self._exchange(text.encode(errors="replace")) or "null")

    def _exchange(self, message: bytes) -> bytes:
        if self._line:
            try:
                self._line.sendall(message + b"\n")
                return self._line.recv(4096).strip()  # an answer is short, and sent in one piece
            except OSError:
                self.close()
        return b""
