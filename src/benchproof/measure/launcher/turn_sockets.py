"""The sockets and the files through which benchmark processes reach the launcher."""

import shutil
import socket
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from benchproof.agent.policy import LEFT_OUT, OWN_WAY
from benchproof.agent.turns import VARIABLE
from benchproof.measure.launcher.messages import Direction, Launch, LaunchGroup
from benchproof.measure.launcher.talk import Message
from benchproof.measure.launcher.turn_order import STOOD_STILL, Client, TurnOrder

_LONGEST_FOLDER = 60  # a socket's whole path may have about 100 bytes
_LONGEST_MESSAGE = 1 << 20
_decode = msgspec.json.Decoder(Message).decode


class TurnSockets:
    def __init__(self) -> None:
        short = len(tempfile.gettempdir().encode()) <= _LONGEST_FOLDER
        self._folder = Path(tempfile.mkdtemp(prefix="benchproof-", dir=None if short else "/tmp"))
        self._listeners = [
            socket.create_server(str(self._folder / name), family=socket.AF_UNIX) for name in "12"
        ]
        self._open: list[socket.socket] = []
        self._lines: dict[int, tuple[socket.socket, Client, bytearray]] = {}
        self._patience = self._heard = self._last_turn_ns = 0.0
        self.turn_order = TurnOrder(Direction(), 0, self._folder)

    def open(self, request: LaunchGroup) -> list[Launch]:
        """Begin a round, and tell its processes how to take part."""
        direction, launches = request.direction, request.launches
        for descriptor in list(self._lines):
            self._hang_up(descriptor)
        count, in_step = len(launches), not request.staggered
        self.turn_order = TurnOrder(direction or Direction(), count, self._folder, in_step)
        self._open = self._listeners[: len(launches) if direction else 0]
        if direction is None:
            return launches
        self._patience = direction.patience
        shared = {}
        if direction.selection is not None:
            path = self._folder / "selection"
            path.write_text("".join(f"{key}\n" for key in direction.selection), "utf-8")
            shared["BENCH_SELECT"] = str(path)
        if direction.left_out:
            shared[LEFT_OUT] = msgspec.json.encode(direction.left_out).decode()
        if direction.own_loop:
            shared[OWN_WAY] = msgspec.json.encode(direction.own_loop).decode()
        told = []
        for launch, listener in zip(launches, self._listeners, strict=False):
            own = {VARIABLE: listener.getsockname()}
            told.append(msgspec.structs.replace(launch, env=launch.env | shared | own))
        return told

    @property
    def descriptors(self) -> list[int]:
        return [*(listener.fileno() for listener in self._open), *self._lines]

    @property
    def deadline(self) -> float | None:
        turns = self.turn_order
        watched = turns.keeps_waiting and (self._patience or not turns.last_turn_ns)
        return self._heard + self._patience if watched else None

    def serve(self, readable: Iterable[int], now: float) -> None:
        numbers = [listener.fileno() for listener in self._open]
        for descriptor in readable:
            if descriptor in self._lines:
                self._heard = time.monotonic()
                self._listen(descriptor)
            elif descriptor in numbers:
                side = numbers.index(descriptor)
                line, _ = self._listeners[side].accept()
                client = self.turn_order.client(side, partial(_reply, line))
                self._lines[line.fileno()] = (line, client, bytearray())
        if (deadline := self.deadline) is not None and now >= deadline:
            before, self._last_turn_ns = self._last_turn_ns, self.turn_order.last_turn_ns
            if self._last_turn_ns in (0, before):
                self.turn_order.give_up(STOOD_STILL)
            self._heard = now

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _listen(self, descriptor: int) -> None:
        line, client, heard = self._lines[descriptor]
        try:
            heard += (data := line.recv(65536))
            if not data or len(heard) > _LONGEST_MESSAGE:
                raise ConnectionError
            if heard.endswith(b"\n"):
                message = _decode(heard)
                heard.clear()
                self.turn_order.hear(client, message)
        except (OSError, ValueError, msgspec.DecodeError):
            self._hang_up(descriptor)

    def _hang_up(self, descriptor: int) -> None:
        line, client, _ = self._lines.pop(descriptor)
        line.close()
        self.turn_order.hang_up(client)


def _reply(line: socket.socket, answer: object) -> None:
    text = msgspec.json.encode(answer) + b"\n"
    with suppress(OSError):  # its end will be noticed next
        line.send(text, socket.MSG_DONTWAIT)
