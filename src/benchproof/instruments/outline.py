"""The named functions of a source file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

TOP = "<module>"

_LARGEST_FILE = 4 << 20
_DECLARED = (
    "function_definition",
    "function_item",
    "function_declaration",
    "generator_function_declaration",
    "method_declaration",
    "method_definition",
    "constructor_declaration",
)
_ASSIGNED = ("arrow_function", "function_expression", "generator_function")
_CALLABLE = (*_DECLARED, *_ASSIGNED, "func_literal")
_VALUES = ("variable_declarator", "public_field_definition", "var_spec", "const_spec", "type_spec")
_HOLDERS = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "pair": "key",
    "assignment_expression": "left",
}
_CLASSES = ("class", "class_declaration", "abstract_class_declaration", "enum_declaration")
_VERBATIM = ("string", "regex", "jsx")
_DIRECTIVE = re.compile(rb"(?s)//go:|// \+build|/[/*].*(#cgo|#include|@vitest-|@jsx)")
_INNER = ("declarator", "name", "property")
_CONSTANT = re.compile(rb"\b(const(\s+(unsafe|extern|\"\w*\"))*\s+fn|constexpr|consteval)\b")
_CALLS_ANOTHER = re.compile(rb"(super|this)\s*\(")
_TEST_ATTRIBUTE = re.compile(rb"#\[(\w+::)*(rs)?test\b")

Role = Literal["", "test", "constant"]
"""A `test` lies among the sources, as in Rust. The compiler may run what is `constant`."""


class Function(NamedTuple):
    name: str
    """With its class, if it has one. A function without a name is part of the one around it."""
    first: int
    last: int
    tokens: list[bytes]
    """Its own, without comments and the named functions inside it."""
    bodies: Sequence[Body] = ()
    """Its own, and those of the nameless functions in it. Only a grammar gives them."""
    pauses: bool = False
    """It yields or awaits, and so has no time of its own."""
    role: Role = ""
    head: bytes = b""
    """What runs as it is defined, such as its decorators."""


class Body(NamedTuple):
    start: int
    end: int
    is_block: bool
    pauses: bool
    """It is a generator's, or is async."""
    nameless: bool


class Syntax(NamedTuple):
    outline: Callable[[bytes], list[Function]]
    """Outer functions come before inner ones."""
    values: Callable[[bytes], dict[str, Function]]
    """What is given a name outside any function."""
    essence: Callable[[bytes], object]
    """All of a source but its comments and its layout, or None if it cannot be read."""
    native: bool = False
    """It is compiled to machine code."""
    keeps_its_file: bool = True
    """A running function tells which source it came from, as a symbol does not."""


Syntaxes = Mapping[str, Syntax]


def by_grammar(grammar: str, endings: str, **traits: bool) -> dict[str, Syntax]:
    """`cpp.language` is the function `language` of the package `tree_sitter_cpp`."""
    readers = (partial(read, grammar) for read in (_outline, _values, _essence))
    return dict.fromkeys(endings.split(), Syntax(*readers, **traits))  # type: ignore[arg-type]


def outline(path: Path, syntaxes: Syntaxes) -> list[Function]:
    """Empty for a language that is not known."""
    return syntaxes[path.suffix].outline(source_of(path)) if path.suffix in syntaxes else []


def source_of(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and path.stat().st_size < _LARGEST_FILE else b""


@lru_cache(maxsize=256)
def _outline(grammar: str, source: bytes) -> list[Function]:
    found = [Function(TOP, 1, source.count(b"\n") + 1, [], [])]
    pending = [(parser(grammar).parse(source).root_node, found[0], "")]
    while pending:
        node, owner, prefix = pending.pop()
        if own := _function_name(node):
            lines = next(_parts(node), node).start_point.row + 1, node.end_point.row + 1
            name = (_receiver(node) or prefix) + own
            found.append(owner := Function(name, *lines, [], [], role=_role(node, source)))
            prefix = ""
        elif node.type in _CLASSES and (named := node.child_by_field_name("name")):
            prefix = f"{_text(named)}."
        if node.type in _CALLABLE and (body := node.child_by_field_name("body")):
            cast(list[Body], owner.bodies).append(_body(node, body, source, not own))
        if "comment" not in node.type:
            owner.tokens.extend([] if node.children else [node.text or b""])
            pending += [(child, owner, prefix) for child in reversed(node.children)]
    return [f._replace(pauses=bool(f.bodies) and f.bodies[0].pauses) for f in found]


def _body(function: Node, body: Node, source: bytes, nameless: bool) -> Body:
    """Nothing may come before a constructor's call of another, so its body begins there."""
    modifiers = (one for one in function.children if one.type == "function_modifiers")
    words = (*function.children, *(word for one in modifiers for word in one.children))
    calls = (one for one in body.children if _CALLS_ANOTHER.match(source, one.start_byte))
    start = next((one.end_byte - 1 for one in calls), body.start_byte)
    is_block = source.startswith(b"{", body.start_byte)
    pauses = any(one.type in ("async", "*") for one in words)
    return Body(start, body.end_byte, is_block, pauses, nameless)


def _role(function: Node, source: bytes) -> Role:
    before = function.prev_named_sibling
    while before and (before.type == "attribute_item" or "comment" in before.type):
        if _TEST_ATTRIBUTE.match(before.text or b""):
            return "test"
        before = before.prev_named_sibling
    name = next(_parts(function), function)
    return "constant" if _CONSTANT.search(source, function.start_byte, name.start_byte) else ""


def _essence(grammar: str, source: bytes) -> list[object] | None:
    root = parser(grammar).parse(source).root_node
    found, pending = list[object](), [root]
    while pending:
        node = pending.pop()
        whole = not node.children or any(kind in node.type for kind in _VERBATIM)
        if "comment" not in node.type or _DIRECTIVE.match(node.text or b""):
            found.append((node.text or b"").replace(b"\r", b"") if whole else node.type)
            pending += [] if whole else node.children
    return None if root.has_error else found


def _values(grammar: str, source: bytes) -> dict[str, Function]:
    found, pending = {}, [parser(grammar).parse(source).root_node]
    while pending:
        node = pending.pop()
        value = node.child_by_field_name("value")
        if node.type in _VALUES and not (value and value.type in _CALLABLE):
            name, line = _innermost(node), node.start_point.row + 1
            found[name] = Function(name, line, 0, (node.text or b"").split())
        elif node.type not in _CALLABLE:
            pending += node.named_children
    return found


def last_name(name: str) -> str:
    return name.rpartition(".")[2]


@cache
def parser(grammar: str) -> Parser:
    from tree_sitter import Language, Parser

    module, function = grammar.split(".")
    return Parser(Language(getattr(import_module(f"tree_sitter_{module}"), function)()))


def _function_name(node: Node) -> str | None:
    if node.type in _DECLARED:
        return _innermost(node)
    if node.type in _ASSIGNED:
        field = _HOLDERS.get(node.parent.type) if node.parent else None
        held = node.parent.child_by_field_name(field) if node.parent and field else None
        named = node.child_by_field_name("name") or held
        return _innermost(named) if named else None
    return None


def _innermost(node: Node) -> str:
    """The name itself, inside its pointers, namespaces and parameters."""
    while inner := next(_parts(node), None):
        node = inner
    return _text(node).strip("'\"")[:200]


def _parts(node: Node) -> Iterator[Node]:
    yield from filter(None, map(node.child_by_field_name, _INNER))
    if node.type in ("reference_declarator", "parenthesized_declarator"):
        yield from node.named_children


def _receiver(node: Node) -> str:
    """The prefix `Type.` of a method that is declared outside its type."""
    words = _text(node.child_by_field_name("receiver")).partition("[")[0].strip("()").split()
    return f"{words[-1].lstrip('*')}." if words else ""


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
