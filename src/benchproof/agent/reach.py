"""A fingerprint of what a benchmark's calls run and read. Only a warm-up takes it.

If both sides give the same one, they run the same code, as often, on the same data. That data may
lie where it cannot be seen, as in a file or a C library. Then all of the side's code that has run
before the benchmark counts too, since it may have made that data.

A second fingerprint leaves out the code that ran, and a profile says what each part of that costs.
"""

from __future__ import annotations

import _thread
import gc
import os
import re
import sys
import zlib
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .clock import Meter
    from .recorder import Recorder

WATCH = "BENCHPROOF_WATCH"
"""This names a side's folder. `differing` and `edited` are lists, and processes add `*.ran`."""

_MODULE = re.compile(r"(?:method |function |of ')([\w.]+)\.\w+[>']")
_UNFOLLOWED = ("_thread.start_", "_socket.socket' ", "_ssl.")
_OWN_SOCKETS = ("'fileno'", "'setblocking'", "'detach'", "'close'")  # an event loop has a pair
_PLAIN_FUNCTIONS = ("posix.getpid>", "posix.fspath>")
_IS_FUNCTION = 0x1
_HERE = os.path.dirname(__file__)
_MOST_PROFILED = 5000
_NS_A_CALL = 3000  # the most that the profiler adds
_LONG_NS = 200_000_000  # if it adds so much, it watches later calls only for other Python code


def trace(collects: bool) -> Trace | None:
    recorder = getattr(sys, "_benchproof_recorder", None)
    return Trace(recorder, collects) if recorder else None


class Trace:
    def __init__(self, recorder: Recorder, collects: bool) -> None:
        from .fingerprint import Fingerprint

        self._recorder, self._print = recorder, Fingerprint(recorder.root[:-1])
        self._print.add(collects, *_settings())
        self.follows: bool = recorder.tracing
        """This is false if the process has loaded nothing in which the sides differ."""
        self.added_ns = 0
        """The most that tracing has added to the time of the first call."""
        self._profiler = recorder.new_profiler()
        self._codes: dict[int, CodeType] = {}
        self._builtins: set[str] = set()
        self._counts: list[tuple[bytes, int]] = []
        """The text of each function that has run, with its calls in the first sample."""
        self._later_calls = 0
        self.has_run_an_edit = self.rests = False
        """While it rests, nothing is followed."""
        self.has_collected = False
        """The latest sample has met a full collection."""
        self._samples, self._blind, self._stopped = 0, False, False
        recorder.ran = recorder.ran or []

    @contextmanager
    def around(self, meter: Meter, calls: int, *given: object) -> Iterator[Meter]:
        """Trace one sample of the given function and arguments."""
        if self._stopped or not self.follows or self._recorder.displaced:
            yield meter
            return
        self._recorder.pause()
        if self.rests:
            yield meter
            self._recorder.resume()
            return
        self._samples += 1
        self._later_calls += calls if self._samples > 1 else 0
        if self._samples == 1:
            with self._unless_blind():
                self._print.walk(list(given))
            gc.collect(1)  # so that both sides collect at the same moments
        yield _Profiled(meter, self._profiler, self._samples > 1, self.added_ns < _LONG_NS)
        if self._samples == 1:
            self._take_in(counted=True)
        self._recorder.resume()

    def stop(self) -> dict[str, object]:
        """Stop tracing, and return what to tell the launcher."""
        recorder, self._stopped = self._recorder, True
        if not self.follows:
            blind = recorder.tracing or recorder.has_helpers
            return {} if blind else {"fingerprint": str(self._print), "closed": False}
        before, profile = recorder.pause(), self._profile()
        self._take_in(counted=False)
        recorder.ran += self._codes.values()  # type: ignore[operator]
        closed = not self._print.opaque and all(map(_is_plain, self._builtins))
        if not closed:
            self._print.add(sorted(self._texts_of(before)))
        unfollowed = any(map(_is_unfollowed, self._builtins)) or _thread._count() > 0
        recorder.resume()
        names = {recorder.name_of(code.co_filename) for code in self._codes.values()}
        # What it calls in a C library may be the project's own.
        told: dict[str, object] = (
            {"files": sorted(n for n in names if n and "-packages" not in n)} if closed else {}
        )
        if self._blind or recorder.displaced or unfollowed or (recorder.has_helpers and not closed):
            return {**told}
        self._print.add(sorted(self._print.texts - {text for text, _ in self._counts}))
        told = {**told, "closed": closed, "profile": profile, "rest": str(self._print)}
        self._print.add(sorted(self._counts))
        return {**told, "fingerprint": str(self._print)}

    def _profile(self) -> dict[str, list[float]]:
        """Return each function's `Cost` in one of the later calls, by a digest of its text."""
        found: dict[str, list[float]] = {}
        for entry in self._profiler.getstats():
            if not isinstance(entry.code, str) and _is_ours(entry.code):
                continue
            near = entry.inlinetime + sum(callee.inlinetime for callee in entry.calls or ())
            cost = (entry.callcount, entry.inlinetime * 1e9, near * 1e9, entry.totaltime * 1e9)
            key = f"{self._recorder.edit_of(entry.code)}\t{zlib.crc32(self._text(entry.code))}"
            before = found.get(key, (0, 0, 0, 0))
            found[key] = [old + new / self._later_calls for old, new in zip(before, cost)]
        return found if len(found) <= _MOST_PROFILED else {}

    def _text(self, code: CodeType | str) -> bytes:
        from .fingerprint import text_of

        if isinstance(code, str):
            return re.sub(r" at 0x\w+", "", code).encode()
        return text_of(code).replace(os.fsencode(self._recorder.root[:-1]), b"")

    def _take_in(self, counted: bool) -> None:
        """Only the first sample is sure to make as many calls on both sides."""
        codes = []
        for entry in self._profiler.getstats():
            code, count = entry.code, entry.callcount if counted else 0
            self.added_ns += count * _NS_A_CALL
            if isinstance(code, str):
                self._builtins.add(code)
                self._counts += [(self._text(code), count)] if counted else []
            elif id(code) not in self._codes and not _is_ours(code):
                self._codes[id(code)] = code
                self._counts.append((self._text(code), count))
                self.has_run_an_edit |= bool(is_edited := self._recorder.edit_of(code))
                codes += [] if is_edited else [code]
        self._profiler.clear()
        with self._unless_blind():
            if codes:
                self._print.opaque |= not counted and self.added_ns >= _LONG_NS
                self._print.follow(codes, sys.modules[type(self._recorder).__module__].modules())

    def _texts_of(self, codes: list[CodeType]) -> Iterator[bytes]:
        from .fingerprint import text_of

        for code in codes:
            if (name := self._recorder.name_of(code.co_filename)) not in self._recorder.differing:
                continue
            if code.co_flags & _IS_FUNCTION:
                yield text_of(code)
            elif code.co_name == "<module>":
                yield _outside_functions(self._recorder.root + name)

    @contextmanager
    def _unless_blind(self) -> Iterator[None]:
        try:
            yield
        except Exception:  # too much data, or objects that behave like no others
            self._blind = True


class _Profiled:
    """A meter that has a profiler on for just as long as itself."""

    def __init__(self, meter: Meter, profiler: Any, subcalls: bool, builtins: bool) -> None:
        self._what = {"subcalls": subcalls, "builtins": builtins}
        self._meter, self._profiler, self.tick = meter, profiler, meter.tick

    def open(self) -> None:
        self._meter.open()
        self._profiler.enable(**self._what)

    def close(self, began: int, ended: int) -> int:
        self._profiler.disable()
        return self._meter.close(began, ended)


def _settings() -> tuple[object, ...]:
    """Return the settings of the process that bear on any code's speed."""
    from _tracemalloc import is_tracing

    collector = (gc.isenabled(), gc.get_threshold(), gc.get_debug(), len(gc.callbacks))
    watchers = (type(sys.getprofile()).__name__, is_tracing(), _thread._count())
    variables = sorted(item for item in os.environ.items() if not item[0].startswith("BENCH"))
    return sys.version, tuple(sys.flags), sys.getswitchinterval(), collector, watchers, variables


def _is_ours(code: CodeType) -> bool:
    return code.co_filename == "<timed loop>" or os.path.dirname(code.co_filename) == _HERE


def _is_plain(builtin: str) -> bool:
    from .fingerprint import PLAIN_MODULES

    found = _MODULE.search(builtin)
    return not found or found[1] in PLAIN_MODULES or builtin.endswith(_PLAIN_FUNCTIONS)


def _is_unfollowed(builtin: str) -> bool:
    return any(map(builtin.__contains__, _UNFOLLOWED)) and not any(
        map(builtin.__contains__, _OWN_SOCKETS)
    )


@lru_cache(maxsize=None)
def _outside_functions(file: str) -> bytes:
    """Serialise what a module does on import. Defining a plain function does nothing."""
    import ast

    class Stripped(ast.NodeTransformer):
        def define(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST | None:
            node.body = []
            given = node.decorator_list or node.args.defaults or any(node.args.kw_defaults)
            return node if given else None

        visit_FunctionDef = visit_AsyncFunctionDef = define

        def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
            return None if isinstance(node.value, ast.Constant) else node

    with open(file, "rb") as source:
        return ast.dump(Stripped().visit(ast.parse(source.read()))).encode()
