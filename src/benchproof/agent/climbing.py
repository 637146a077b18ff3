"""Running the scripts of some tests with one value at rising sizes, the likeliest first."""

from __future__ import annotations

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from time import monotonic
from typing import Any, NamedTuple, TypeVar

from .copies import Copy
from .growing import Growth, growths, in_turn
from .policy import LARGER, NOT_REPLAYED
from .scripts import Script

_T = TypeVar("_T")

_STEP, _STEEP = 4, 6  # so many times the size, and so many times the time
_FIRST_ITEMS, _FIRST_LETTERS = 64, 256
_COST_OF_WEIGHING = 8
_A_PAUSE_NS = 50e6  # for a compiler, a collection of garbage or another process


class _Climb(NamedTuple):
    sizes: int
    enough_ns: float
    longest_ns: float
    """A steep curve goes on, unless its next run would take so long."""
    cap_seconds: float


_SEARCH, _CLOSE_LOOK = _Climb(5, 1.5e6, 60e6, 0.35), _Climb(6, 60e6, 0, 1.5)
_FURTHER = _SEARCH._replace(enough_ns=15e6)


class _Point(NamedTuple):
    n: int
    run: dict[str, Any]
    answer: str | None


class CannotReplay(Exception):
    """Its message says why."""


class Try(NamedTuple):
    script: Script
    growths: dict[int, Growth]
    """They are keyed by their lines. Several grow only if each is a list or a mapping."""
    is_the_first: bool
    """Only that growth of a value is weighed in a search, since weighing is slow."""

    @property
    def growth(self) -> Growth:
        return next(iter(self.growths.values()))

    @property
    def names(self) -> str:
        return " and ".join(self.script.lines[at].name for at in sorted(self.growths))

    @property
    def key(self) -> str:
        """It is alike on both sides, although a parameter may have another name."""
        script = self.script
        values = [own for own, line in zip(self.sources(), script.lines) if line.is_a_value]
        text = ascii([script.test, script.callee, script.is_inner, values])
        return f"{LARGER}{zlib.crc32(text.encode()):08x}"

    def sources(self) -> list[str]:
        return [self.growths.get(at, line).source for at, line in enumerate(self.script.lines)]


class Climber(ABC):
    """A copy answers a request with a run, and with `returns` or `raises` and the error's type.

    That run has a `peak` if the request `weighs`. To `describes`, it answers with a text of what
    its latest run has returned.
    """

    def __init__(self, orders: dict[str, Any]) -> None:
        self._tests, self._wanted = orders["tests"], orders["larger"]["wanted"]
        self.waited = 0.0
        """The seconds that its copies have waited for a CPU, which a search gets back."""

    @abstractmethod
    def copy_for(self, script: Script) -> Copy:
        """Return one that is alive, if there can be one. Raises `CannotReplay`."""

    @abstractmethod
    def request(self, one: Try, n: int) -> dict[str, object]: ...

    def observations(self, scripts: list[Script], end: float) -> Iterator[dict[str, Any]]:
        """A search goes on until the end. What is wanted takes as long as it needs."""
        curves: list[tuple[Try, list[_Point]]] = []
        try:
            if self._wanted:
                tries = {one.key: one for script in scripts for one in _tries(script)}
                yield from (self._again(one) for key, one in tries.items() if key in self._wanted)
                return
            places = {test: at for at, test in enumerate(self._tests)}
            likeliest = _likeliest(sorted(scripts, key=lambda one: places.get(one.test, 0)))
            for one in self._until(end, likeliest):
                curves.append((one, self._climb(one, _SEARCH)))
            # A cheap step, such as copying, outgrows the rest only at sizes that take longer.
            for at, (one, points) in self._until(end, enumerate(curves)):
                if _is_over(points, _SEARCH):  # or else its copy has died
                    curves[at] = one, self._climb(one, _FURTHER, points)
        except CannotReplay as reason:
            yield {"test": NOT_REPLAYED, "error": str(reason)}
        yield from (_observation(one, points, in_full=False) for one, points in curves)

    def _until(self, end: float, items: Iterable[_T]) -> Iterator[_T]:
        return takewhile(lambda _: monotonic() - self.waited <= end, items)

    def _again(self, one: Try) -> dict[str, Any]:
        if not (n := self._wanted[one.key]):
            return _observation(one, self._climb(one, _CLOSE_LOOK), in_full=True)
        cap = _CLOSE_LOOK.cap_seconds
        for smaller in dict.fromkeys([1, max(n // _STEP**2, 1)]):  # for compilers and caches
            self._point(one, smaller, cap)
        return _observation(one, list(filter(None, [self._point(one, n, cap)])), in_full=False)

    def _climb(self, one: Try, climb: _Climb, so_far: Iterable[_Point] = ()) -> list[_Point]:
        points, cap, is_close = list(so_far), climb.cap_seconds, climb is _CLOSE_LOOK
        for n in _rising(one.growth, climb)[len(points) :]:
            if _is_over(points, climb):
                break
            if not (point := self._point(one, n, cap, describes=is_close)):
                break
            if _may_be_a_pause([each.run for each in (*points, point)], climb):
                again = self._point(one, n, cap) or point
                point = min(point, again, key=lambda each: each.run["time"])
            points.append(point)
            is_cheap = point.run["time"] * _COST_OF_WEIGHING < cap * 1e9
            if is_cheap and (is_close or one.is_the_first) and not _is_in_vain(points):
                weighed = self._point(one, n, cap, weighs=True)
                point.run["peak"] = weighed.run.get("peak", 0) if weighed else 0
        return points

    def _point(
        self, one: Try, n: int, cap: float, weighs: bool = False, describes: bool = False
    ) -> _Point | None:
        copy, request = self.copy_for(one.script), {**self.request(one, n), "weighs": weighs}
        queued = copy.queue_seconds()
        try:
            reply = copy.ask(request, cap)
        except TimeoutError:
            return _Point(n, {"time": cap * 1e9}, None)
        self.waited += max(copy.queue_seconds() - queued, 0)
        if not reply:
            return None
        run, answer = reply
        with suppress(TimeoutError):
            if describes and answer == "returns" and (text := copy.ask({"describes": True}, cap)):
                alike = re.sub(r"0x[0-9a-f]+", "", text)
                answer += f" {zlib.crc32(alike.encode(errors='replace'))}"
        return _Point(n, run, answer)


def _tries(script: Script) -> Iterator[Try]:
    def of(at: int) -> Iterator[Try]:
        numbered = enumerate(growths(script.lines[at].source))
        return (Try(script, {at: growth}, not number) for number, growth in numbered)

    values = [at for at, line in enumerate(script.lines) if line.is_a_value][::-1]
    firsts = ((at, one.growth) for at in values for one in islice(of(at), 1))
    lists = {at: growth for at, growth in firsts if growth.unit == "items"}
    together = [Try(script, lists, False)] if len(lists) > 1 else []
    return in_turn([together, *map(of, values)])


def _likeliest(scripts: list[Script]) -> Iterator[Try]:
    """Take a try from each script so far, and then add a script. So the search grows both in
    breadth and in depth. Each value of a function gets each sort of growth only once.
    """
    seen: set[object] = set()

    def is_new(one: Try) -> bool:
        value, growth = (one.script.callee, one.names), one.growth
        known = not seen.isdisjoint(marks := [(value, growth.sort), (value, growth.source)])
        seen.update(marks)
        return not known

    groups: dict[object, dict[str, list[Script]]] = {}
    for script in scripts:
        groups.setdefault((script.callee, script.is_inner), {}).setdefault(script.test, []).append(
            script
        )
    waiting = in_turn(in_turn(by_test.values()) for by_test in groups.values())
    active: list[Iterator[Try]] = []
    while active := [*active, *(filter(is_new, _tries(one)) for one in islice(waiting, 1))]:
        for tries in list(active):
            if one := next(tries, None):
                yield one
            else:
                active.remove(tries)


def _rising(growth: Growth, climb: _Climb) -> list[int]:
    first = _FIRST_ITEMS if growth.unit == "items" else _FIRST_LETTERS
    return [1, *(max(first // growth.step, 2) * _STEP**at for at in range(climb.sizes))]


def _is_over(points: list[_Point], climb: _Climb) -> bool:
    if not (runs := [point.run for point in points]):
        return False
    return not points[-1].answer or _is_in_vain(points) or _is_enough(runs, climb)


def _is_in_vain(points: list[_Point]) -> bool:
    return len(points) > 1 and not any(point.run["functions"] for point in points)


def _is_enough(runs: list[dict[str, Any]], climb: _Climb) -> bool:
    if runs[-1]["time"] - runs[0]["time"] < climb.enough_ns:
        return False
    expected = runs[-1]["time"] ** 2 / max(runs[-2]["time"], 1)
    return not _is_steep(runs) or bool(expected >= climb.longest_ns)


def _is_steep(runs: list[dict[str, Any]]) -> bool:
    """A cost that grows faster than the size shows first in the edited functions' own time."""
    return any(runs[-1][part] > runs[-2][part] * _STEEP for part in ("time", "edited"))


def _may_be_a_pause(runs: list[dict[str, Any]], climb: _Climb) -> bool:
    """One pause would end a climb before the sizes at which the sides differ.

    So the last run is believed only if the runs before it foretold it. The first run foretells
    nothing, since it may be slow for being the first.
    """
    *earlier, last = (run["time"] for run in runs)
    if last >= _A_PAUSE_NS or not _is_enough(runs, climb):
        return False
    if len(earlier) < 2:
        return True
    pace = earlier[-1] / max(earlier[-2], 1) if len(earlier) > 2 else 0
    return bool(last > earlier[-1] * max(pace, _STEP) * _STEEP / _STEP)


def _observation(one: Try, points: list[_Point], in_full: bool) -> dict[str, Any]:
    script, growth = one.script, one.growth
    lines = zip((line.name for line in script.lines), one.sources())
    grown = {
        "test": script.test,
        "name": one.names,
        "unit": growth.unit,
        "is_whole": growth.is_whole,
        "is_inner": script.is_inner,
        "n": [point.n for point in points],
        "sizes": [growth.rest + point.n * growth.step for point in points],
        "answers": [point.answer for point in points],
        "modules": script.modules,
        "given": list(script.given),
        "lines": list(lines) if in_full else [],
        "types": [line.type for line in script.lines if in_full],
    }
    return {"test": one.key, "runs": [point.run for point in points], "grown": grown}
