"""One request's turns with the other side, until both servers are steady, and its figures."""

import math
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchproof.agent.policy import ANSWER_BYTES, ENOUGH, MORE, PLENTY, SERVER, Quota
from benchproof.agent.queries import QueryCount
from benchproof.agent.turns import Turns
from benchproof.model.metric import METRICS
from benchproof.model.results import Figure
from benchproof.service.loads import Load, OwnCommand, Turn
from benchproof.service.process import Broken, Server

_TRIAL_TURNS, _FIRST_TRIAL_TURNS, _TRIAL_NS = 11, 6, 50_000_000
_CONCURRENT_TURN_NS = 10e6
# Both sides first make equally many at the same time, which also lets a leak grow.
_WARM_UP_REQUESTS = 300
# A round that was dear to start is measured for as long again, which saves further rounds.
_MOST_START_SECONDS = 2
_STEADY, _UNSETTLED_LOOKS = 1.08, 8
_PARALLEL = 1.25
_CLIENT_SHARE, _BUSY_CLIENT = 1 / 3, 0.7
_QUANTILES = 100
_EXAMINED_SECONDS = (0.4, 0.8)
_CPU_TIME = METRICS["cpu_time"]._replace(gates=True)


class _Taken(NamedTuple):
    turn: Turn
    cpu_ns: int
    """The server's CPU time up to the end of the turn."""


def measure(load: Load, server: Server, turns: Turns, start_seconds: float) -> list[Figure]:
    """`start_seconds` is this load's share of the time that the server took to get ready."""
    survey = turns.advice.get("survey")
    taken, facts, parallel = _trial(load, server, turns)
    call_ns = math.ceil(median(one.turn.time_ns for one in taken[1:])) if taken[1:] else 1
    rate = taken[-1].turn.rate or 1e9 / call_ns
    size = math.ceil(rate * _CONCURRENT_TURN_NS / 1e9)
    facts = facts | {"slower_call_ns": call_ns} if survey else {}
    size, _, cpu = turns.begin(size, call_ns, parallel, facts=facts)
    known = turns.advice.get("facts", {})
    if not known.get("varies") and "digest" in turns.advice.get("unlike", ()):
        turns.remark("output_differs", f"the two sides answer {load.name} with different bodies")
    if not survey:
        slower_ns = known.get("slower_call_ns") or turns.call_ns or call_ns
        count = min(_WARM_UP_REQUESTS, SERVER.warm_up // slower_ns)
        while count > 0 and not isinstance(load, OwnCommand):
            count -= load.turn(size).requests
        with server.on(cpu):
            quota = SERVER.quota(slower_ns, min(start_seconds, _MOST_START_SECONDS) * 1e9)
            taken = _in_turns(load, server, turns, size, quota)
    return _figures(load.name, taken)


def examine(load: Load, mark: Path) -> None:
    """The profilers start when the mark is there."""
    for seconds in _EXAMINED_SECONDS:
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            load.turn(1)
        mark.touch()


def _trial(load: Load, server: Server, turns: Turns) -> tuple[list[_Taken], dict[str, int], bool]:
    """Take a few turns alone. Of each fact, both sides later get the greater value."""
    if isinstance(load, OwnCommand):
        taken = [_Taken(Turn(1), server.cpu_ns())]
        if turns.advice.get("survey") or not turns.connected:
            taken.append(_Taken(load.turn(1), server.cpu_ns()))
        return taken, {}, True
    first, queries = load.turn(1), QueryCount()
    queries.samples.append((first.requests, _statements(server)))
    digest, varies = load.digest, False
    server.find_processes()
    taken, began, own = [_Taken(first, server.cpu_ns())], time.monotonic(), time.thread_time()
    # The same number on both sides, so that requests which write leave them alike.
    known_ns = turns.advice.get("facts", {}).get("slower_call_ns")
    for _ in range(
        min(_TRIAL_NS // known_ns + 1, _TRIAL_TURNS) if known_ns else _FIRST_TRIAL_TURNS
    ):
        taken.append(_Taken(turn := load.turn(1), server.cpu_ns()))
        queries.samples.append((turn.requests, _statements(server)))
        varies |= load.digest != digest
    elapsed = time.monotonic() - began
    turns.tell_queries(queries.told())
    facts = {"digest": digest, "varies": int(varies), ANSWER_BYTES: first.size or 0}
    share = (time.thread_time() - own) / elapsed
    if share > (_BUSY_CLIENT if load.concurrent else _CLIENT_SHARE) and turns.advice.get("survey"):
        message = (
            f"the client itself is busy for {share:.0%} of the time of {load.name}, which hides "
            "part of a change in the server. The row of its CPU time hides none"
        )
        turns.remark("busy_client", message)
    parallel = (taken[-1].cpu_ns - taken[0].cpu_ns) / 1e9 > elapsed * _PARALLEL
    return taken, facts, load.concurrent or parallel


def _statements(server: Server) -> list[tuple[str, str]]:
    """Return the statements that the server has sent, including those that follow an answer."""
    if sent := server.statements():
        server.let_settle()
    return sent + server.statements()


def _in_turns(load: Load, server: Server, turns: Turns, size: int, quota: Quota) -> list[_Taken]:
    """The first tenth is dropped, since the server has just been moved to its CPU."""
    server.find_processes()
    taken, began = [_Taken(Turn(1), server.cpu_ns())], time.monotonic()
    state, look, falling = MORE, 1, 0
    while turns.take(state):
        turn = load.turn(size)
        server.let_settle()
        taken.append(_Taken(turn, server.cpu_ns()))
        if len(taken) > look:
            spent, look = (time.monotonic() - began) * 1e9, len(taken) * 9 // 8
            state = quota.state(len(taken) - 1, spent, spent)
            falling = falling + 1 if state != MORE and _still_warming(taken[1:]) else 0
            state = MORE if state == ENOUGH and falling else state
    if state == PLENTY and falling >= _UNSETTLED_LOOKS:
        raise Broken(
            f"was still getting faster after {time.monotonic() - began:.0f} s, so its lasting "
            "speed is unknown. Give the service a `ready` path that answers once it is warm"
        )
    return taken[(len(taken) - 1) // 10 :]


def _still_warming(taken: list[_Taken]) -> bool:
    times, third = [one.turn.time_ns for one in taken], len(taken) // 3
    return third > 1 and median(times[third : 2 * third]) >= median(times[2 * third :]) * _STEADY


def _figures(name: str, taken: list[_Taken]) -> list[Figure]:
    turns = [one.turn for one in taken[1:]]
    times = tuple(float(round(turn.time_ns)) for turn in turns)
    ordered = sorted(time for turn in turns for time in turn.latencies)
    spread = tuple(ordered[len(ordered) * at // _QUANTILES] for at in range(_QUANTILES) if ordered)
    figures = [Figure(name, "time", METRICS["time"], median(times), spread, turns=times)]
    if (used := taken[-1].cpu_ns - taken[0].cpu_ns) > 0:
        each = used / sum(turn.requests for turn in turns)
        # Turn by turn it is known as finely as the latency, if the system's clock is fine enough.
        by_turn = tuple((b.cpu_ns - a.cpu_ns) / b.turn.requests for a, b in pairwise(taken))
        fine = by_turn if min(by_turn) > 0 else ()
        figures.append(Figure(name, "cpu_time", _CPU_TIME, each, turns=fine))
    if rates := tuple(turn.rate for turn in turns if turn.rate):
        figures.append(
            Figure(name, "throughput", METRICS["throughput"], median(rates), turns=rates)
        )
    if spread:
        figures.append(Figure(name, "p99", METRICS["p99"], spread[-1]))
    if turns[-1].size is not None:
        figures.append(Figure(name, "response_size", METRICS["response_size"], turns[-1].size))
    return figures
