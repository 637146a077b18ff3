"""The declarations of Go files, and those that some running code depends on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tree_sitter import Node

from benchproof.instruments.outline import parser

_FUNCTIONS = ("function_declaration", "method_declaration")
_SPECS = ("var_spec", "const_spec", "type_spec", "type_alias", "import_spec")
_ALWAYS_RUN = {b"init", b"TestMain", b"_", b"."}
_PLAIN_PACKAGES = {b"errors", b"fmt", b"math", b"os", b"strconv", b"strings"}
_LASTING = {b"go", b"make", b"new", b"append", b"map", b"Setenv", b"Unsetenv", b"Chdir"}
_ONLY_MAKE_A_VALUE = (b"errors.New", b"fmt.Errorf", b"regexp.MustCompile")


@dataclass(eq=False)
class Declaration:
    file: Path
    node: Node
    names: list[bytes]
    directives: list[bytes]
    """The comments above it that speak to the compiler."""

    @property
    def is_function(self) -> bool:
        return self.node.type in _FUNCTIONS

    @property
    def in_test(self) -> bool:
        return self.file.name.endswith("_test.go")

    @cached_property
    def tokens(self) -> list[bytes]:
        return [*self.directives, *(n.text or b"" for n in _walk(self.node) if _is_token(n))]

    @cached_property
    def mentions(self) -> set[bytes]:
        return {n.text or b"" for n in _walk(self.node) if n.type.endswith("identifier")}

    @property
    def runs_at_start(self) -> bool:
        if _ALWAYS_RUN.intersection(self.names):
            return True
        calls = _walk(self.node) if self.node.type == "var_spec" else ()
        called = (node.child_by_field_name("function") for node in calls)
        return any(one and one.text not in _ONLY_MAKE_A_VALUE for one in called)

    @property
    def may_change_the_process(self) -> bool:
        """As by a goroutine, a setting of the runtime, or memory that the collector must scan."""
        if self.node.type == "import_spec":
            return not _PLAIN_PACKAGES.issuperset(self.names)
        allocates = any(node.type == "composite_literal" for node in _walk(self.node))
        return self.in_test or allocates or not _LASTING.isdisjoint(self.tokens)


class Declarations:
    def __init__(self, files: Iterable[Path]) -> None:
        self._of_file = {file: list(_declared(file)) for file in files}
        self._named: dict[bytes, list[Declaration]] = {}
        for one in (one for some in self._of_file.values() for one in some):
            receiver = one.node.child_by_field_name("receiver") if one.in_test else None
            types = [n.text or b"" for n in _walk(receiver) if n.type == "type_identifier"]
            for name in (*one.names, *types):
                self._named.setdefault(name, []).append(one)
        self._named.pop(b"init", None)  # nothing can name it
        self._at_start = [d for some in self._of_file.values() for d in some if d.runs_at_start]
        self._quiet = [
            {one for one in some if one.node.type != "import_spec"}
            for some, _ in (self._closure([one], through_functions=True) for one in self._at_start)
            if not any(one.may_change_the_process for one in some)
        ]

    def around(self, file: Path, lines: set[int]) -> Iterator[Declaration]:
        for one in self._of_file.get(file, ()):
            if not lines.isdisjoint(
                range(one.node.start_point.row + 1, one.node.end_point.row + 2)
            ):
                yield one

    def behind(
        self, benchmark: str, run: Iterable[Declaration]
    ) -> tuple[set[Declaration], set[Declaration]]:
        """Return what a benchmark may run or read, and the functions that those only name. Coverage
        leaves out the files of tests, so whatever those name is taken to run. A function that is
        only named can run in a later call, and decides what its caller allocates."""
        roots = {*run, *self._at_start, *self._named.get(benchmark.encode(), ())}
        # What runs at the start is left out, for as long as it shares nothing with the rest.
        apart = self._quiet
        while True:
            used, named = self._closure(roots.difference(*apart))
            before, apart = apart, [some for some in apart if some.isdisjoint(used | named)]
            if apart == before:
                return used, named

    def _closure(
        self, roots: Iterable[Declaration], through_functions: bool = False
    ) -> tuple[set[Declaration], set[Declaration]]:
        used, named, pending = set[Declaration](), set[Declaration](), list(roots)
        while pending:
            if (one := pending.pop()) not in used:
                used.add(one)
                for other in (d for name in one.mentions for d in self._named.get(name, ())):
                    if other.node.type == "import_spec" and other.file != one.file:
                        continue
                    if other.in_test and not one.in_test:
                        continue
                    only_named = other.is_function and not (other.in_test or through_functions)
                    (named.add if only_named else pending.append)(other)
        return used, named


def _declared(file: Path) -> Iterator[Declaration]:
    directives = []
    for node in parser("go.language").parse(file.read_bytes()).root_node.children:
        if node.type == "comment":
            directives += [node.text] if node.text and node.text.startswith(b"//go:") else []
        elif node.is_named:
            parts = [node] if node.type in _FUNCTIONS else list(_specs(node))
            if node.type == "const_declaration" and b"iota" in (node.text or b""):
                yield Declaration(file, node, [n for p in parts for n in _names(p)], directives)
            elif parts:
                yield from (Declaration(file, part, _names(part), directives) for part in parts)
            elif directives or node.type != "package_clause":
                yield Declaration(file, node, [b"_"], directives)
            directives = []


def _specs(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        yield from [child] if child.type in _SPECS else _specs(child)


def _names(node: Node) -> list[bytes]:
    names = [one.text or b"" for one in node.children_by_field_name("name")]
    if path := not names and node.child_by_field_name("path"):  # its package has one of these
        return (path.text or b"").strip(b'"').replace(b".", b"/").replace(b"-", b"/").split(b"/")
    return names


def _is_token(node: Node) -> bool:
    return node.type != "comment" and (not node.children or node.type.endswith("string_literal"))


def _walk(root: Node | None) -> Iterator[Node]:
    pending = [root] if root else []
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)
