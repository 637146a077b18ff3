"""The functions of a Python file."""

import ast
import warnings
from functools import lru_cache
from pathlib import Path

from benchproof.instruments.outline import TOP, Function, last_name, source_of

_PAUSES = (ast.Yield, ast.YieldFrom, ast.Await, ast.AsyncFor, ast.AsyncWith)


@lru_cache(maxsize=256)
def outline(source: bytes) -> list[Function]:
    """A class and the module have an empty range of lines, as has a function's short name."""
    found: list[Function] = []

    class Scope(ast.NodeTransformer):
        """Records each definition inside, and takes it out of the one around it."""

        def __init__(self, prefix: str) -> None:
            self._prefix = prefix

        def define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
            name, is_class = self._prefix + node.name, isinstance(node, ast.ClassDef)
            at, last = len(found), 0 if is_class else node.end_lineno or 0
            rest = Scope(f"{name}." if is_class else f"{name}.<locals>.").generic_visit(node)
            pauses = any(isinstance(one, _PAUSES) for one in ast.walk(rest))
            head = "".join(map(ast.dump, node.decorator_list)).encode()
            tokens = [ast.dump(rest).encode()]
            found.insert(at, Function(name, node.lineno, last, tokens, (), pauses, head=head))

        visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = define

        def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
            return None if isinstance(node.value, ast.Constant) else node  # a docstring

    top = Function(TOP, 1, 0, [ast.dump(Scope("").generic_visit(parsed(source))).encode()])
    # Before 3.11, Python knows a running function only by its last name.
    short = [one._replace(name=last_name(one.name), last=0) for one in found]
    names = {one.name for one in found}
    return [top, *found, *(one for one in short if one.name not in names)]


def values(source: bytes) -> dict[str, Function]:
    """A class's values have its name before theirs."""
    found: dict[str, Function] = {}
    pending: list[tuple[ast.AST, str]] = [(parsed(source), "")]
    while pending:
        node, prefix = pending.pop()
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
            stored = (one for one in ast.walk(node) if isinstance(one, ast.Name))
            for name in (prefix + one.id for one in stored if isinstance(one.ctx, ast.Store)):
                own = found.setdefault(name, Function(name, node.lineno, 0, []))
                own.tokens.extend(ast.unparse(node.value).encode().split())
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name, origin = alias.asname or alias.name, getattr(node, "module", "")
                found[name] = Function(name, node.lineno, 0, [f"{origin}:{alias.name}".encode()])
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            prefix += f"{node.name}." if isinstance(node, ast.ClassDef) else ""
            pending += [(child, prefix) for child in ast.iter_child_nodes(node)]
    return found


def function_at(path: Path, line: int) -> tuple[str, int] | None:
    """The full name and the first line of the function around a line."""
    around = [one for one in outline(source_of(path)) if one.first <= line <= one.last]
    return (around[-1].name, around[-1].first) if around else None


def essence(source: bytes) -> str | None:
    return ast.dump(module) if (module := _module(source)) else None


def parsed(source: bytes) -> ast.Module:
    return _module(source) or ast.parse("")


def _module(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # perhaps of a later Python than ours
        return None
