"""Running the scripts of some tests with one value at rising sizes, in confined forks."""

from __future__ import annotations

import gc
import json
import os
import re
import signal
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from itertools import islice
from time import monotonic, thread_time_ns
from types import FrameType
from typing import Any, NamedTuple

from .confinement import confine
from .growing import Growth, growths, in_turn
from .ledger import Charges, ledger
from .policy import LARGER, UNCONFINED
from .process_clock import clock
from .scripts import ANSWER, Script, written_down

_STEP, _STEEP = 4, 6  # so many times the size, and so many times the time
_FIRST_ITEMS, _FIRST_LETTERS = 64, 256
_TRIES_A_FORK, _SLOW_WALL, _LAST_ITEMS = 60, 10, 256


class _Climb(NamedTuple):
    sizes: int
    enough_ns: float
    enough_if_steep_ns: float
    cap_seconds: float


_SEARCH, _CLOSE_LOOK = _Climb(5, 1.5e6, 20e6, 0.2), _Climb(6, 60e6, 60e6, 1.5)


class _Try(NamedTuple):
    script: Script
    at: int
    """The line that grows."""
    growth: Growth

    @property
    def key(self) -> str:
        """It is alike on both sides, although a parameter may have another name."""
        script = self.script
        values = [line.source for line in script.lines if line.is_a_value]
        text = ascii(
            [script.test, script.callee, script.is_inner, values, self.at, self.growth.source]
        )
        return f"{LARGER}{zlib.crc32(text.encode()):08x}"

    def lines(self) -> list[tuple[str, bool]]:
        """Each comes with whether it is timed."""
        return [
            (f"{name} = {self.growth.source if at == self.at else source}", not is_a_value)
            for at, (name, source, is_a_value) in enumerate(self.script.lines)
        ]


class LargerInputs:
    def __init__(self) -> None:
        self._orders = ledger.orders["larger"]
        self._scripts: list[Script] = []
        self._of_tests = {os.path.join(ledger.root, file) for file in self._orders["of_tests"]}

    def listening(self, test: str) -> AbstractContextManager[None]:
        return written_down(test, self._is_of_the_project, self._scripts)

    def _is_of_the_project(self, frame: FrameType) -> bool:
        code, package = frame.f_code, frame.f_globals["__name__"].partition(".")[0]
        if package not in ledger.orders["packages"] or code.co_filename in self._of_tests:
            return False
        # A project may have helpers for tests among its sources.
        first = frame.f_locals.get("self") if code.co_argcount else None
        return not isinstance(first, getattr(sys.modules.get("unittest"), "TestCase", ()))

    def observations(self) -> Iterator[dict[str, Any]]:
        """A search shares forks, since they cost more than most tries. A closer look does not."""
        if wanted := self._orders["wanted"]:
            tries = (one for script in self._scripts for one in _tries(script))
            for one in {one.key: one for one in tries if one.key in wanted}.values():
                yield from _in_a_fork([one], _CLOSE_LOOK, wanted[one.key], float("inf"))
            return
        end = monotonic() + self._orders["seconds"]
        places = {test: at for at, test in enumerate(ledger.orders["tests"])}
        likely = _likeliest(sorted(self._scripts, key=lambda one: places.get(one.test, 0)))
        left: list[_Try] = []
        while monotonic() < end and (left := [*left, *islice(likely, _TRIES_A_FORK - len(left))]):
            found = list(_in_a_fork(left, _SEARCH, 0, end))
            yield from found
            if not found or found[0]["test"] == UNCONFINED:
                return
            del left[: len(found)]


def _tries(script: Script) -> Iterator[_Try]:
    def of(at: int) -> Iterator[_Try]:
        return (_Try(script, at, growth) for growth in growths(script.lines[at].source))

    return in_turn(of(at) for at, line in [*enumerate(script.lines)][::-1] if line.is_a_value)


def _likeliest(scripts: list[Script]) -> Iterator[_Try]:
    """Take a try from each script so far, and then add a script. So the search grows both in
    breadth and in depth. Each value of a function gets each sort of growth only once.
    """
    seen: set[object] = set()

    def is_new(one: _Try) -> bool:
        value, growth = (one.script.callee, one.script.lines[one.at].name), one.growth
        known = not seen.isdisjoint(marks := [(value, growth.sort), (value, growth.source)])
        seen.update(marks)
        return not known

    groups: dict[object, dict[str, list[Script]]] = {}
    for script in scripts:
        groups.setdefault((script.callee, script.is_inner), {}).setdefault(script.test, []).append(
            script
        )
    waiting = in_turn(in_turn(by_test.values()) for by_test in groups.values())
    active: list[Iterator[_Try]] = []
    while active := [*active, *(filter(is_new, _tries(one)) for one in islice(waiting, 1))]:
        for tries in list(active):
            if one := next(tries, None):
                yield one
            else:
                active.remove(tries)


def _in_a_fork(tries: list[_Try], climb: _Climb, n: int, end: float) -> Iterator[dict[str, Any]]:
    """Yield what each try has shown, up to the one that has ended the fork."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            _work(writer, tries, climb, n, end)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as file:
        told = [json.loads(line) for line in file if line.endswith(b"\n")]
    status = os.waitpid(child, 0)[1]
    if not told:
        yield {"test": UNCONFINED}
    elif os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF and len(told[-1]) == 2:
        told.append([*told[-1], {"time": climb.cap_seconds * 1e9}, None])
    points: dict[int, list[Any]] = {}
    for number, *point in filter(None, told):
        points.setdefault(number, []).extend([point] if point[1:] else [])
    for number, own in points.items():
        yield _observation(tries[number], own[1:] if n else own, climb is _CLOSE_LOOK and not n)


def _observation(one: _Try, points: list[Any], in_full: bool) -> dict[str, Any]:
    script, growth = one.script, one.growth
    grown = {
        "test": script.test,
        "name": script.lines[one.at].name,
        "unit": growth.unit,
        "is_whole": growth.is_whole,
        "is_inner": script.is_inner,
        "n": [n for n, _, _ in points],
        "sizes": [growth.rest + n * growth.step for n, _, _ in points],
        "answers": [answer for _, _, answer in points],
        "modules": script.modules,
        "given": list(script.given),
        "lines": [line for line, _ in one.lines() if in_full],
    }
    return {"test": one.key, "runs": [run for _, run, _ in points], "grown": grown}


def _work(channel: int, tries: list[_Try], climb: _Climb, only: int, end: float) -> None:
    def tell(*what: object) -> None:
        os.write(channel, json.dumps(what).encode() + b"\n")

    for ending in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(ending, signal.SIG_DFL)
    if not confine(channel):
        return
    tell()
    gc.disable()
    clock.restart()
    for number, one in enumerate(tries):
        if monotonic() > end:
            return
        lines = [(compile(line, "<script>", "exec"), timed) for line, timed in one.lines()]
        runs: list[dict[str, Any]] = []
        for n in (1, only) if only else _rising(one.growth, climb):
            tell(number, n)
            signal.setitimer(signal.ITIMER_PROF, climb.cap_seconds)
            signal.setitimer(signal.ITIMER_REAL, climb.cap_seconds * _SLOW_WALL)
            run, answer = _run(one.script, lines, n)
            signal.setitimer(signal.ITIMER_PROF, 0)
            tell(number, n, run, _digest(answer) if climb is _CLOSE_LOOK and not only else "")
            runs.append(run)
            if not only and _is_enough(runs, climb):
                break
        gc.collect(0)


def _rising(growth: Growth, climb: _Climb) -> list[int]:
    first = _FIRST_ITEMS if growth.unit == "items" else _FIRST_LETTERS
    return [1, *(max(first // growth.step, 2) * _STEP**at for at in range(climb.sizes))]


def _is_enough(runs: list[dict[str, Any]], climb: _Climb) -> bool:
    """A cost that grows faster than the size shows first in the edited functions' own time."""
    (before, last), more = [runs[0], *runs][-2:], runs[-1]["time"] - runs[0]["time"]
    is_steep = any(last[part] > before[part] * _STEEP for part in ("time", "edited"))
    return bool(more >= (climb.enough_if_steep_ns if is_steep else climb.enough_ns))


def _run(script: Script, lines: list[Any], n: int) -> tuple[dict[str, Any], object]:
    tops = (module.partition(".")[0] for module in script.modules)
    names: dict[str, Any] = {**{top: sys.modules.get(top) for top in tops}, **script.given, "n": n}
    spent, charges = 0, Charges()
    with ledger.charging(charges):
        for code, is_timed in lines:
            began = thread_time_ns()  # the process's clock is coarse while a timer is set
            try:
                exec(code, names)
                if code is lines[-1][0] and isinstance(names[ANSWER], Iterator):
                    names[ANSWER] = deque(names[ANSWER], maxlen=_LAST_ITEMS)
            except BaseException as error:
                names[ANSWER] = error
                break
            finally:
                spent += (thread_time_ns() - began) * is_timed
    return {**charges.run(), "time": spent}, names[ANSWER]


def _digest(answer: object) -> str:
    if isinstance(answer, BaseException):
        return f"raises {type(answer).__name__}"
    with suppress(Exception):
        text = re.sub(r"0x[0-9a-f]+", "", ascii(answer))
        return f"returns {zlib.crc32(text.encode())}"
    return "returns"
