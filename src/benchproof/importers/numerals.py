"""Numbers as spreadsheets write them, with a decimal point or comma and with grouped digits."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from benchproof.importers.quantities import number

_MISSING = frozenset(
    ("", "-", "nan", "null", "none", "na", "n/a", "#n/a", "inf", "-inf", "infinity")
)
# Neither grouped nor open to doubt, as nearly every number is.
_PLAIN = re.compile(r"\d{1,20}(?:\.(?!\d{3}$)\d{1,30})?", re.ASCII)
_BLANKS = re.compile(r"[\s'\N{RIGHT SINGLE QUOTATION MARK}_]")
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:e[-+]?\d+)?", re.ASCII
    )
    for mark, group in (".,", ",.")
}


def numeral_reader(column: Iterable[str], delimiter: str) -> Callable[[str], float | None]:
    """`1,234` is read as the column's other values show, and refused if they show nothing."""

    @cache
    def marks_shown() -> set[str]:
        readable = ({mark for mark in ".," if _fits(_bare(text), mark)} for text in set(column))
        return {mark for marks in readable if len(marks) == 1 for mark in marks}

    # Where commas part the cells, the decimal mark is a point.
    usual = {"."} if delimiter in (",", "") else set()

    def read(text: str) -> float | None:
        if _PLAIN.fullmatch(text):
            return float(text)
        bare = _bare(text)
        if bare in _MISSING:
            return None
        marks = {mark for mark in ".," if _fits(bare, mark)}
        if len(marks) > 1 and ("." in bare or "," in bare):
            shown = marks_shown()
            # A lone point is a decimal point, unless commas are seen to be.
            marks = (shown if len(shown) == 1 else usual) or (
                {"."} if "," not in bare and not shown else marks
            )
            if len(marks) > 1:
                raise ValueError(
                    f"{text!r} could be read in two ways; write it with a decimal point and "
                    "no grouping"
                )
        if not marks:
            raise ValueError(f"{text!r:.60} is not a number")
        return number(
            bare.replace(".", "").replace(",", ".") if marks == {","} else bare.replace(",", "")
        )

    return read


def _bare(text: str) -> str:
    return _BLANKS.sub("", text).lower()


def _fits(bare: str, mark: str) -> bool:
    return bool(_SPELLINGS[mark].fullmatch(bare))
