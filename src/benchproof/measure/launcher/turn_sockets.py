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

from benchproof.bench.turns import VARIABLE
from benchproof.measure.launcher.messages import Direction, Launch, Request
from benchproof.measure.launcher.talk import Message
from benchproof.measure.launcher.turn_order import STOOD_STILL, Client, TurnOrder

_LONGEST_FOLDER = 60  # a socket's whole path may have about 100 bytes
_LONGEST_MESSAGE = 1 << 20
_decode = msgspec.json.Decoder(Message).decode


class TurnSockets:
    def __init__(self) -> None:
        short = len(tempfile.gettempdir().encode()) <= _LONGEST_FOLDER
        self._folder = Path(tempfile.mkdtemp(prefix="benchproof-", dir=None if short else "/tmp"))
        self._doors = [
            socket.create_server(str(self._folder / name), family=socket.AF_UNIX) for name in "12"
        ]
        self._doors_open: list[socket.socket] = []
        self._lines: dict[int, tuple[socket.socket, Client, bytearray]] = {}
        self._patience = self._heard = 0.0
        self.turn_order = TurnOrder(Direction(), 0)

    def open(self, request: Request) -> list[Launch]:
        """Begin a round, and tell its processes how to take part."""
        direction, launches = request.direction, request.launches
        for descriptor in list(self._lines):
            self._hang_up(descriptor)
        self.turn_order = TurnOrder(direction or Direction(), len(launches), not request.staggered)
        self._doors_open = self._doors[: len(launches) if direction else 0]
        if direction is None:
            return launches
        self._patience = direction.patience
        shared = {}
        if direction.selection is not None:
            path = self._folder / "selection"
            path.write_text("".join(f"{key}\n" for key in direction.selection), "utf-8")
            shared["BENCH_SELECT"] = str(path)
        told = []
        for launch, door in zip(launches, self._doors, strict=False):
            own = {VARIABLE: door.getsockname()}
            told.append(msgspec.structs.replace(launch, env=launch.env | shared | own))
        return told

    @property
    def descriptors(self) -> list[int]:
        return [*(door.fileno() for door in self._doors_open), *self._lines]

    @property
    def deadline(self) -> float | None:
        return self._heard + self._patience if self.turn_order.keeps_waiting else None

    def serve(self, readable: Iterable[int], now: float) -> None:
        doors = [door.fileno() for door in self._doors_open]
        for descriptor in readable:
            if descriptor in self._lines:
                self._heard = time.monotonic()
                self._listen(descriptor)
            elif descriptor in doors:
                side = doors.index(descriptor)
                line, _ = self._doors[side].accept()
                client = self.turn_order.client(side, partial(_reply, line))
                self._lines[line.fileno()] = (line, client, bytearray())
        if (deadline := self.deadline) is not None and now >= deadline:
            self.turn_order.give_up(STOOD_STILL)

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


def _reply(line: socket.socket, answer: object, attached: socket.socket | None = None) -> None:
    text = msgspec.json.encode(answer) + b"\n"
    with suppress(OSError):  # its end will be noticed next
        if attached:
            socket.send_fds(line, [text], [attached.fileno()])
        else:
            line.send(text, socket.MSG_DONTWAIT)
