"""Which functions a change has edited, for `bench/reach.py` to watch."""

import ast
from collections.abc import Iterable
from pathlib import Path

from benchproof.bench.reach import VARIABLE
from benchproof.instruments.outline import source_of
from benchproof.measure.job import Job
from benchproof.runtimes.python.source import parsed
from benchproof.runtimes.runtime import Watch

_MOST_FILES = 200
_MOST_CHARACTERS = 60_000  # they travel in one variable
_PLAIN_DECORATORS = ("property", "staticmethod", "classmethod")

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def watch(job: Job) -> Watch | None:
    old, new = (program.root for program in job.programs.values())
    if job.kind.format or "BENCHPROOF_SITE" not in job.programs["candidate"].env:
        return None
    lines, doubt = [], None
    for name in job.changed[:_MOST_FILES]:
        bodies, other = edited_bodies(old / name, new / name)
        lines += [f"{first} {last} {name}" for first, last in bodies if name.isprintable()]
        if other or not name.isprintable():
            doubt = doubt or f"{name} {other or 'has an odd name'}"
    text = "\n".join(lines)
    if len(job.changed) > _MOST_FILES or len(text) > _MOST_CHARACTERS:
        return Watch({}, "too much has changed")
    return Watch({VARIABLE: text} if text else {}, doubt)


def edited_bodies(old: Path, new: Path) -> tuple[list[tuple[int, int]], str | None]:
    """The lines of the Python functions whose bodies differ, and what else about the file does."""
    if new.suffix != ".py":
        return [], "is no Python file"
    trees = [parsed(source_of(path)) for path in (old, new)]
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
