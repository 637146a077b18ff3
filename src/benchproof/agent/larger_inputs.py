"""Making the calls of Python's tests again, with larger values, in confined forks."""

from __future__ import annotations

import gc
import json
import os
import sys
import tracemalloc
from collections import deque
from collections.abc import Coroutine, Iterator
from contextlib import AbstractContextManager, suppress
from functools import lru_cache, partial
from time import monotonic, thread_time_ns
from types import FrameType
from typing import Any

from .climbing import CannotReplay, Climber, Try
from .confinement import UNCONFINED, confine
from .copies import Copy
from .ledger import Charges, ledger
from .process_clock import clock
from .queries import QueryCount
from .scripts import ANSWER, AWAITED, Script, written_down

_LAST_ITEMS, _MOST_OWN_COPIES = 256, 12
_compiled = lru_cache(partial(compile, filename="<script>", mode="exec"))


class LargerInputs(Climber):
    def __init__(self) -> None:
        super().__init__(ledger.orders)
        self._orders = ledger.orders["larger"]
        self._scripts: list[Script] = []
        self._of_tests = {os.path.join(ledger.root, file) for file in self._orders["of_tests"]}
        self._shared: Copy | None = None
        self._own: dict[int, Copy] = {}
        """A database in memory is gone after its test, so a script that uses one forks at once."""

    def listening(self, test: str) -> AbstractContextManager[None]:
        return written_down(test, self._is_of_the_project, self._add)

    def _add(self, script: Script, sends_queries: bool) -> None:
        self._scripts.append(script)
        if sends_queries and len(self._own) < _MOST_OWN_COPIES:
            with suppress(CannotReplay):
                self._own[id(script)] = self._fork()

    def _is_of_the_project(self, frame: FrameType) -> bool:
        code, package = frame.f_code, frame.f_globals["__name__"].partition(".")[0]
        if package not in ledger.orders["packages"] or code.co_filename in self._of_tests:
            return False
        # A project may have helpers for tests among its sources.
        first = frame.f_locals.get("self") if code.co_argcount else None
        return not isinstance(first, getattr(sys.modules.get("unittest"), "TestCase", ()))

    def found(self) -> Iterator[dict[str, Any]]:
        yield from self.observations(self._scripts, monotonic() + self._orders["seconds"])
        for copy in filter(None, (self._shared, *self._own.values())):
            copy.end()

    def copy_for(self, script: Script) -> Copy:
        if (own := self._own.get(id(script))) and own.is_alive:
            return own
        if not (self._shared and self._shared.is_alive):
            self._shared = self._fork()
        return self._shared

    def request(self, one: Try, n: int) -> dict[str, object]:
        return {"script": id(one.script), "sources": one.sources(), "n": n}

    def _fork(self) -> Copy:
        (requests, to_child), (from_child, replies) = os.pipe(), os.pipe()
        if not (child := os.fork()):
            try:
                if confine(requests, replies):
                    _serve(requests, replies, {id(one): one for one in self._scripts})
            finally:
                os._exit(0)
        os.close(requests)
        os.close(replies)
        copy = Copy(child, to_child, from_child, is_a_child=True)
        if not os.read(from_child, 1):
            copy.end()
            raise CannotReplay(UNCONFINED)
        return copy


def _serve(requests: int, replies: int, scripts: dict[int, Script]) -> None:
    sys.setprofile(None)
    gc.disable()
    clock.restart()
    os.write(replies, b".")
    answer: object = None
    for request in map(json.loads, os.fdopen(requests, "rb")):
        reply: object = ""
        if "describes" in request:
            with suppress(Exception):
                reply = ascii(answer)
        else:
            answer = None
            gc.collect(0)
            run, answer = _run(scripts[request["script"]], request)
            end = f"raises {type(answer).__name__}" if isinstance(answer, BaseException) else ""
            reply = run, None if isinstance(answer, MemoryError) else end or "returns"
        os.write(replies, json.dumps(reply).encode() + b"\n")


def _run(script: Script, request: dict[str, Any]) -> tuple[dict[str, Any], object]:
    tops = (module.partition(".")[0] for module in script.modules)
    names: dict[str, Any] = {top: sys.modules.get(top) for top in tops}
    names.update({**script.given, "n": request["n"], AWAITED: _awaited})
    codes = [_compiled(f"{one.name} = {own}") for one, own in zip(script.lines, request["sources"])]
    spent, charges, queries = 0, Charges(), QueryCount()
    if request["weighs"]:
        tracemalloc.start()
    with ledger.charging(charges), queries.during():
        for line, code in zip(script.lines, codes):
            began = thread_time_ns()
            try:
                exec(code, names)
                if line is script.lines[-1] and isinstance(names[ANSWER], Iterator):
                    names[ANSWER] = deque(names[ANSWER], maxlen=_LAST_ITEMS)
            except BaseException as error:
                names[ANSWER] = error
                break
            finally:
                spent += (thread_time_ns() - began) * (not line.is_a_value)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {**charges.run(), "time": spent, "peak": peak, "queries": queries.told()}, names[ANSWER]


def _awaited(coroutine: Coroutine[object, None, object]) -> object:
    """There can be no event loop here. What needs one raises an error, on both sides."""
    try:
        while True:
            coroutine.send(None)
    except StopIteration as end:
        return end.value
