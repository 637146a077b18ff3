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

_LONGEST, _MOST_READ, _MOST_REMEMBERED = 300, 20_000, 1000
# Each of these ends at the same place in every dialect. What matches none is not read past. So it
# is with a quote after a backslash, a nested comment, MySQL's `#` and `/*!`, and Oracle's `q'`.
_TOKEN = r"""(?sx)
      (?P<space> \s+ | /\*(?!M?!)(?:(?!/\*).)*?\*/ | --(?:[ \t][^\r\n]*|[\w -]*)(?=\r?\n|\Z)
               | ;\s*\Z )
    | (?P<text> (?:(?<=ESCAPE\ )'\\'(?!')
              | [BbEeNnXx]?(?P<quote>['"])(?!(?P=quote){2})
                (?:(?!(?P=quote))[^\\] | \\(?!(?P=quote)). | (?P=quote){2})*(?P=quote)
              | (?P<tag>\$\w*\$).*?(?P=tag)) (?![\w'"]) )
    | (?P<value> %\(\w+\)s | %s | (?<!:):\w+ | \$\w+(?![\w$]) | \.?\d(?:[Ee][+-]|[\w.])* )
    | (?P<word> \w+(?![\w'"\0]) | `[\w -]+` )
    | (?!--|/\*)[-+*/<>=~!%^&|?.,():@\]] | \[(?=(?:[\w\s,:%()]|'[\w\s]*')*\])
"""
_QUERIES = ("SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "WITH")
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
        heard = self._without_values(text_of(statement)), self._place()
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
        """The statement is the argument with this place or name. Without a name, there is none."""
        if (original := getattr(owner, method, None)) is None:
            return

        def heard(*given: "Any", **named: "Any") -> "Any":
            if word and (passes_on or not self._inside):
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


def text_of(statement: "Any") -> str:
    """Returns the start of a statement's SQL. An object that we do not know may be a value."""
    kinds = {f"{one.__module__.split('.')[0]}.{one.__name__}" for one in type(statement).__mro__}
    kinds = {kind.replace("psycopg2", "psycopg") for kind in kinds}
    if isinstance(statement, str):
        text = statement
    elif isinstance(statement, bytes):
        text = statement[: 4 * _MOST_READ + 1].decode(errors="replace")
    elif "psycopg.SQL" in kinds:
        text = statement.as_string(None)
    elif "psycopg.Identifier" in kinds:
        names = getattr(statement, "strings", None) or getattr(statement, "_obj", "?")
        text = ".".join('"' + name.replace('"', '""') + '"' for name in names)
    elif "psycopg.Composed" in kinds:
        text = ""
        for part in statement:
            text += text_of(part)
            if len(text) > _MOST_READ:
                break
    else:
        text = "?"
    return text[:_MOST_READ] + "\0" if len(text) > _MOST_READ else text


def without_values(statement: str) -> str:
    """Returns the keywords, names and operators of a statement, with `?` for anything else."""
    import re

    text = _known_part(statement)
    for pattern, short in _SHORTER:
        text = re.sub(pattern, short, text).strip()
    words = re.findall(r"[\w?]+", text)
    # Outside a query a bare word may be a value, as in `PRAGMA key = word`.
    if {*words[2:]} - {"?"} and words[0].upper() not in _QUERIES:
        text = f"{words[0]} {words[1]} ..."
    # A secret that was cut in two would no longer be recognised.
    return text[:_LONGEST].rpartition(" ")[0] + " ..." if len(text) > _LONGEST else text


def _known_part(statement: str) -> str:
    """Reads up to anything doubtful. That may be the rest of an earlier text, so it ends there."""
    import re

    token, at, before, first_text = re.compile(_TOKEN), 0, "", None
    kept: list[str] = []
    levels: list[list[str]] = [[]]  # the words within each open parenthesis
    while found := token.match(statement, at):
        text, kind, at = found[0], found.lastgroup, found.end()
        if kind == "space":
            kept.append(" ")
            continue
        qualifies = statement[at : at + 1] == "." and not statement[at + 1 : at + 2].isdigit()
        if kind == "value":
            text = "?"
        elif kind == "text" and not (text[0] == '"' and (qualifies or _names(before, levels))):
            text, first_text = "?", first_text or len(kept) + 1
        elif kind == "word":
            levels[-1].append(text.upper())
        elif text == "(":
            levels.append(["INTO"] if levels[-1][-1:] == ["INTO"] else [])
        elif text == ")" and levels[1:]:
            levels.pop()
        kept.append(text)
        before = text.upper()
    return "".join(kept if at == len(statement) else [*kept[:first_text], " ..."])


def _names(before: str, levels: "list[list[str]]") -> bool:
    """Says whether only a name can follow. Elsewhere SQLite and MySQL take "this" for a value."""
    words = levels[-1]
    if before == "FROM":  # but not in `TRIM(a FROM b)` or `a IS DISTINCT FROM b`
        return ("SELECT" in words or "DELETE" in words) and words[-2] != "DISTINCT"
    if before in ("(", ","):
        return words[-1:] in (["INTO"], ["SET"])
    return before in (".", "AS", "INTO", "JOIN", "SET", "TABLE", "UPDATE")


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
    """One execution may send many statements, and only this event tells of each."""
    engines = module.engine
    listener.wrap(engines.Connection, "_execute_context", 0, "", passes_on=True)
    module.event.listen(engines.Engine, "before_cursor_execute", lambda *of: listener.hear(of[2]))


_MODULES = {
    "sqlite3.dbapi2": _sqlite,
    "psycopg2": _psycopg2,
    "psycopg": _psycopg,
    "django.db.backends.utils": _django,
    "sqlalchemy": _sqlalchemy,
}
