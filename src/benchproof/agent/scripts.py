"""Writing down the calls that a test makes into the project, as scripts that make them again."""

from __future__ import annotations

import builtins
import io
import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from inspect import CO_COROUTINE, CO_GENERATOR, getargvalues, signature
from itertools import count
from types import CodeType, FrameType
from typing import Any, NamedTuple

from .queries import sent_so_far
from .timers import has_a_timer

ANSWER, AWAITED = "answer", "run_async"
_MOST_CALLS, _MOST_INNER, _MOST_BETWEEN, _MOST_VALUES, _LONGEST = 200, 3, 4, 500, 20_000
_SHORTEST_SECRET = 6
_OBJECT = re.compile(r"\b_object_(\d+)\b")
_TAKEN = frozenset((*vars(builtins), "n", "i", "item", "pair", "time", "began", ANSWER, AWAITED))
_BRACKETS = {list: "[{}]", tuple: "({},)", set: "{{{}}}", frozenset: "frozenset({{{}}})"}


class Line(NamedTuple):
    name: str
    source: str
    is_a_value: bool = False
    type: str = ""
    """Its value's, in a language that needs that."""


class Script(NamedTuple):
    test: str
    lines: list[Line]
    """Each assigns to its name. The last one makes the call that runs an edited function."""
    modules: list[str]
    given: dict[str, object]
    """The test's objects that the lines use and cannot make."""
    callee: str
    is_inner: bool
    """It calls the edited function with values that the project has made, and not the test."""


Add = Callable[[Script, bool], None]
"""Takes a script, and whether its call has sent queries. If so, the test is still running."""


class _Call:
    """Its arguments are written down at once, since the call may change them."""

    def __init__(self, frame: FrameType) -> None:
        self.code, self.runs_an_edit, self.is_added = frame.f_code, False, False
        self.queries_before = sent_so_far()
        self.objects: dict[int, object] = {}
        self.modules: set[str] = set()
        self.made: object = None
        self.receiver: object = None
        self.takes_records = self.has_records = False
        names, more, keywords, values = getargvalues(frame)
        positional = names[: self.code.co_argcount]
        is_a_method = positional[:1] in (["self"], ["cls"])
        function = self._find(frame, values[positional.pop(0)] if is_a_method else None)
        self.takes_records = True  # a receiver must stay the same object
        given = [("", name, values[name]) for name in positional]
        given += [("", more, value) for value in values[more]] if more else []
        defaults = _defaults(function)
        while given and given[-1][1] in defaults and defaults[given[-1][1]] is given[-1][2]:
            given.pop()
        named = {name: values[name] for name in names[self.code.co_argcount :]}
        for name, value in {**named, **(values[keywords] if keywords else {})}.items():
            if name not in defaults or defaults[name] is not value:
                given.append((f"{name}=", name, value))
        self.arguments = [(start, name, self._source(value)) for start, name, value in given]
        """Each is what precedes it in the call, its name, and its source."""

    def _find(self, frame: FrameType, first: object) -> object:
        """Set how the function is named in a script, and return it."""
        name, owner = self.code.co_name, first if isinstance(first, type) else type(first)
        self.is_a_property = False
        if first is None:
            self.modules.add(module := frame.f_globals["__name__"])
            self.callee = f"{module}.{getattr(self.code, 'co_qualname', name)}"
            return frame.f_globals.get(name)
        if name in ("__init__", "__new__"):
            self.callee, self.made = self._source(owner), None if first is owner else first
        else:
            self.callee, self.receiver = f"{self._source(first)}.{name}", first
            self.is_a_property = not callable(getattr(owner, name, len))
        return getattr(owner, name, None)

    def _source(self, value: object) -> str:
        with suppress(OverflowError, RecursionError):
            if len(text := self._literal(value, count())) <= _LONGEST:
                return text
        return self._name(value)

    def _literal(self, value: Any, counter: Iterator[int]) -> str:
        kind: Any = type(value)
        if next(counter) > _MOST_VALUES or (kind in (str, bytes) and len(value) > _LONGEST):
            raise OverflowError
        if kind in (str, bytes) and may_hold_a_secret(value):
            return self._name(value)
        if (
            value is None
            or kind in (str, bytes, bool)
            or (kind in (int, float) and _is_small(value))
        ):
            return ascii(value)
        if kind in (io.StringIO, io.BytesIO) and not value.closed and not value.tell():
            self.modules.add("io")
            return f"io.{kind.__name__}({self._literal(value.getvalue(), counter)})"
        if kind is dict:
            pairs = ([self._literal(one, counter) for one in pair] for pair in value.items())
            return "{" + ", ".join(map(": ".join, pairs)) + "}"
        if (names := _fields(value)) and self.takes_records:
            self.has_records = True
            own = (f"{name}={self._literal(getattr(value, name), counter)}" for name in names)
            return f"{self._name(kind)}({', '.join(own)})"
        if kind not in _BRACKETS:
            return self._name(value)
        items = [self._literal(one, counter) for one in value]
        items = items if kind in (list, tuple) else sorted(items)
        return _BRACKETS[kind].format(", ".join(items)) if items else f"{kind.__name__}()"

    def _name(self, value: Any) -> str:
        if isinstance(value, type) and value.__name__.isascii():
            module = value.__module__
            name = value.__name__
            if getattr(sys.modules.get(module), name, None) is value:
                self.modules.add(module)
                return f"{module}.{name}"
        self.objects[id(value)] = value
        return f"_object_{id(value)}"


def may_hold_a_secret(value: str | bytes) -> bool:
    """A script is stored, and a secret that it has cut into parts would not be recognised."""
    text = value if isinstance(value, str) else os.fsdecode(value)
    return any(one in text for one in os.environ.values() if len(one) >= _SHORTEST_SECRET)


def _fields(value: Any) -> list[str]:
    """Return those of a named tuple or a dataclass, if they are all that it is made from."""
    if isinstance(value, tuple):
        return list(getattr(value, "_fields", ()))
    own = fields(value) if is_dataclass(value) and not isinstance(value, type) else ()
    return [one.name for one in own if all(one.init for one in own)]


def _is_small(number: float) -> bool:
    return abs(number) < 1e100 and math.isfinite(number)


def _defaults(function: Any) -> dict[str, object]:
    with suppress(TypeError, ValueError):
        return {name: one.default for name, one in signature(function).parameters.items()}
    return {}


class _Listener:
    def __init__(self, test: str, is_of_the_project: Callable[[FrameType], bool], add: Add) -> None:
        self._test, self._is_of_the_project, self._add = test, is_of_the_project, add
        self.entries: dict[FrameType, _Call] = {}
        """The calls from outside the project. A generator is entered many times."""
        self.inner: dict[CodeType, list[_Call]] = {}
        self._frame: FrameType | None = None

    def hear(self, frame: FrameType, event: str, returned: object) -> None:
        if event == "call":
            with suppress(Exception):  # an object may fail whatever is asked of it
                self._begin(frame)
        elif event == "return" and frame is self._frame:
            self._frame, call = None, self.entries[frame]
            if call.made is None and not frame.f_code.co_flags & CO_GENERATOR:
                call.made = returned
            if sent_so_far() > call.queries_before:
                self.add(call, sends_queries=True)

    def add(self, call: _Call, sends_queries: bool = False) -> None:
        if call.runs_an_edit and not call.is_added:
            call.is_added, calls = True, list(self.entries.values())
            script = _script(self._test, _needed(calls[: calls.index(call) + 1]), False)
            self._add(script, sends_queries)

    def _begin(self, frame: FrameType) -> None:
        code = frame.f_code
        if self._frame is None and self._is_of_the_project(frame) and _has_a_name(code):
            if frame not in self.entries and len(self.entries) < _MOST_CALLS:
                self.entries[frame] = _Call(frame)
            self._frame = frame if frame in self.entries else None
        if self._frame is not None and has_a_timer(code):
            self.entries[self._frame].runs_an_edit = True
            calls = self.inner.setdefault(code, [])
            if frame is not self._frame and len(calls) < _MOST_INNER and _has_a_name(code):
                calls.append(_Call(frame))


def _has_a_name(code: CodeType) -> bool:
    return "<" not in getattr(code, "co_qualname", code.co_name)


@contextmanager
def written_down(
    test: str, is_of_the_project: Callable[[FrameType], bool], add: Add
) -> Iterator[None]:
    """Go around a test, and add a script for each of its calls that runs an edited function."""
    listener = _Listener(test, is_of_the_project, add)
    sys.setprofile(listener.hear)
    try:
        yield
    finally:
        sys.setprofile(None)
    for call in listener.entries.values():
        listener.add(call)
    # A value that goes with an object's state would no longer agree with it, if it grew.
    for call in (call for calls in listener.inner.values() for call in calls):
        if not (call.objects or call.has_records):
            add(_script(test, [call], True), False)


def _needed(calls: list[_Call]) -> list[_Call]:
    """Return the last call, after those that make its objects and the latest that use them."""
    found, wanted, between = [calls[-1]], set(calls[-1].objects), 0
    made = {id(call.made) for call in calls[:-1] if call.made is not None}
    for call in reversed(calls[:-1]):
        makes = call.made is not call.receiver and id(call.made) in wanted
        uses = id(call.receiver) in wanted & made and between < _MOST_BETWEEN
        if makes or uses:
            found.insert(0, call)
            wanted, between = wanted.union(call.objects), between + (not makes)
    return found


def new_name(taken: set[str], wish: str) -> str:
    wish = wish if wish.isidentifier() and wish.isascii() else "value"
    tries = (f"{wish}_{number}" if number > 1 else wish for number in count(1))
    taken.add(name := next(one for one in tries if one not in taken))
    return name


def _script(test: str, calls: list[_Call], is_inner: bool) -> Script:
    modules = sorted(set().union(*(call.modules for call in calls)))
    taken = {*_TAKEN, *(module.partition(".")[0] for module in modules)}
    objects = {key: one for call in calls for key, one in call.objects.items()}
    names: dict[int, str] = {}
    given: dict[str, object] = {}

    def name_of(found: re.Match[str]) -> str:
        if (key := int(found[1])) not in names:
            names[key] = new_name(taken, f"the_{type(objects[key]).__name__.lower()}")
            given[names[key]] = objects[key]
        return names[key]

    lines = []
    for call in calls:
        words = []
        for start, name, source in call.arguments:
            text = _OBJECT.sub(name_of, source)
            if re.search(r"['\"\[({]", text):
                lines.append(Line(new_name(taken, name), text, is_a_value=True))
                text = lines[-1].name
            words.append(start + text)
        source = _OBJECT.sub(name_of, call.callee)
        source += "" if call.is_a_property else f"({', '.join(words)})"
        source = f"{AWAITED}({source})" if call.code.co_flags & CO_COROUTINE else source
        name = ANSWER
        if call is not calls[-1] and id(call.made) in objects:
            name = names[id(call.made)] = new_name(taken, f"a_{type(call.made).__name__.lower()}")
        lines.append(Line(name, source))
    return Script(test, lines, modules, given, calls[-1].code.co_name, is_inner)
