"""The timers in edited functions. They go in as a module is imported, and no file is changed."""

from __future__ import annotations

import builtins
from importlib.machinery import SourceFileLoader
from os.path import realpath

from .process_clock import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from types import CodeType
    from typing import Any

_NAME = "_benchproof_timers"
_READING = 2
"""Reading the clock costs as much as so many further entries."""


class _Totals:
    __slots__ = ("depth", "edited", "entered", "entries", "inner")

    def __init__(self) -> None:
        self.depth = self.entries = 0
        self.edited = 0
        """The time in any timed function."""
        self.inner = 0
        """The time in the timers directly inside the one that runs."""
        self.entered: set[Stopwatch] = set()


totals = _Totals()


class Stopwatch:
    """A function's time runs while any thread is in it."""

    __slots__ = ("before", "began", "calls", "depth", "number", "own", "spent")

    def __init__(self, number: int) -> None:
        self.number = number
        self.before = self.began = self.calls = self.depth = self.own = self.spent = 0

    def mark(self) -> None:
        self.calls += 1
        totals.entered.add(self)

    def __enter__(self) -> None:
        self.calls += 1
        self.depth += 1
        totals.entries += 1
        if self.depth == 1:
            totals.entries += _READING
            totals.entered.add(self)
            totals.depth += 1
            self.before, totals.inner = totals.inner, 0
            self.began = clock.now()

    def __exit__(self, _kind: object, _error: object, _trace: object) -> None:
        self.depth -= 1
        if not self.depth:
            spent = clock.now() - self.began
            self.spent += spent
            self.own += spent - totals.inner
            totals.entered.add(self)
            totals.depth -= 1
            totals.inner = self.before + spent
            totals.edited += 0 if totals.depth else spent


def has_a_timer(code: CodeType) -> bool:
    return _NAME in code.co_names


def cost_ns() -> int:
    """Return what one entry into a timer adds to the code around it."""
    timer, times = Stopwatch(-1), []
    for _ in range(9):
        began = clock.now()
        for _ in range(20):
            with timer:
                pass
        times.append((clock.now() - began) // (20 * (1 + _READING)))
    totals.entered.discard(timer)
    totals.entries = totals.edited = 0
    return sorted(times)[4]


def install(files: dict[str, dict[str, list[int]]]) -> None:
    """By a file's path and a function's name: its timer's number, and whether that only marks."""
    files = {realpath(path): timers for path, timers in files.items()}
    numbers = (number for timers in files.values() for number, _ in timers.values())
    vars(builtins)[_NAME] = {number: Stopwatch(number) for number in numbers}
    names, usual = {path.rpartition("/")[2] for path in files}, SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        timers = loader.path.rpartition("/")[2] in names and files.get(realpath(loader.path))
        if not timers:
            return usual(loader, name)
        began = clock.now()
        usual(loader, name)  # which keeps its bytecode, for a later run without timers
        module = _with_timers(loader.get_data(loader.path), timers)
        code = compile(module, loader.path, "exec", dont_inherit=True)
        spent = clock.now() - began
        clock.lost += spent
        return code

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]


def _with_timers(source: bytes, timers: dict[str, list[int]]) -> ast.Module:
    """A `with` adds no frame and no variable, which the function might notice."""
    import ast

    module = ast.parse(source)
    pending: list[tuple[ast.AST, str]] = [(module, "")]
    while pending:
        node, prefix = pending.pop()
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            if prefix + node.name in timers:
                number, only_marks = timers[prefix + node.name]
                start, timer = int(ast.get_docstring(node) is not None), f"{_NAME}[{number}]"
                added: Any = ast.parse(f"{timer}.mark()" if only_marks else f"with {timer}: 0")
                for part in ast.walk(added):
                    ast.copy_location(part, node.body[0])
                if not only_marks:
                    added.body[0].body += node.body[start:]
                    del node.body[start:]
                node.body[start:start] = added.body
            prefix += f"{node.name}.<locals>."
        elif isinstance(node, ast.ClassDef):
            prefix += f"{node.name}."
        pending += [(child, prefix) for child in ast.iter_child_nodes(node)]
    return module
