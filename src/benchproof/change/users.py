"""The functions that use an edited value. They get timers, so that a finding has a name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from benchproof.change.units import Unit, functions_in
from benchproof.instruments.outline import Function, Syntaxes, last_name, source_of

_MOST_USERS = 30
_TELLING_NAME = re.compile(r"[A-Z_0-9]{4,}|\w{8,}|\w+\.\w+")


def users(
    units: Iterable[Unit], roots: Sequence[Path], sources: Sequence[str], syntaxes: Syntaxes
) -> list[Unit]:
    """In other files, only a name that is unlikely to mean something else is looked for."""
    edited: dict[str, set[str]] = {}
    for unit in (unit for unit in units if unit.kind == "value"):
        edited.setdefault(unit.file, set()).add(unit.name)
    found: list[Unit] = []
    for file, names in edited.items():
        values = syntaxes[Path(file).suffix].values(source_of(roots[1] / file))
        while more := {n for n, value in values.items() if _uses(value, names)} - names:
            names |= more
        far = set(filter(_TELLING_NAME.fullmatch, names))
        own = [*_users(roots, file, names, syntaxes)]
        own += [one for other in sources if far for one in _users(roots, other, far, syntaxes)]
        found += [*dict.fromkeys(own)][:_MOST_USERS]
    return found


def _users(roots: Sequence[Path], file: str, names: set[str], syntaxes: Syntaxes) -> Iterator[Unit]:
    new, syntax = source_of(roots[1] / file), syntaxes[Path(file).suffix]
    if not any(last_name(name).encode() in new for name in names):
        return
    before = functions_in(source_of(roots[0] / file), syntax)
    for name, functions in functions_in(new, syntax).items():
        if name in before and name not in names and any(_uses(one, names) for one in functions):
            yield Unit("function", file, name, functions[0].first, pauses=functions[0].pauses)


def _uses(user: Function, names: set[str]) -> bool:
    """A class's value is used inside that class, or beside the class's name."""
    text = b" ".join([*user.tokens, *user.name.encode().split(b".")[:-1]]).decode(errors="replace")
    words = set(re.findall(r"[\w$]+", text))
    return any(words.issuperset(name.split(".")) for name in names)
