"""Hearing the calls that JavaScript's tests make, so that they can be made with larger values."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from benchproof.instruments.outline import parser, source_of
from benchproof.measure.command import ours, plain_words
from benchproof.measure.program import Program
from benchproof.model.tested import Grown, Orders
from benchproof.runtimes.node import scripts
from benchproof.runtimes.runtime import Growing, Stage
from benchproof.runtimes.translation import Forms, translated

if TYPE_CHECKING:
    from tree_sitter import Node

_FOR_EACH = "Array.from({ length: n }, (_, i) => (ONE))"
FORMS = Forms(
    repeated_text="ONE.repeat(n)",
    number_as_text="i",
    items="[ONE]",
    pairs="{ ONE }",
    joined_texts=f'{_FOR_EACH}.join("")',
    joined_items=f"{_FOR_EACH}.flat()",
    joined_pairs=f"Object.fromEntries({_FOR_EACH}.flatMap(Object.entries))",
)
_CALLS = {"call_expression": "function", "new_expression": "constructor"}
# Runners read some calls before the file runs. Others cannot be made inside an arrow function.
_LEFT_ALONE = re.compile(
    rb"^(require|import|super|jest|vi|expect|assert|describe|it|test)\b|\b(await|yield)\b"
)
_IMPORTED = re.compile(rb"""["'](\.[^"'\n]*?)(?:\.[cm]?[jt]sx?)?["']""")


def _additions(program: Program, _stage: Stage, orders: Orders) -> dict[Path, bytes]:
    """A test may leave its calls to a helper, in another file of the tests."""
    assert orders.larger
    files = {program.cwd / test.partition(" > ")[0] for test in orders.tests or ()}
    imported = {
        (file.parent / name.decode(errors="replace")).resolve()
        for file in files
        for name in _IMPORTED.findall(source_of(file))
    }
    helpers = (program.root / file for file in orders.larger.of_tests)
    files |= {f for f in helpers if f.with_name(f.stem).resolve() in imported}
    return {f: _listening(f, str(f.relative_to(program.root))) for f in files if source_of(f)}


def _listening(file: Path, name: str) -> bytes:
    """`f(a, b)` becomes `f(...hear(what, (..._) => f(..._), [a, b]))`, on the same lines."""
    source, is_typed = source_of(file), file.suffix in (".ts", ".mts", ".cts")
    grammar = "typescript.language_typescript" if is_typed else "typescript.language_tsx"
    insertions = []
    for call, given in _calls(parser(grammar).parse(source).root_node):
        callee = _on_one_line(source[call.start_byte : given.start_byte])
        after = _on_one_line(source[given.end_byte : _with_plain_calls(call).end_byte])
        own = [one for one in given.named_children if one.type != "comment"]
        is_spread = any(one.type == "spread_element" for one in own)
        sources = [] if is_spread else [_on_one_line(one.text or b"") for one in own]
        if callee and not _LEFT_ALONE.search(callee.encode()):
            place = f"{name}:{call.start_point.row + 1}"
            what = json.dumps(
                {"place": place, "callee": callee, "after": after, "sources": sources}
            )
            hear = f"...globalThis.__benchproof.hear({what}, (...$_) => {callee}(...$_){after}, ["
            insertions += [(given.start_byte + 1, hear), (given.end_byte - 1, "])")]
    for at, text in sorted(insertions, reverse=True):
        source = source[:at] + text.encode() + source[at:]
    return b"// @ts-nocheck\n" + source if "ts" in file.suffix else source


def _calls(top: "Node") -> Iterator[tuple["Node", "Node"]]:
    """Yield each call with its arguments, unless all of those are functions."""
    pending = [top]
    while pending:
        pending += (node := pending.pop()).named_children
        given = node.child_by_field_name("arguments") if node.type in _CALLS else None
        kinds = {one.type for one in given.named_children} if given else set()
        has_a_value = any("function" not in kind for kind in kinds - {"comment"})
        if given and given.type == "arguments" and has_a_value:
            yield node, given


def _with_plain_calls(call: "Node") -> "Node":
    """Return `parse(text).toString()` for its first call."""
    member = call.parent if call.parent and call.parent.type == "member_expression" else None
    outer = member.parent if member else None
    given = outer.child_by_field_name("arguments") if outer else None
    return _with_plain_calls(outer) if outer and given and given.text == b"()" else call


def _on_one_line(source: bytes) -> str:
    """Return nothing where a comment or a template needs the ends of its lines."""
    if b"\n" in source and re.search(rb"//|`", source):
        return ""
    return re.sub(r"\s*\n\s*", " ", source.decode(errors="replace"))


def _drive(program: Program, _orders: Orders) -> Program:
    runner = scripts.runner_of(plain_words(program.shown)[1]) or ""
    driver = ours("benchproof.runtimes.node.larger_driver")
    return program.driven_by(*driver, runner, *plain_words(program.command)[1])


def _program(grown: Grown, n: int) -> str:
    *values, (_, call) = grown.lines
    body = [f"const {name} = {translated(source, FORMS)};" for name, source in values]
    body += ["const began = performance.now();", f"{call};"]
    body += ["console.log(`n = ${n}: ${(performance.now() - began).toFixed(1)} ms`);"]
    lines = [f"// Put this beside the call at {grown.modules[0]}."]
    lines += [f"const {name} = undefined; // Make this as the test does." for name in grown.given]
    lines += [f"for (const n of [{grown.shown_sizes(n)}]) {{", *(f"  {one}" for one in body)]
    return "\n".join([*lines, "}", ""])


GROWING = Growing(_program, _additions, _drive)
