"""The ways in which a value can be made larger. Each is an expression that grows with `n`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple, TypeVar

T = TypeVar("T")
_TOKEN = re.compile(r"\w+|.", re.DOTALL)
_MOST_TOKENS, _MOST_NODES = 120, 6
_BUILDERS = {ast.List: "[{}]", ast.Tuple: "tuple({})", ast.Set: "{{{}}}"}
_STRAY = "\0"  # few patterns take it, so they fail only after the part that has grown


class Growth(NamedTuple):
    source: str
    sort: str
    """Growths of one sort probably show the same."""
    unit: str
    step: int
    rest: int = 0
    """What grows has `rest + n * step` of the unit."""
    is_whole: bool = True
    """That is the value, and not something inside it."""


def in_turn(lists: Iterable[Iterable[T]]) -> Iterator[T]:
    return (one for one in chain.from_iterable(zip_longest(*lists)) if one is not None)


def growths(source: str) -> Iterator[Growth]:
    """The source is one line of ASCII. The growths that most often show something come first."""
    top = ast.parse(source, mode="eval").body
    nodes = list(filter(_can_grow, _without_keys(top)))

    def placed(node: ast.AST) -> Iterator[Growth]:
        is_text = isinstance(node, ast.Constant)
        for one in _of_text(vars(node)["value"]) if is_text else _of_items(source, node):
            inside = _spliced(source, top, {node: f"({one.source})"})
            yield one if node is top else one._replace(source=inside, is_whole=False)

    return in_turn(map(placed, nodes[:_MOST_NODES]))


def _without_keys(top: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes, outer ones first, but for the keys of dictionaries."""
    keys = {key for node in ast.walk(top) for key in getattr(node, "keys", ())}
    return (node for node in ast.walk(top) if node not in keys)


def _can_grow(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, (str, bytes)) and bool(node.value)
    return bool(getattr(node, "elts", None) or getattr(node, "keys", None))


def _of_items(source: str, node: ast.AST) -> Iterator[Growth]:
    items = vars(node).get("elts") or vars(node)["keys"]
    # Equal items would vanish in a set, and would all be found at the start of a list.
    numbered = dict(filter(None, map(_numbered, items)))
    varied, loop = _spliced(source, node, numbered), "for i in range(n) for"
    sort = sorted({_shape(_spliced(source, item, {})) for item in items})
    if numbered and isinstance(node, ast.Dict):
        yield Growth(
            f"dict(pair {loop} pair in {varied}.items())", f"differ{sort}", "items", len(items)
        )
    elif numbered:
        made = _BUILDERS[type(node)].format(f"item {loop} item in {varied}")
        yield Growth(made, f"differ{sort}", "items", len(items))
    if isinstance(node, (ast.List, ast.Tuple)):
        yield Growth(f"{_spliced(source, node, {})} * n", f"equal{sort}", "items", len(items))


def _numbered(item: ast.AST) -> tuple[ast.AST, str] | None:
    """Return the first text or number in the item, and what makes that differ for each `i`."""
    for node in _without_keys(item):
        if isinstance(node, ast.Constant):
            value = node.value
            if type(value) in (int, float):
                return node, f"({value!a} + 1000 * i)"
            if isinstance(value, (str, bytes)):
                return node, _numbered_text(value)
    return None


def _numbered_text(value: str | bytes) -> str:
    """The number follows the first word, so that a name, a path or an option stays one."""
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    at = found.end() if (found := re.search(r"\w+", text)) else len(text)
    number = "b'%d' % i" if isinstance(value, bytes) else "str(i)"
    return (
        "(" + " + ".join([ascii(value[:at]), number, *[ascii(value[at:])][: at < len(text)]]) + ")"
    )


def _spliced(source: str, node: ast.AST, others: dict[ast.AST, str]) -> str:
    """Return the node's source, with these sources for some of the nodes in it."""
    text, at = "", vars(node)["col_offset"]
    for inner in sorted(others, key=lambda one: vars(one)["col_offset"]):
        text += source[at : vars(inner)["col_offset"]] + others[inner]
        at = vars(inner)["end_col_offset"]
    return text + source[at : vars(node)["end_col_offset"]]


def _of_text(value: str | bytes) -> Iterator[Growth]:
    is_bytes = isinstance(value, bytes)
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    unit = "bytes" if is_bytes else "characters"

    def literal(part: str) -> str:
        return ascii(part.encode("latin-1") if is_bytes else part)

    def repeated(before: str, part: str, after: str, sort: str) -> Growth:
        parts = (before and literal(before), f"{literal(part)} * n", after and literal(after))
        return Growth(" + ".join(filter(None, parts)), sort, unit, len(part), len(before + after))

    def spans(places: Iterable[tuple[int, int]], rest: str | None = None) -> Iterator[Growth]:
        """`rest` replaces what follows, so that what a part opens is never closed."""
        for start, end in places:
            sort, after = f"{rest!a}{_shape(text[start:end])}", text[end:] if rest is None else rest
            yield repeated(text[:start], text[start:end], after, sort)

    marks = "".join(sorted(set(_shape(text))))
    whole = [repeated("", text + end, "", f"whole{end}{marks}") for end in ("", "\n\n", " ", "\n")]
    lines = _numbered_text(value + (b"\n" if isinstance(value, bytes) else "\n"))  # type: ignore[operator]
    differing = f"{literal('')}.join({lines} for i in range(n))"
    whole.insert(2, Growth(differing, f"differ{marks}", unit, len(text) + 4))
    edges = [0, *(found.end() for found in _TOKEN.finditer(text))][:_MOST_TOKENS]
    one, two, three, four = (list(zip(edges, edges[width:])) for width in (1, 2, 3, 4))
    inner_lines = (found.span() for found in re.finditer(r".+\n", text))
    wider = spans(chain(two, three, four))
    unclosed = spans(in_turn([one, two, three]), "")
    return in_turn([whole, spans(one), spans(one, _STRAY), unclosed, spans(inner_lines), wider])


def _shape(text: str) -> str:
    return re.sub(r"[^\W\d_]\w*", "a", re.sub(r"\b\d+", "0", text))
