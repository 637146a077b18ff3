"""Who keeps a process's objects alive, for `explain`. The probe loads this file by its path.

It is a variable of one of the project's modules or classes, a function's cache, or a cycle.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Holder = tuple[str, str, str]
    """Its file, its name, and `variable` or `cycle`."""

_MOST_OBJECTS, _DEEPEST_CYCLE = 3_000_000, 4


def begin() -> None:
    """From now on, what only the cycle collector could free is set aside for a look."""
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)


def holders(root: str) -> list[tuple[str, str, str, int, int]]:
    """List each holder with the objects and the bytes that it is the first to lead to."""
    gc.collect()
    gc.set_debug(0)
    modules = [one for one in list(sys.modules.values()) if isinstance(one, ModuleType)]
    seen = {id(part) for module in modules for part in (module, vars(module))}
    files = {one.__name__: str(vars(one).get("__file__")) for one in modules}
    own = {
        name: file
        for name, file in files.items()
        if file.startswith(root) and "-packages" not in file
    }
    found: dict[Holder, list[int]] = {}
    for holder, value in (*_variables(own), *_cycles(own)):
        count, size = _weigh(value, seen)
        totals = found.setdefault(holder, [0, 0])
        totals[:] = totals[0] + count, totals[1] + size
    del gc.garbage[:]
    return [(*holder, count, size) for holder, (count, size) in found.items() if size]


def _variables(own: dict[str, str]) -> Iterator[tuple[Holder, object]]:
    """Yield the project's variables, with a name's definition before any import of it."""
    spaces: list[tuple[str, str, dict[str, Any]]] = []
    for name, file in own.items():
        spaces.append((file, "", space := vars(sys.modules[name])))
        classes = (
            one for one in space.values() if isinstance(one, type) and one.__module__ == name
        )
        spaces += [(file, f"{one.__qualname__}.", dict(vars(one))) for one in classes]
    spaces.sort(
        key=lambda found: (
            "test" in found[0] or "bench" in found[0],
            found[0].endswith("__init__.py"),
        )
    )
    for file, prefix, space in spaces:
        for name, value in list(space.items()):
            if isinstance(value, FunctionType):
                value = (value.__defaults__, value.__closure__, vars(value))
            if not name.startswith("__") or name in ("__init__", "__call__", "__new__"):
                yield (file, prefix + name, "variable"), value


def _cycles(own: dict[str, str]) -> Iterator[tuple[Holder, object]]:
    """Yield the project's cycles, named by the closure or the attribute that closes each."""
    garbage = {id(one) for one in gc.garbage}
    known: dict[type, str] = {}
    for one in gc.garbage:
        kind = type(one)
        if (
            isinstance(one, FunctionType)
            and one.__module__ in own
            and _leads_to(one.__closure__, one, garbage)
        ):
            yield (own[one.__module__], one.__qualname__.partition(".<locals>")[0], "cycle"), one
        elif kind.__module__ in own and hasattr(one, "__dict__"):
            ways = (name for name, value in vars(one).items() if _leads_to(value, one, garbage))
            if name := known.get(kind) or next(ways, ""):
                known[kind] = name
                yield (own[kind.__module__], f"{kind.__qualname__}.{name}", "cycle"), one


def _leads_to(start: object, goal: object, garbage: set[int]) -> bool:
    level = [start]
    for _ in range(_DEEPEST_CYCLE):
        if any(one is goal for one in level):
            return True
        level = [one for one in gc.get_referents(*level[:1000]) if id(one) in garbage]
    return False


def _weigh(value: object, seen: set[int]) -> tuple[int, int]:
    count = size = 0
    pending = [value]
    while pending and len(seen) < _MOST_OBJECTS:
        one = pending.pop()
        if id(one) in seen or isinstance(one, (type, ModuleType, FunctionType)):
            continue
        if one is not value or not isinstance(one, tuple):  # ours may soon lend its id to another
            seen.add(id(one))
        count, size = count + 1, size + sys.getsizeof(one, 0)
        pending += gc.get_referents(one)
        pending += one if type(one) is dict else ()  # it does not list keys that are all text
    return count, size
