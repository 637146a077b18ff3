"""Charging all that a process of tests does to one case: a test, an import, or the start-up.

It begins as it is imported, which is before the project's first module is.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from _lsprof import Profiler
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from . import effects, first_calls, timers
from .policy import IMPORT, NATIVE_TIMERS, ORDERS, START_UP
from .process_clock import clock
from .timers import totals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(__file__)


class Charges:
    """One run of one case."""

    def __init__(self, counts_work: bool = False) -> None:
        self.time = self.edited = self.entries = self.touched = self.work = 0
        self.functions: dict[int, list[int]] = {}
        self.marks: set[str] = set()
        self.modules: list[str] = []
        self.codes: list[Any] = []
        """What has run. A built-in function is only a text."""
        self.knows_its_codes = True
        self.profiler: Any = Profiler(subcalls=False) if counts_work else None

    def give_up_counting(self) -> None:
        if self.work >= 0:
            self.profiler.disable()
            self.count(self.profiler)
            self.work, self.knows_its_codes = -1, first_calls.watch(self.codes.append)

    def count(self, profiler: Any) -> None:
        for entry in profiler.getstats() if profiler and self.work >= 0 else ():
            if not getattr(entry.code, "co_filename", "").startswith(_HERE):
                self.work += entry.callcount
                self.codes.append(entry.code)

    def run(self) -> dict[str, object]:
        own = {"time": self.time, "edited": self.edited, "functions": self.functions}
        return {**own, "timers_ns": self.entries * _TIMER_NS}

    def facts(self) -> dict[str, object]:
        self.count(self.profiler)
        if self.work < 0 and self.knows_its_codes:
            first_calls.stop()
        own = {"work": self.work, "touched": self.touched}
        return {**own, "modules": self.modules, **dict.fromkeys(self.marks, True)}


class NativeTimers:
    """Those in the functions of an extension, which finds them once they are loaded."""

    def __init__(self) -> None:
        import ctypes

        library = ctypes.PyDLL(os.environ[NATIVE_TIMERS], ctypes.RTLD_GLOBAL)
        self._count = ctypes.c_int.in_dll(library, "benchproof_count").value
        self._take, self._figures = library.benchproof_take, (ctypes.c_long * 3)()

    def charge(self, charges: Charges) -> None:
        for number in range(self._count + 1):
            self._take(number, self._figures)
            if number == self._count:
                charges.edited += self._figures[0]
            elif self._figures[2]:
                before = charges.functions.get(number, (0, 0, 0))
                charges.functions[number] = [sum(pair) for pair in zip(before, self._figures)]


class Ledger:
    def __init__(self) -> None:
        with open(os.environ[ORDERS], encoding="utf-8") as file:
            self.orders: dict[str, Any] = json.load(file)
        self.root = os.environ.get("BENCHPROOF_ROOT", os.getcwd())
        self.current = Charges()
        self.beside = {START_UP: self.current}
        """The cases that are no tests."""
        self._packages, self._thread = set(self.orders["packages"]), threading.get_ident()
        self._since = (clock.now(), clock.touched_bytes(), clock.children_ns())
        self._native = NativeTimers() if NATIVE_TIMERS in os.environ else None
        if wanted := self.orders["timers"]:
            timers.install({os.path.join(self.root, file): one for file, one in wanted.items()})
        if self.orders["follows"]:
            effects.watch(self.root, lambda mark: self.current.marks.add(mark))
        self._follow_threads()
        self._follow_imports()

    def switch(self, charges: Charges) -> Charges:
        """Charge this one from now on, and return the one that was charged so far."""
        now, old = clock.now(), self.current
        if old.profiler:
            old.profiler.disable()
        touched, children = clock.touched_bytes(), clock.children_ns()
        old.time += now - self._since[0]
        old.touched += touched - self._since[1]
        old.marks.update([effects.STARTS_A_PROCESS] if children > self._since[2] else ())
        if self._native:
            self._native.charge(old)
        old.edited, old.entries = old.edited + totals.edited, old.entries + totals.entries
        totals.edited = totals.entries = 0
        while totals.entered:
            one = totals.entered.pop()
            spent, own, calls = old.functions.get(one.number, (0, 0, 0))
            old.functions[one.number] = [spent + one.spent, own + one.own, calls + one.calls]
            one.spent = one.own = one.calls = 0
        self.current = charges
        if charges.profiler and charges.work >= 0:
            with suppress(ValueError):  # the project's own profiler is running
                charges.profiler.enable()
        self._since = (clock.now(), touched, children)
        return old

    @contextmanager
    def charging(self, charges: Charges) -> Iterator[None]:
        before = self.switch(charges)
        try:
            yield
        finally:
            self.switch(before)

    @contextmanager
    def importing(self, package: str, module: str) -> Iterator[None]:
        """The clock is set back afterwards, so that no timer around an import holds its time."""
        began, inner = clock.now(), totals.inner
        charges = self.beside.setdefault(IMPORT + package, Charges(self.orders["follows"]))
        charges.modules.append(module)
        before = self.switch(charges)
        try:
            yield
        except BaseException:
            charges.modules.pop()
            raise
        finally:
            self.switch(before)
            clock.lost += self._since[0] - began
            self._since, totals.inner = (began, *self._since[1:]), inner

    def _follow_imports(self) -> None:
        """A package is charged for its modules, and for those that it imports, whenever that is."""
        machinery = vars(sys.modules["_frozen_importlib"])
        usual = machinery["_find_and_load"]

        def find_and_load(name: str, how: object) -> object:
            importer = str(getattr(sys._getframe().f_back, "f_globals", {}).get("__name__"))
            tops = (one.partition(".")[0] for one in (importer, name))
            package = next(filter(self._packages.__contains__, tops), None)
            if not package or name in sys.modules or threading.get_ident() != self._thread:
                return usual(name, how)
            if self.current.modules:  # it is inside another import, which is charged for it
                return usual(name, how)
            with self.importing(package, name):
                return usual(name, how)

        # `warnings` passes over the frames of this file, when it looks for the importer.
        find_and_load.__code__ = find_and_load.__code__.replace(
            co_filename=usual.__code__.co_filename
        )
        machinery["_find_and_load"] = find_and_load

    def _follow_threads(self) -> None:
        usual = vars(threading.Thread)["_bootstrap_inner"]
        # From Python 3.12 on, one profiler sees every thread.
        counts = self.orders["follows"] and sys.version_info < (3, 12)

        def run(thread: threading.Thread) -> None:
            charges, profiler = self.current, Charges(counts).profiler
            clock.thread_begins()
            if profiler:
                profiler.enable()
            try:
                usual(thread)
            finally:
                clock.thread_ends()
                if profiler:
                    profiler.disable()
                    charges.count(profiler)

        threading.Thread._bootstrap_inner = run  # type: ignore[attr-defined]


_TIMER_NS = timers.cost_ns()
ledger = Ledger()
