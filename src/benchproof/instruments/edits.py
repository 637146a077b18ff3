"""Which functions differ between two checkouts. Moving one, or its comments, changes nothing."""

import ast
import warnings
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path

from benchproof.instruments.outline import NATIVE, SCRIPTS, TOP, last_name, outline
from benchproof.model.stacks import Edits

_LARGEST_FILE = 4 << 20
_MOST_LINES, _LONGEST_LINE = 24, 200
_PLAIN_DECORATORS = ("property", "staticmethod", "classmethod")
_Function = ast.FunctionDef | ast.AsyncFunctionDef
Definitions = dict[str, tuple[int, str]]
"""By name, each one's line and what it consists of."""


def edited_functions(baseline: Path, candidate: Path, changed: Iterable[str]) -> Edits:
    _extents.cache_clear()  # the checkouts may hold other files now
    edits: Edits = {}
    for name in changed:
        sources = [source_of(root / name) for root in (baseline, candidate)]
        old, new = (_python(one) if name.endswith(".py") else _other(name, one) for one in sources)
        for function, (line, _) in (old | new).items():
            if old.get(function, (0, None))[1] != new.get(function, (0, None))[1]:
                edits[name, function] = (name, line)
                # Neither a symbol nor compiled JavaScript tells its source file.
                if function != TOP and Path(name).suffix in NATIVE | SCRIPTS:
                    edits["", last_name(function)] = (name, line)
    return edits


def edited_lines(old: Path, new: Path) -> set[int]:
    return {number for _, added in _hunks(old, new) for number in added}


def edit_of(old: Path, new: Path, first: int) -> list[str]:
    """The lines that differ within the function which begins at this line of the new file."""
    others = ((one.first, one.last) for one in outline(new.name, source_of(new)))
    extents = [extent[:2] for extent in _extents(new)] if new.suffix == ".py" else others
    last = max((end for start, end in extents if start == first), default=None)
    texts = [source_of(path).decode(errors="replace").split("\n") for path in (old, new)]
    return [
        f"{sign}{number:<5} {text[number - 1].rstrip()[:_LONGEST_LINE]}"
        for hunk in _hunks(old, new)
        if last is None or (hunk[1].start <= last + 1 and hunk[1].stop >= first)
        for sign, text, numbers in zip("-+", texts, hunk, strict=True)
        for number in numbers
    ][:_MOST_LINES]


def _hunks(old: Path, new: Path) -> list[tuple[range, range]]:
    """Each one's line numbers in the two files."""
    before, after = ([line.strip() for line in source_of(f).split(b"\n")] for f in (old, new))
    return [
        (range(a + 1, b + 1), range(c + 1, d + 1))
        for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes()
        if tag != "equal"
    ]


def edited_bodies(old: Path, new: Path) -> tuple[list[tuple[int, int]], str | None]:
    """The lines of the Python functions whose bodies differ, and what else about the file does."""
    if new.suffix != ".py":
        return [], "is no Python file"
    trees = [_parsed(source_of(path)) for path in (old, new)]
    if not all(tree.body for tree in trees) or any(new.parent.glob(f"{new.stem}.*so")):
        return [], "is new, gone, compiled or cannot be read"
    before, after = (_take_functions(tree, "") for tree in trees)
    edited = [
        node
        for name, nodes in after.items()
        if _dumps(nodes) != _dumps(before.get(name, []))
        for node in nodes
    ]
    bodies = [
        (min(n.lineno for n in (node, *node.decorator_list)), node.end_lineno or 0)
        for node in edited
    ]
    # A decorator may run the body elsewhere or never, as a compiler or a cache does.
    if any(ast.unparse(d) not in _PLAIN_DECORATORS for node in edited for d in node.decorator_list):
        return bodies, "has an edit in a decorated function"
    heads = [
        {
            name: [_head(node) for node in nodes]
            for name, nodes in side.items()
            if name in before or not _is_inert(nodes)
        }
        for side in (before, after)
    ]
    same = heads[0] == heads[1] and ast.dump(trees[0]) == ast.dump(trees[1])
    return bodies, None if same else "has an edit outside the body of a function"


def _take_functions(scope: ast.Module | ast.ClassDef, prefix: str) -> dict[str, list[_Function]]:
    """Out of a module and its classes. Those that are defined anywhere else stay in the tree."""
    found: dict[str, list[_Function]] = {}
    for node in scope.body:
        if isinstance(node, _Function):
            found.setdefault(prefix + node.name, []).append(node)
        elif isinstance(node, ast.ClassDef):
            for name, nodes in _take_functions(node, f"{prefix}{node.name}.").items():
                found.setdefault(name, []).extend(nodes)
    scope.body = [node for node in scope.body if not isinstance(node, _Function)]
    return found


def _dumps(nodes: Iterable[ast.AST]) -> list[str]:
    return [ast.dump(node) for node in nodes]


def _head(node: _Function) -> tuple[object, ...]:
    """What takes effect without the body being run."""
    yields = any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node))
    return type(node), yields, _dumps([node.args, *node.decorator_list])


def _is_inert(added: list[_Function]) -> bool:
    """A new function matters only if it is called, unless Python itself looks for it."""
    defaults = (value for n in added for value in (*n.args.defaults, *n.args.kw_defaults))
    plain = all(value is None or isinstance(value, ast.Constant) for value in defaults)
    return plain and not added[0].name.startswith("__")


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

    visit(_parsed(source_of(path)), "")
    return found


def _parsed(source: bytes) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # perhaps of a later Python than ours
        return ast.parse("")


def source_of(path: Path) -> bytes:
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


def _other(name: str, source: bytes) -> Definitions:
    found: Definitions = {}
    for function in outline(name, source):
        first, body = found.get(function.name, (function.first, ""))
        found[function.name] = (first, body + repr(function.tokens))
    return found
