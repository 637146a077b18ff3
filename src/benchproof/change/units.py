"""The parts of a diff. Together they cover all of it but comments and layout."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from benchproof.instruments.outline import (
    TOP,
    Function,
    Role,
    Syntax,
    Syntaxes,
    last_name,
    source_of,
)
from benchproof.model.manifest import Side

Kind = Literal[
    "function", "class", "value", "statement", "file", "unreadable", "dependency", "setting"
]


class Unit(NamedTuple):
    kind: Kind
    file: str
    name: str = ""
    line: int = 0
    only_on: Side | None = None
    pauses: bool = False
    """It is a function that yields or awaits, and so has no time of its own."""
    text: bytes = b""
    """What a function of one side alone says, but for its name."""
    role: Role = ""
    at_import: bool = False
    """It is a function whose decorators differ. They may have any other code call it."""
    shrank: bool = False

    @property
    def key(self) -> str:
        return f"{self.file} {self.name}"

    @property
    def label(self) -> str:
        name = self.name.rpartition("<locals>.")[2]
        return f"{self.file}:{self.line} {name}" if name else self.file


def units_of(file: str, roots: Sequence[Path], syntaxes: Syntaxes) -> list[Unit]:
    """Return the units of a file that differs between the baseline's root and the candidate's."""
    paths = [root / file for root in roots]
    old, new = map(source_of, paths)
    too_large = any(p.exists() and p.stat().st_size and not source_of(p) for p in paths)
    if too_large or not (syntax := syntaxes.get(paths[0].suffix)):
        return [Unit("file", file)]
    return units_between(file, old, new, syntax)


def units_between(file: str, old: bytes, new: bytes, syntax: Syntax) -> list[Unit]:
    before, after = map(syntax.essence, (old, new))
    if before is None or after is None:
        # A grammar still finds most functions in what it cannot wholly read.
        return [Unit("unreadable", file), *_functions(file, old, new, syntax)] if old != new else []
    if before == after:
        return []
    found = [*_functions(file, old, new, syntax), *_values(file, old, new, syntax)]
    outer = [_outside_functions(syntax.outline(source)) for source in (old, new)]
    for name, one in outer[1].items():
        if name not in outer[0] or outer[0][name].tokens != one.tokens:
            found.append(
                Unit("statement", file) if name == TOP else Unit("class", file, name, one.first)
            )
    return found or [Unit("statement", file)]


def functions_in(source: bytes, syntax: Syntax) -> dict[str, list[Function]]:
    """What is nameless and outside any function counts as one function."""
    found: dict[str, list[Function]] = {}
    for one in syntax.outline(source):
        if one.last and (one.name != TOP or one.bodies):
            found.setdefault(one.name, []).append(one)
    return found


def _functions(file: str, old: bytes, new: bytes, syntax: Syntax) -> Iterator[Unit]:
    sides = [functions_in(source, syntax) for source in (old, new)]
    for name, (first, *_) in (sides[0] | sides[1]).items():
        before, after = (side.get(name, []) for side in sides)
        if [one.tokens for one in before] != [one.tokens for one in after]:
            pauses = name != TOP and any(one.pauses for one in (*before, *after))
            role = max(one.role for one in (*before, *after))
            unit = Unit("function", file, name, first.first, pauses=pauses, role=role)
            heads = {one.head for one in (*before, *after)}
            sizes = [sum(len(t) for one in own for t in one.tokens) for own in (before, after)]
            unit = unit._replace(at_import=len(heads) > 1, shrank=sizes[1] < sizes[0])
            if not (before and after):
                text = b" ".join(first.tokens).replace(last_name(name).encode(), b"")
                unit = unit._replace(only_on="baseline" if before else "candidate", text=text)
            yield unit


def _values(file: str, old: bytes, new: bytes, syntax: Syntax) -> Iterator[Unit]:
    before, after = map(syntax.values, (old, new))
    for name, one in after.items():
        if name in before and before[name].tokens != one.tokens:
            yield Unit("value", file, name, one.first)


def _outside_functions(outline: list[Function]) -> dict[str, Function]:
    """Return the module and its classes. An outline also lists short names, on the same lines."""
    lines = {one.first for one in outline if one.last and one.name != TOP}
    outer = (one for one in outline if one.name == TOP or not (one.last or one.first in lines))
    return {one.name: one for one in outer}
