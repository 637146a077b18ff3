"""Which functions differ between two checkouts. Moving one, or its comments, changes nothing."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path

from benchproof.instruments.outline import TOP, Function, Syntaxes, last_name, outline, source_of
from benchproof.model.stacks import Edits

_MOST_LINES, _LONGEST_LINE = 24, 200


def edited_functions(
    baseline: Path, candidate: Path, changed: Iterable[str], syntaxes: Syntaxes
) -> Edits:
    edits: Edits = {}
    for name in changed:
        old, new = (_definitions(root / name, syntaxes) for root in (baseline, candidate))
        for function in old | new:
            if (line := _first_edited(old.get(function, []), new.get(function, []))) is not None:
                edits[name, function] = (name, line)
                if function != TOP and not syntaxes[Path(name).suffix].keeps_its_file:
                    edits["", last_name(function)] = (name, line)
    return edits


def _definitions(path: Path, syntaxes: Syntaxes) -> dict[str, list[Function]]:
    found: dict[str, list[Function]] = {}
    for function in outline(path, syntaxes):
        found.setdefault(function.name, []).append(function)
    return found


def _first_edited(old: list[Function], new: list[Function]) -> int | None:
    """Of the definitions that share a name, return the line of the first one that differs."""
    before, after = ([one.tokens for one in side] for side in (old, new))
    if before == after:
        return None
    added = (one for one in new if one.tokens not in before)
    removed = (one for one in old if one.tokens not in after)
    return next(chain(added, removed, new, old)).first


def edited_lines(old: Path, new: Path) -> set[int]:
    return {number for _, added in _hunks(old, new) for number in added}


def edit_of(old: Path, new: Path, first: int, syntaxes: Syntaxes) -> list[str]:
    """Return the differing lines of the function that begins at this line of the new file."""
    last = max((f.last for f in outline(new, syntaxes) if f.first == first <= f.last), default=None)
    texts = [source_of(path).decode(errors="replace").split("\n") for path in (old, new)]
    return [
        f"{sign}{number:<5} {text[number - 1].rstrip()[:_LONGEST_LINE]}"
        for hunk in _hunks(old, new)
        if last is None or (hunk[1].start <= last + 1 and hunk[1].stop >= first)
        for sign, text, numbers in zip("-+", texts, hunk, strict=True)
        for number in numbers
    ][:_MOST_LINES]


def _hunks(old: Path, new: Path) -> list[tuple[range, range]]:
    """Return each hunk's line numbers in the two files."""
    before, after = ([line.strip() for line in source_of(f).split(b"\n")] for f in (old, new))
    return [
        (range(a + 1, b + 1), range(c + 1, d + 1))
        for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes()
        if tag != "equal"
    ]
