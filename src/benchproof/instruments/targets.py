"""The functions that get a timer: those that were edited, and those that use an edited value."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchproof.instruments.outline import TOP, Function, Syntaxes, last_name, outline, source_of

_MOST_USERS = 30
_TELLING_NAME = re.compile(r"[A-Z_0-9]{4,}|\w{8,}")


class Target(NamedTuple):
    file: str
    function: str
    line: int
    on_both_sides: bool = True
    """If not, it has no time of its own to compare."""

    @property
    def key(self) -> str:
        return f"{self.file} {self.function}"

    @property
    def label(self) -> str:
        return f"{self.file}:{self.line} {self.function.rpartition('<locals>.')[2]}"


def targets(
    roots: Sequence[Path], changed: Iterable[str], others: Sequence[str], syntaxes: Syntaxes
) -> list[Target]:
    """`others` are the sources that may use a value of the `changed` ones."""
    found: dict[str, Target] = {}
    for file in changed:
        old, new = (_functions(root / file, syntaxes) for root in roots)
        for name, (first, *_) in (old | new).items():
            texts = [[f.tokens for f in side.get(name, ())] for side in (old, new)]
            if texts[0] != texts[1]:
                target = Target(file, name, first.first, all(texts))
                found[target.key] = target
        if words := _edited_values(roots, file, syntaxes):
            far = set(filter(_TELLING_NAME.fullmatch, words))
            users = [*_users(roots, file, words, syntaxes)]
            users += [u for other in others if far for u in _users(roots, other, far, syntaxes)]
            found = {one.key: one for one in users[:_MOST_USERS]} | found
    return list(found.values())


def edits_outside_functions(roots: Sequence[Path], file: str, syntaxes: Syntaxes) -> bool:
    old, new = (
        [one.tokens for one in outline(root / file, syntaxes) if one.name == TOP or not one.last]
        for root in roots
    )
    return old[:1] != new[:1] or bool(_edited_values(roots, file, syntaxes))


def _functions(path: Path, syntaxes: Syntaxes) -> dict[str, list[Function]]:
    """What is nameless and outside any function counts as one."""
    found: dict[str, list[Function]] = {}
    for one in outline(path, syntaxes):
        if one.last and (one.name != TOP or one.bodies):
            found.setdefault(one.name, []).append(one)
    return found


def _edited_values(roots: Sequence[Path], file: str, syntaxes: Syntaxes) -> set[str]:
    """With those that are made from them. A new name is used only by edited code."""
    before, after = (syntaxes[Path(file).suffix].values(source_of(root / file)) for root in roots)
    edited = {
        name for name in before.keys() & after.keys() if before[name].tokens != after[name].tokens
    }
    while edited and (
        more := {
            name
            for name, value in after.items()
            if name not in edited and _pattern(edited).search(b" ".join(value.tokens))
        }
    ):
        edited |= more
    return edited


def _users(
    roots: Sequence[Path], file: str, words: set[str], syntaxes: Syntaxes
) -> Iterator[Target]:
    old, new = (root / file for root in roots)
    if not _pattern(words).search(source_of(new)):
        return
    before = _functions(old, syntaxes)
    for name, functions in _functions(new, syntaxes).items():
        used = any(_pattern(words).search(b" ".join(one.tokens)) for one in functions)
        if used and name in before and last_name(name) not in words:
            yield Target(file, name, functions[0].first)


def _pattern(words: set[str]) -> re.Pattern[bytes]:
    return re.compile(rf"(?<![\w$])({'|'.join(map(re.escape, sorted(words)))})(?![\w$])".encode())
