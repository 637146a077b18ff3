"""Hears the statements that a Python process sends to databases. No timed process has it.

`own_code` starts it with the process, so it imports nothing of ours. A driver's connections are of
a type written in C, and so are made from a subclass. The rest is wrapped as it is imported.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

_LONGEST, _MOST_REMEMBERED = 300, 10_000
_VALUES = (
    r"(?s)--[^\n]*|/\*.*?\*/|(\"[^\"]*\"|`[^`]*`)|\b[EeXx]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'"
    r"|\$(\w*)\$.*?\$\2\$|%\(\w+\)s|%s|\$\d+|(?<!:):\w+|\b(?:0x\w+|\d[\d.]*(?:e[+-]?\d+)?)"
)
_SHORTER = (
    (r"\s+", " "),
    (r"\?(?: ?, ?\?)+", "?"),
    (r"\(\?\)(?: ?, ?\(\?\))+", "(?)"),
    (r"(?i)^(SELECT) (?:(?! FROM ).){40,}? (FROM )", r"\1 ... \2"),
    (r"(?i)(SAVEPOINT) \S+", r"\1 ?"),
)


class Listener:
    def __init__(self, root: str, log: str) -> None:
        """A server writes to a `log`, since what asks it runs in another process."""
        self._root, self._log = os.path.realpath(root) + os.sep, log
        self.sent: list[tuple[str, str]] | None = None
        """While this is a list, it gets each statement and the line that sends it."""
        self._inside = 0
        """Calls of a library that will pass its statement on to a driver."""
        self._plain: dict[str, str] = {}
        self._subclasses: dict[type, type] = {}

    def hear(self, statement: object) -> None:
        if self.sent is None and not self._log:
            return
        text = statement.decode(errors="replace") if isinstance(statement, bytes) else statement
        heard = self._without_values(str(text)), self._place()
        if self._log:
            with open(self._log, "ab") as log:
                log.write("\t".join(heard).encode(errors="replace") + b"\n")
        elif self.sent is not None:
            self.sent.append(heard)

    def when_loaded(self, name: str, loader: "Any") -> None:
        if name in _MODULES and hasattr(loader, "exec_module"):
            load = loader.exec_module

            def exec_module(module: "Any") -> None:
                load(module)
                if module.__name__ == name:
                    _MODULES[name](self, module)

            loader.exec_module = exec_module

    def wrap(self, owner: type, method: str, at: int, word: str, passes_on: bool = False) -> None:
        """The statement is the argument with this place or name."""
        if (original := getattr(owner, method, None)) is None:
            return

        def heard(*given: "Any", **named: "Any") -> "Any":
            if passes_on or not self._inside:
                self.hear(given[at] if len(given) > at else named.get(word, ""))
            self._inside += passes_on
            try:
                return original(*given, **named)
            finally:
                self._inside -= passes_on

        setattr(owner, method, heard)

    def subclass(self, kind: type, fill: "Callable[[Listener, Any, Any], None]") -> type:
        if kind not in self._subclasses:
            own = type(kind.__name__, (kind,), {"__module__": kind.__module__})
            fill(self, own, kind)
            self._subclasses[kind] = self._subclasses[own] = own
        return self._subclasses[kind]

    def _without_values(self, text: str) -> str:
        if text not in self._plain:
            if len(self._plain) > _MOST_REMEMBERED:
                self._plain.clear()
            self._plain[text] = without_values(text)
        return self._plain[text]

    def _place(self) -> str:
        for frame in _callers():
            file = frame.f_code.co_filename
            path = "" if file.startswith("<") else os.path.abspath(file)
            if path.startswith(self._root) and "-packages" not in path:
                return f"{path[len(self._root) :]}:{frame.f_lineno}"
        return ""


def without_values(statement: str) -> str:
    import re

    def mark(found: "re.Match[str]") -> str:
        return found[1] or (" " if found[0].startswith(("--", "/*")) else "?")

    text = re.sub(_VALUES, mark, statement)
    for pattern, short in _SHORTER:
        text = re.sub(pattern, short, text).strip()
    return text[:_LONGEST]


def _callers() -> "Iterator[FrameType]":
    """SQLAlchemy runs what a coroutine asks of it on a stack of its own."""
    frame: FrameType | None = sys._getframe()
    stack = sys.modules["greenlet"].getcurrent() if "greenlet" in sys.modules else None
    while frame:
        yield frame
        frame = frame.f_back
        if not frame and stack and stack.parent:
            stack, frame = stack.parent, stack.parent.gr_frame


def _cursor(listener: Listener, own: type, _kind: type) -> None:
    for method in ("execute", "executemany", "executescript"):
        listener.wrap(own, method, 1, "query")


def _sqlite(listener: Listener, module: "Any") -> None:
    def connection(_listener: Listener, own: "Any", kind: "Any") -> None:
        def cursor(self: "Any", *given: "Any", **named: "Any") -> "Any":
            factory = given[0] if given else named.get("factory", module.Cursor)
            if kind.cursor is not module.Connection.cursor and not (given or named):
                return kind.cursor(self)
            is_a_class = isinstance(factory, type)
            return kind.cursor(self, listener.subclass(factory, _cursor) if is_a_class else factory)

        own.cursor = cursor
        for method in ("execute", "executemany", "executescript"):
            listener.wrap(own, method, 1, "sql", passes_on=True)

    def connect(*given: "Any", **named: "Any") -> "Any":
        factory = named.get("factory", module.Connection)
        if len(given) < 6 and isinstance(factory, type):  # the sixth would be the factory
            named["factory"] = listener.subclass(factory, connection)
        return original(*given, **named)

    original, module.connect = module.connect, connect


def _psycopg2(listener: Listener, module: "Any") -> None:
    def connection(_listener: Listener, own: "Any", kind: "Any") -> None:
        def cursor(self: "Any", name: "Any" = None, *given: "Any", **named: "Any") -> "Any":
            factory = named.get("cursor_factory") or self.cursor_factory
            if not given and (factory or kind.cursor is module.extensions.connection.cursor):
                plain = module.extensions.cursor
                named["cursor_factory"] = listener.subclass(factory or plain, _cursor)
            return kind.cursor(self, name, *given, **named)

        own.cursor = cursor

    def connect(dsn: str, connection_factory: "Any" = None, **named: "Any") -> "Any":
        factory = connection_factory or module.extensions.connection
        factory = listener.subclass(factory, connection) if isinstance(factory, type) else factory
        return original(dsn, connection_factory=factory, **named)

    original, module._connect = module._connect, connect


def _psycopg(listener: Listener, module: "Any") -> None:
    for name in ("Cursor", "AsyncCursor", "ServerCursor", "AsyncServerCursor"):
        for method in vars(getattr(module, name)).keys() & {"execute", "executemany", "stream"}:
            listener.wrap(getattr(module, name), method, 1, "query")


def _django(listener: Listener, module: "Any") -> None:
    for method in ("_execute", "_executemany"):
        listener.wrap(module.CursorWrapper, method, 1, "sql", passes_on=True)


def _sqlalchemy(listener: Listener, module: "Any") -> None:
    listener.wrap(module.Connection, "_execute_context", 3, "statement", passes_on=True)


_MODULES = {
    "sqlite3.dbapi2": _sqlite,
    "psycopg2": _psycopg2,
    "psycopg": _psycopg,
    "django.db.backends.utils": _django,
    "sqlalchemy.engine.base": _sqlalchemy,
}
