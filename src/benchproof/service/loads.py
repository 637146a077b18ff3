"""The ways of loading a server. Each makes one turn at a time."""

import selectors
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchproof.errors import UnreadableResults
from benchproof.measure.command import Command
from benchproof.measure.self_timed import load_problem
from benchproof.model.service import Request, ServicePlan
from benchproof.service.client import Connection
from benchproof.service.process import Broken, Server
from benchproof.service.scenario import Scenario

_TOOLS = ("wrk", "k6")
_REQUESTS_A_CONNECTION = 3


class Turn(NamedTuple):
    time_ns: float
    """The mean time of a request."""
    requests: float = 1
    rate: float | None = None
    latencies: tuple[float, ...] = ()
    size: int | None = None


class Requests:
    def __init__(
        self, request: Request, order: ServicePlan, server: Server, scenario: Scenario
    ) -> None:
        self.name, self.concurrent = request.label, order.connections > 1
        self.digest = 0
        """A digest of the latest answer."""
        self._timeout = order.timeout
        self._lines = [
            Connection(request, server, order.timeout, scenario) for _ in range(order.connections)
        ]

    def turn(self, size: int) -> Turn:
        """`size` is how many requests would fill a turn, if they were made one after another."""
        line, began = self._lines[0], time.perf_counter_ns()
        count = max(size, len(self._lines) * _REQUESTS_A_CONNECTION)
        times = self._at_once(count) if self.concurrent else [line.ask()]
        rate = len(times) * 1e9 / (time.perf_counter_ns() - began) if self.concurrent else None
        self.digest = line.digest
        return Turn(fmean(times), len(times), rate, tuple(times), line.size)

    def close(self) -> None:
        """Close the connections, since a server may take only one at a time."""
        for line in self._lines:
            line.close()

    def _at_once(self, count: int) -> list[int]:
        times: list[int] = []
        with selectors.DefaultSelector() as waiting:
            for line in self._lines:
                line.send()
                waiting.register(line.fileno(), selectors.EVENT_READ, line)
            while waiting.get_map():
                if not (ready := waiting.select(self._timeout)):
                    raise self._lines[0].trouble(TimeoutError())
                for key, _ in ready:
                    line, opened = key.data, key.data.opened
                    if (spent := line.receive()) is None and line.opened == opened:
                        continue
                    waiting.unregister(key.fd)
                    if spent is not None:
                        times.append(spent)
                        if len(times) + len(waiting.get_map()) >= count:
                            continue
                        line.send()
                    waiting.register(line.fileno(), selectors.EVENT_READ, line)
        return times


class OwnCommand:
    """A turn is one run. Unless it prints a load tool's results, it is timed as one request."""

    name = "load"

    def __init__(self, command: Command, server: Server, env: dict[str, str]) -> None:
        self._words = server.words(command)
        direct = {name: value for name, value in env.items() if not name.lower().endswith("_proxy")}
        self._env = direct | {"PORT": str(server.port)}

    def turn(self, size: int) -> Turn:
        began = time.perf_counter_ns()
        done = subprocess.run(
            self._words,
            env=self._env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        spent, output = time.perf_counter_ns() - began, done.stdout.decode(errors="replace")
        if done.returncode:
            raise Broken(f"exited with status {done.returncode}: {output.strip()[-200:]}")
        if problem := load_problem(output):
            raise Broken(problem)
        return _reported(done.stdout) or Turn(spent)

    def close(self) -> None:
        pass


Load = Requests | OwnCommand


def _reported(output: bytes) -> Turn | None:
    from benchproof.importers.catalogue import read_as_one_of

    with tempfile.NamedTemporaryFile() as file:
        file.write(output.decode(errors="replace").encode())
        file.flush()
        try:
            results = read_as_one_of(Path(file.name), _TOOLS)
        except UnreadableResults as error:
            raise Broken(f"printed results that cannot be read: {error}") from None
    if results is None:
        return None
    if results.failed:
        raise Broken(next(iter(results.failed.values())))
    first = (one for one in results.figures if one.benchmark == results.figures[0].benchmark)
    figures = {one.metric: one.value for one in first}
    if not figures.keys() >= {"time", "requests"}:
        raise Broken("made no request")
    slowest = (figures["p99"],) if "p99" in figures else ()
    return Turn(figures["time"], figures["requests"], figures.get("throughput"), slowest)
