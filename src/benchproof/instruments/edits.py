"""Which functions differ between two checkouts. Moving one, or its comments, changes nothing."""

import ast
import re
import warnings
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from benchproof.model.stacks import Edits

NATIVE = frozenset([".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".rs", ".go", ".zig"])
_LARGEST_FILE = 4 << 20
_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_HEADERS = (
    re.compile(r"\s*(?:[\w()\"]+ )*fn (\w+)"),
    re.compile(r"func (?:\([^)]*\) )?(\w+)"),
    re.compile(r"(?:[A-Za-z_][^;(){}=]*?[\s*&:])?(\w+)\s*\((?![^{]*;)"),
)
Definitions = dict[str, tuple[int, str]]
"""By name, each one's line and what it consists of."""


def edited_functions(baseline: Path, candidate: Path, changed: Iterable[str]) -> Edits:
    _extents.cache_clear()  # the checkouts may hold other files now
    edits: Edits = {}
    for name in changed:
        python = name.endswith(".py")
        if python or Path(name).suffix in NATIVE:
            read = _python if python else _native
            old, new = (read(_source(root / name)) for root in (baseline, candidate))
            for function, (line, _) in (old | new).items():
                if old.get(function, (0, None))[1] != new.get(function, (0, None))[1]:
                    # A symbol does not tell its source file.
                    edits[name if python else "", function] = (name, line)
    return edits


def function_at(path: Path, line: int) -> tuple[str, int] | None:
    """The full name and the first line of the Python function around a line."""
    around = [(name, first) for first, last, name in _extents(path) if first <= line <= last]
    return around[-1] if around else None


@lru_cache(maxsize=256)
def _extents(path: Path) -> list[tuple[int, int, str]]:
    found = []

    def visit(node: ast.AST, prefix: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                found.append((child.lineno, child.end_lineno or 0, prefix + child.name))
                visit(child, f"{prefix}{child.name}.<locals>.")
            elif isinstance(child, ast.ClassDef):
                visit(child, f"{prefix}{child.name}.")
            elif not isinstance(child, ast.expr):
                visit(child, prefix)

    visit(_parsed(_source(path)), "")
    return found


def _parsed(source: bytes) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # perhaps of a later Python than ours
        return ast.parse("")


def _source(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and path.stat().st_size < _LARGEST_FILE else b""


def _python(source: bytes) -> Definitions:
    found: Definitions = {}

    class Scope(ast.NodeTransformer):
        """Records each definition inside, and takes it out of the one around it."""

        def __init__(self, prefix: str) -> None:
            self._prefix = prefix

        def define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
            name = self._prefix + node.name
            inner = f"{name}." if isinstance(node, ast.ClassDef) else f"{name}.<locals>."
            record(name, node.lineno, Scope(inner).generic_visit(node))

        visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = define

        def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
            return None if isinstance(node.value, ast.Constant) else node  # a docstring

    def record(name: str, line: int, node: ast.AST) -> None:
        found[name] = (line, found.get(name, (0, ""))[1] + ast.dump(node))

    record("<module>", 1, Scope("").generic_visit(_parsed(source)))
    # Before 3.11, Python knows a running function only by its last name.
    return {name.rpartition(".")[2]: one for name, one in found.items()} | found


def _native(source: bytes) -> Definitions:
    """By layout, not by parsing: a function starts with its name and a parenthesis."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith('"') else "\n" * found[0].count("\n")

    found: Definitions = {}
    name = None
    for at, line in enumerate(_COMMENT.sub(blank, source.decode(errors="replace")).split("\n"), 1):
        if header := next(filter(None, (pattern.match(line[:300]) for pattern in _HEADERS)), None):
            name = header[1]
        if name:
            first, body = found.get(name, (at, ""))
            found[name] = (first, body + "".join(line.split()))
        if line.startswith("}") or (header and line.rstrip().endswith("}")):
            name = None
    return found
