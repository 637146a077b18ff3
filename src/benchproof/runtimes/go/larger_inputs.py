"""Hearing the calls that Go's tests make, so that they can be made with larger values."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from benchproof.instruments.outline import parser, source_of
from benchproof.measure.program import Program
from benchproof.model.tested import Grown, Orders
from benchproof.runtimes.go.helper import PACKAGE, home_of, importing
from benchproof.runtimes.runtime import Growing, Stage
from benchproof.runtimes.translation import Forms, translated

if TYPE_CHECKING:
    from tree_sitter import Node

_FOR_EACH = "for i := 0; i < n; i++"
FORMS = Forms(
    repeated_text="strings.Repeat(ONE, n)",
    number_as_text="strconv.Itoa(i)",
    items="TYPE{ONE}",
    pairs="TYPE{ONE}",
    joined_texts=f"func() (all string) {{ {_FOR_EACH} {{ all += ONE }}; return }}()",
    joined_items=f"func() (all TYPE) {{ {_FOR_EACH} {{ all = append(all, ONE...) }}; return }}()",
    joined_pairs=(
        f"func() TYPE {{ all := TYPE{{}}; {_FOR_EACH} "
        "{ for key, one := range (ONE) { all[key] = one } }; return all }()"
    ),
)
_PACKAGES = ("bytes", "strconv", "strings", "time")
_HEARS = "benchproofhears"
_MAIN = f"\nfunc TestMain(m *testing.M) {{ m.Run(); {_HEARS}.Serve() }}\n".encode()


def _additions(program: Program, stage: Stage, _orders: Orders) -> dict[Path, bytes]:
    """Only the packages that are built anew for their timers hear, so it costs little more."""
    tests = [file for file in program.root.rglob("*_test.go") if _is_observed(file)]
    called = {name for file in tests for name in re.findall(rb"(\w+)\(", source_of(file))}
    texts = {}
    for folder in {(program.root / file).parent for file in stage.timers}:
        for file in (file for file in folder.glob("*.go") if not file.name.endswith("_test.go")):
            texts[file] = _listening(source_of(file), called)
    for folder in {file.parent for file in tests}:
        texts |= _serving(sorted(folder.glob("*_test.go")))
    found = {}
    for file, text in texts.items():
        if (home := home_of(file)) and f"{_HEARS}.".encode() in text:
            found[file] = importing(text, home, _HEARS)
            found[home / PACKAGE / "replay.go"] = source_of(
                Path(__file__).with_name("replay.go.txt")
            )
    return found


def _is_observed(file: Path) -> bool:
    return f"{PACKAGE}.".encode() in source_of(file)


def _listening(source: bytes, called: Collection[bytes]) -> bytes:
    """Each function that is edited, or whose name a test calls, first tells what it was given."""

    def first_line(node: "Node") -> str:
        name, names = _text(node, "name"), _names(node, "parameters")
        receiver, types = _names(node, "receiver"), _names(node, "type_parameters")
        is_edited = f"{PACKAGE}.".encode() in (node.text or b"")
        is_hidden = not receiver and name in (*names, *_names(node, "result"))
        if "_" in (*receiver, *names, *types) or is_hidden or not names:
            return ""
        callee = ".".join([*receiver, name])
        itself = f"{callee}[{', '.join(types)}]" if types else callee
        told = f'{itself}, "{callee}", "{" ".join(names)}", {json.dumps(is_edited)}'
        line = f"if {_HEARS}.Listens {{ {_HEARS}.Hear({told}, {', '.join(names)}) }};"
        return line if is_edited or name.encode() in called else ""

    return _with_first_lines(source, first_line)


def _serving(files: list[Path]) -> dict[Path, bytes]:
    """The calls are made again once the package's own `TestMain` has tidied up."""
    for file in files:
        if re.search(rb"(?m)^func TestMain\(", source := source_of(file)):
            line = f"defer {_HEARS}.Serve();"
            source = _with_first_lines(source, lambda f: line * (_text(f, "name") == "TestMain"))  # noqa: B023
            return {file: source.replace(b"os.Exit(", f"{_HEARS}.Exit(os.Exit, ".encode())}
    usable = (file for file in files if b"*testing.T" in source_of(file) and _is_observed(file))
    unconstrained = sorted(usable, key=lambda file: b"build " in source_of(file)[:999])
    return {file: source_of(file) + _MAIN for file in unconstrained[:1]}


def _with_first_lines(source: bytes, line_for: Callable[["Node"], str]) -> bytes:
    for node in reversed(parser("go.language").parse(source).root_node.children):
        if body := node.child_by_field_name("body"):
            at = body.start_byte + 1
            source = source[:at] + line_for(node).encode() + source[at:]
    return source


def _text(node: "Node", field: str) -> str:
    found = node.child_by_field_name(field)
    return ((found and found.text) or b"").decode(errors="replace")


def _names(node: "Node", field: str) -> list[str]:
    """A parameter without a name is `_`."""

    def of(declared: "Node") -> Iterator[str]:
        names = [one.text or b"" for one in declared.children_by_field_name("name")]
        return (name.decode(errors="replace") for name in names or [b"_"])

    listed = node.child_by_field_name(field)
    declared = (one for one in (listed.named_children if listed else ()) if "declar" in one.type)
    return [name for one in declared for name in of(one)]


def _program(grown: Grown, n: int) -> str:
    *values, (_, call) = grown.lines
    typed = zip(values, grown.types, strict=False)
    body = [f"{name} := {translated(source, FORMS, own)}" for (name, source), own in typed]
    body += ["began := time.Now()", call, 't.Logf("n = %d: %v", n, time.Since(began))']
    used = ", ".join(name for name in _PACKAGES if any(f"{name}." in line for line in body))
    lines = [f"// Put this into a test file of `package {grown.modules[0]}` that imports {used}."]
    lines += ["func TestLargerInput(t *testing.T) {"]
    lines += [f"    {name} := ... // Make this as the test does." for name in grown.given]
    lines += [f"    for _, n := range []int{{{grown.shown_sizes(n)}}} {{"]
    return "\n".join([*lines, *(f"        {one}" for one in body), "    }", "}", ""])


GROWING = Growing(_program, _additions)
