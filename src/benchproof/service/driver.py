"""The program that a round runs for each side of a service."""

import json
import os
import sys
import time
from pathlib import Path

import msgspec

from benchproof.agent.case import Case
from benchproof.agent.turns import Turns
from benchproof.model import service
from benchproof.model.metric import METRICS
from benchproof.model.results import Figure, Results
from benchproof.service.client import Connection
from benchproof.service.loads import Load, OwnCommand, Requests
from benchproof.service.process import Broken, Server
from benchproof.service.scenario import Scenario
from benchproof.service.turn_taking import examine, measure

# A collector's timing alone moves a server's memory by a few percent.
_MEMORY = METRICS["total_memory"]._replace(floor=2 * 2**20, least_percent=5)
_STOP_SECONDS, _BRIEF_STOP_SECONDS, _EXAMINED_STOP_SECONDS = 3, 0.3, 20
_POLL_SECONDS = 0.01


def main() -> None:
    order = msgspec.json.decode(os.environ[service.ORDER], type=service.ServicePlan)
    _Side(order, Turns()).run(Path(os.environ[service.RESULTS]))


class _Side:
    def __init__(self, order: service.ServicePlan, turns: Turns) -> None:
        self._order, self._turns = order, turns
        self._examined = os.environ.get(service.EXAMINED)
        hidden = ("BENCH_SELECT", "BENCHPROOF_LAUNCHER", service.ORDER)
        self._env = {k: v for k, v in os.environ.items() if not k.startswith(hidden)}
        mark = {f"{service.ORDER}_MARK": f"{self._examined}/mark"} if self._examined else {}
        self._scenario = Scenario()
        self._server = Server(order.serve, self._env | mark)

    def run(self, output: Path) -> None:
        figures = []
        try:
            figures = self._figures()
        except Broken as broken:
            self._fail(service.SERVER, "", broken)
        finally:
            survey = self._turns.advice.get("survey")
            patience = _EXAMINED_STOP_SECONDS if self._examined else _BRIEF_STOP_SECONDS
            if not self._server.stop(_STOP_SECONDS if survey else patience) and survey:
                message = (
                    f"the server was still running {_STOP_SECONDS} s after SIGTERM, so it is killed"
                )
                self._turns.remark("server_killed", message)
        output.write_bytes(msgspec.json.encode(Results(format=service.FORMAT, figures=figures)))

    def _figures(self) -> list[Figure]:
        order, server, turns = self._order, self._server, self._turns
        ready_ns, figures = self._wait_until_ready(), []
        for request in (request for request in order.requests if request.once):
            self._ask_once(request)
        measured = (request for request in order.requests if not request.once)
        loads: list[Load] = [Requests(one, order, server, self._scenario) for one in measured]
        if order.load:
            plain = self._env | json.loads(os.environ.get(service.UNPROBED, "{}"))
            plain = {name: value for name, value in plain.items() if value is not None}
            loads.append(OwnCommand(order.load, server, plain))
        for load in loads:
            try:
                if self._examined and load.name == os.environ.get(service.ONLY):
                    examine(load, Path(self._examined, "mark"))
                elif not self._examined and turns.announce(Case.named(load.name))[0]:
                    figures += measure(load, server, turns, ready_ns / 1e9 / len(loads))
            except Broken as broken:
                time.sleep(_POLL_SECONDS * 5)  # for its last words
                server.check_alive(f"during {load.name}")
                self._fail(load.name, load.name, broken)
            load.close()
        server.check_alive("after the last request")
        if not self._examined and turns.announce(Case.named(service.SERVER))[0]:
            turns.begin(1, 0, parallel=True)
            figures.append(Figure(service.SERVER, "ready", METRICS["ready"], ready_ns))
            if memory := server.memory_bytes():
                figures.append(Figure(service.SERVER, "total_memory", _MEMORY, memory))
        return figures

    def _ask_once(self, request: service.Request) -> None:
        line = Connection(request, self._server, self._order.timeout, self._scenario)
        try:
            line.ask()
        except Broken as broken:
            time.sleep(_POLL_SECONDS * 5)  # for its last words
            raise Broken(f"was asked {request.label}, and that {broken}") from None
        finally:
            line.close()

    def _wait_until_ready(self) -> int:
        order, server = self._order, self._server
        deadline = time.monotonic() + order.timeout
        server.wait_for_port(order.timeout)
        while order.ready:
            line = Connection(service.Request(path=order.ready), server, order.timeout, Scenario())
            try:
                line.ask()
                break
            except Broken as broken:
                server.check_alive("before it was ready")
                if time.monotonic() > deadline:
                    raise Broken(
                        f"was not ready after {order.timeout:g} s: {order.ready} {broken}"
                    ) from None
                time.sleep(_POLL_SECONDS)
            finally:
                line.close()
        return time.perf_counter_ns() - server.started_ns

    def _fail(self, key: str, name: str, broken: Broken) -> None:
        """Report a failed request or, without a name, the failure of the whole workload."""
        problem, log = map(self._scenario.hidden, (str(broken), self._server.log_end()))
        if self._examined:
            sys.exit(f"{log}\n{name or 'the server'} {problem}")
        self._turns.fail(Case.named(key, name), problem, log)
