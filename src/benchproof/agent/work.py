"""Calling the measured function, with nothing else between two readings of a meter."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from keyword import iskeyword
from types import CodeType, CoroutineType, FunctionType

from . import devices
from .queries import QueryCount
from .reach import Trace, trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from typing import Any, TypeVar

    from .clock import Meter

    Arguments = tuple[Sequence[Any], Mapping[str, Any]]
    Function = TypeVar("Function", bound=Callable[..., Any])

_HUGE_FRAME = 2**16 + 1  # slots
_LOOP = """
{async_}def loop(function, args, kwargs, calls, tick):
    {unpack}
    result = None
    began = tick()
    for _ in calls:
        {keep}{await_}{call}
    return began, tick(), result
"""
_BOUND = """
def bind(function, args, kwargs):
    {unpack}
    return lambda: {call}
"""


class Work:
    """`prepare` makes the arguments of a sample, and `teardown` gets them afterwards."""

    def __init__(
        self,
        function: Callable[..., Any],
        prepare: Callable[[], Arguments],
        teardown: Callable[..., Any] | None,
        collect: bool,
    ) -> None:
        self._function, self._prepare, self._teardown = function, prepare, teardown
        self._collect = collect
        self.awaited = False
        # Each function gets loops of its own, since the interpreter tunes a call to its callee.
        self._loops: dict[object, Callable[..., Any]] = {}
        self.result: Any = None
        self.latest: Any = None
        """In a traced warm-up, what the latest call has returned."""
        self.trace: Trace | None = None
        self.queries = QueryCount()

    def start_trace(self) -> Trace | None:
        """Start and return a trace, if this is a watched warm-up."""
        self.trace = trace(self._collect)
        return self.trace

    def sample(self, evals: int, meter: Meter, keep: bool = False) -> int:
        """With `keep`, and in the first sample, the last call's result is kept."""
        keep = keep or not self._loops
        args, kwargs = self._prepare()
        try:
            with self.queries.during(evals):
                if not self.trace:
                    return self._calls(args, kwargs, evals, meter, keep)
                with self.trace.around(meter, evals, self._function, args, kwargs) as traced:
                    return self._calls(args, kwargs, evals, traced, keep)
        finally:
            self._clean(args, kwargs)

    def spans(self, evals: int, tally: Meter) -> tuple[int, int]:
        """Take a sample under `tally`, and one of the same loop without any call."""
        args, kwargs = self._prepare()
        try:
            self._calls(args, kwargs, 0, tally, False)
            empty = self._calls(args, kwargs, 0, tally, False)
            return self._calls(args, kwargs, evals, tally, False), empty
        finally:
            self._clean(args, kwargs)

    def owner(self, prepare: Callable[..., Any] | None, arguments: Arguments) -> Work:
        """Return the work from `prepare` to teardown as one call, with no allocation of ours."""
        function, teardown, (args, kwargs) = self._function, self._teardown, arguments
        if prepare is None and teardown is None:
            return self
        # Bound in advance, since a call with ** would build a dict each time.
        first = _bound(prepare or function, args, kwargs)
        last = _bound(teardown, args, kwargs) if teardown and not prepare else None

        def whole() -> None:
            value = settle(first())
            if prepare:
                settle(function(value))
            if teardown:
                settle(last() if last else teardown(value))

        return Work(whole, lambda: ((), {}), None, self._collect)

    def _clean(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        if self._teardown:
            settle(self._teardown(*args, **kwargs))

    def _calls(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], evals: int, meter: Meter, keep: bool
    ) -> int:
        shape = (len(args), tuple(kwargs), keep or bool(self.trace), self.awaited)
        if shape not in self._loops:
            self._loops[shape] = _loop(*shape)
        loop, calls = self._loops[shape], repeat(None, evals)
        tick = _after(wait, meter.tick) if (wait := devices.waiter()) else meter.tick
        collections = _full_collections() if self.trace else 0
        with Undisturbed(self._collect):
            meter.open()
            began, ended, result = settle(loop(self._function, args, kwargs, calls, tick))
            spent = meter.close(began, ended)
        if isinstance(result, CoroutineType) and not self.awaited:
            result.close()
            self.awaited = True
            _event_loop()  # which is no part of a call
            return self._calls(args, kwargs, evals, meter, keep)
        if self.trace:
            self.trace.has_collected = _full_collections() > collections
        self.result, self.latest = result if keep else self.result, result
        return spent


def _full_collections() -> int:
    return int(gc.get_stats()[-1]["collections"])


def _after(wait: Callable[[], None], tick: Callable[[], int]) -> Callable[[], int]:
    def both() -> int:
        wait()
        return tick()

    return both


class Undisturbed:
    """Suspends any tracer, such as coverage's, and the cycle collector unless `collect` is set."""

    def __init__(self, collect: bool) -> None:
        self._paused, self._tracer = gc.isenabled() and not collect, sys.gettrace()

    def __enter__(self) -> None:
        if self._paused:
            gc.disable()
        if self._tracer:
            sys.settrace(None)

    def __exit__(self, *_: object) -> None:
        if self._tracer:
            sys.settrace(self._tracer)
        if self._paused:
            gc.enable()


def on_a_roomy_stack(function: Function) -> Function:
    """CPython maps memory anew for each call that crosses the end of a chunk of its frame stack.

    That can treble a time, by the luck of the depth. A huge frame gets a chunk of twice its size.
    """

    def roomy(*args: object, **kwargs: object) -> object:
        return function(*args, **kwargs)

    roomy.__code__ = roomy.__code__.replace(co_stacksize=_HUGE_FRAME)
    return roomy  # type: ignore[return-value]


def settle(result: Any) -> Any:
    """Await the result if it is a coroutine, and otherwise return it as it is."""
    if not isinstance(result, CoroutineType):
        return result
    import asyncio

    outer = asyncio._get_running_loop()  # an async test's, which stands still meanwhile
    asyncio._set_running_loop(None)
    try:
        return _event_loop().run_until_complete(result)
    finally:
        asyncio._set_running_loop(outer)


@lru_cache(maxsize=None)
def _event_loop() -> AbstractEventLoop:
    """Return the process's one loop, so that a connection made by `setup` works in the function."""
    import asyncio
    import atexit

    loop = asyncio.new_event_loop()
    atexit.register(loop.close)
    return loop


def _loop(count: int, keywords: tuple[str, ...], keep: bool, awaited: bool) -> Callable[..., Any]:
    words = {"async_": "async ", "await_": "await "} if awaited else {"async_": "", "await_": ""}
    words["keep"] = "result = " if keep else ""
    return _defined(_LOOP.format(**words, **_spelled(count, keywords)), "loop")


def _bound(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    source = _BOUND.format(**_spelled(len(args), tuple(kwargs)))
    return _defined(source, "bind")(function, args, kwargs)


def _spelled(count: int, keywords: tuple[str, ...]) -> dict[str, str]:
    """Write a call out, as timeit does: unpacking would cost more than a small function does."""
    names = [f"a{at}" for at in range(count)]
    unpack = f"[{', '.join(names)}] = args"
    if all(word.isidentifier() and word.isascii() and not iskeyword(word) for word in keywords):
        unpack += "".join(f"; k_{word} = kwargs[{word!r}]" for word in keywords)
        names += [f"{word}=k_{word}" for word in keywords]
    else:
        names.append("**kwargs")
    return {"unpack": unpack, "call": f"function({', '.join(names)})"}


def _defined(source: str, name: str) -> Callable[..., Any]:
    """Define the function on a copy of the code, which the interpreter tunes apart from others."""
    return FunctionType(_compiled(source, name).replace(), {})


@lru_cache(maxsize=None)
def _compiled(source: str, name: str) -> CodeType:
    scope: dict[str, FunctionType] = {}
    exec(compile(source, "<timed loop>", "exec"), scope)
    return scope[name].__code__
