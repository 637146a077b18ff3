"""A digest of code and of the data that it can get at, which is the same in any process.

Of a module or a class it takes only what the code names. Nothing of the program's is called.
"""

from __future__ import annotations

import gc
import hashlib
import marshal
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextvars import Context, ContextVar
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from weakref import ReferenceType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Parts = Callable[[Any], Iterable[object]]

# They keep no state that cannot be seen. The last line is an event loop's; traffic is told apart.
PLAIN_MODULES = frozenset(
    """builtins types typing _typing abc _abc sys time _lsprof _thread weakref _weakref collections
    _collections functools _functools itertools operator _operator math cmath re _sre _json _heapq
    _bisect _struct _pickle _string _codecs unicodedata binascii zlib _hashlib datetime
    _asyncio _contextvars _signal _socket select ast _ast""".split()  # noqa: SIM905
)
_ATOMS = frozenset({str, bytes, int, float, complex, bool, type(None)})
_BY_C = (type(str.join), type(str.__len__), BuiltinFunctionType)
_BY_THEIR_TEXT = (str, bytes, bytearray, int, float, complex, range)
_CODE_LIKE = (FunctionType, type, ModuleType, property, classmethod, staticmethod)
_ANY_ATTRIBUTE = frozenset({"getattr", "vars", "__dict__", "attrgetter", "getmembers"})
_ANY_GLOBAL = frozenset({"globals", "eval", "exec", "modules", "f_globals", "__globals__"})
_STANDARD = os.path.dirname(os.__file__)
_MOST_OBJECTS = 3_000_000
_IS_FUNCTION, _HAS_DOCSTRING, _HEAP_TYPE = 0x1, 0x4000000, 0x200
_address = object.__hash__  # `id` would call the recorder's hook each time


class Fingerprint:
    def __init__(self, root: str) -> None:
        self._root, self._hash = os.fsencode(root), hashlib.blake2b(digest_size=16)
        self._seen: dict[int, object] = {}
        self._ways: dict[type, Parts | None] = {}
        self._spaces: list[tuple[Mapping[str, Any], bool]] = []
        self._globals: dict[str, Mapping[str, Any]] = {}
        self._named: dict[str, set[str]] = {}
        self._followed: set[tuple[int, str]] = set()
        self.texts: set[bytes] = set()
        """Those of the code that it has met, which the digest holds only by name."""
        self.opaque = False
        """It has met an object whose state cannot be seen."""

    def __str__(self) -> str:
        return self._hash.hexdigest()

    def add(self, *values: object) -> None:
        self._hash.update(marshal.dumps(values, 2).replace(self._root, b""))  # type: ignore[arg-type]

    def walk(self, level: list[Any]) -> None:
        """Add all that these objects hold. Modules and classes wait for `follow`."""
        seen, ways = self._seen, self._ways
        while level:
            self.add([one if type(one) in _ATOMS else type(one).__name__ for one in level])
            parts: list[object] = []
            instances = []
            for one in (one for one in level if type(one) not in _ATOMS):
                if (address := _address(one)) not in seen:
                    seen[address], kind = one, type(one)
                    if way := ways[kind] if kind in ways else self._way(kind):
                        parts += way(one)
                    else:
                        instances.append(one)
            if len(seen) > _MOST_OBJECTS:
                raise OverflowError
            level = parts + gc.get_referents(*instances)

    def follow(self, codes: Iterable[CodeType], modules: Mapping[str, Mapping[str, Any]]) -> None:
        """Add all that is named by this code, and by the code given before."""
        for code in codes:
            self._named.setdefault(code.co_filename, set()).update(_names(code))
        while True:
            names, found = {"__slots__"}.union(*self._named.values()), []
            for file, own in sorted(self._named.items()):
                space = self._globals.get(file) or modules.get(file) or {}
                found += self._entries(space, own, bool(own & _ANY_GLOBAL))
                if not _is_standard(file):  # it may import them where it needs them
                    found += self._entries(sys.modules, own - space.keys(), False)
            for space, is_class in self._spaces:
                found += self._entries(space, names, is_class or bool(names & _ANY_ATTRIBUTE))
            if not found:
                return
            self.walk(found)

    def _entries(self, space: Mapping[str, Any], names: set[str], all_data: bool) -> list[object]:
        standard = "__spec__" in space and _is_standard(space.get("__file__") or _STANDARD)
        found: list[object] = []
        for name, value in list(space.items()):
            if name not in names and not (all_data and not standard and _is_data(name, value)):
                continue
            if standard and not (type(value) in _ATOMS or issubclass(type(value), type)):
                continue  # the state of the whole process, which is never quite the same
            if (key := (_address(space), name)) not in self._followed:
                self._followed.add(key)
                found += (name, value)
        return found

    def _way(self, kind: type) -> Parts | None:
        """Return how to get at an instance's parts, or None if the collector is to be asked."""
        self.opaque |= not _is_plain(kind)
        ways: dict[type, Parts] = {
            type: self._of_class,
            ModuleType: self._of_module,
            FunctionType: self._of_function,
            BuiltinFunctionType: lambda one: (one.__name__, _bound_to(one)),
            CodeType: self._of_code,
            ContextVar: lambda one: (one.name, one.get(None)),
            re.Pattern: lambda one: (one.pattern, one.flags),
            ReferenceType: lambda one: [ReferenceType.__call__(one)],
            dict: lambda one: (len(keys := dict.keys(one)), *keys, *gc.get_referents(one)),
            set: lambda one: _ordered(set.__iter__(one)),
            frozenset: lambda one: _ordered(frozenset.__iter__(one)),
        }
        for base in _BY_THEIR_TEXT:
            ways[base] = lambda one, b=base: (b.__repr__(one), *gc.get_referents(one))  # type: ignore[misc]
        way = next((ways[base] for base in kind.__mro__ if base in ways), None)
        if kind in (list, tuple):
            way = lambda one: (len(one), *one)  # noqa: E731
        elif kind is dict:
            way = lambda one: (len(one), *one, *one.values())  # noqa: E731
        elif kind.__name__ in ("_abc_data", "_abc._abc_data", "frame") or kind is Context:
            way = lambda _: ()  # noqa: E731
        self._ways[kind] = way
        return way

    def _of_class(self, kind: type) -> Iterable[object]:
        self.opaque |= not _is_plain(kind)
        home = getattr(sys.modules.get(kind.__module__), "__dict__", {}).get("__file__")
        if not (_is_by_c(kind) or _is_standard(home or "")):
            self._spaces.append((vars(kind), True))
        return kind.__qualname__, *kind.__bases__

    def _of_code(self, code: CodeType) -> Iterable[object]:
        self.texts.add(text_of(code).replace(self._root, b""))
        return [code.co_name]

    def _of_module(self, module: ModuleType) -> Iterable[object]:
        self._spaces.append((space := object.__getattribute__(module, "__dict__"), False))
        return [space.get("__name__")]

    def _of_function(self, function: FunctionType) -> Iterable[object]:
        """Return its parts, with its code even if that has not run: a later call may run it."""
        self._globals.setdefault(function.__code__.co_filename, function.__globals__)
        given = (function.__defaults__, function.__kwdefaults__, function.__closure__)
        return function.__code__, *given, dict(vars(function))


def text_of(code: CodeType) -> bytes:
    """Serialise what the code does, ignoring its place in the file and its docstring."""
    constants = [
        text_of(one)
        if isinstance(one, CodeType)
        else repr(sorted(map(repr, one)) if isinstance(one, frozenset) else one)
        for one in code.co_consts
    ]
    documented = code.co_flags & (_HAS_DOCSTRING if sys.version_info >= (3, 14) else _IS_FUNCTION)
    if documented and not code.co_name.startswith("<"):
        constants[:1] = []
    shape = (code.co_name, code.co_argcount, code.co_kwonlyargcount, code.co_flags)
    return marshal.dumps((shape, code.co_code, code.co_names, constants), 2)


def _names(code: CodeType) -> set[str]:
    names = {code.co_name, *code.co_names}
    for one in code.co_consts:
        if isinstance(one, CodeType):
            names |= _names(one)
        for word in one if isinstance(one, (tuple, frozenset)) else [one]:
            names.update([word] if isinstance(word, str) and word.isidentifier() else ())
    return names - {"__doc__", "__builtins__", "__loader__", "__spec__"}


def _is_data(name: object, value: object) -> bool:
    return not (str(name).startswith("__") or issubclass(type(value), _CODE_LIKE))


def _is_standard(file: str) -> bool:
    return file.startswith(("<frozen", _STANDARD)) and "-packages" not in file


def _is_by_c(kind: type) -> bool:
    own = (
        getattr(one, "__objclass__", None) or getattr(one, "__self__", None)
        for one in vars(kind).values()
        if type(one) in _BY_C
    )
    return any(owner is kind for owner in own)


def _is_plain(kind: type) -> bool:
    """A type of a C library that names no module is said to be from `builtins`."""
    return all(
        base.__module__ in PLAIN_MODULES
        and not (base.__module__ == "builtins" and base.__flags__ & _HEAP_TYPE)
        for base in kind.__mro__
        if _is_by_c(base)
    )


def _bound_to(function: BuiltinFunctionType) -> object:
    return None if isinstance(function.__self__, ModuleType) else function.__self__


def _ordered(members: Iterable[object]) -> list[object]:
    """Sort a set's members, since its own order may follow addresses."""

    def key(one: object) -> str:
        if type(one) in _ATOMS:
            return repr(one)
        return one.__qualname__ if isinstance(one, (type, FunctionType)) else type(one).__name__

    found = sorted(members, key=key)
    return [len(found), *found]
