"""A table's further columns: those that tell rows of one name apart, and those that are unread."""

import re
from collections.abc import Mapping, Sequence

# These differ from run to run of one benchmark.
_BOOKKEEPING = re.compile(
    r"(run|rep|repeat|repetition|trial|round|sample|iteration|attempt|index|id|pid|seed)s?"
    r"([ _]?(id|no|number|index))?|#|time ?stamp|date(time)?|when|commit|sha|range|extra|"
)
_MEASURED = re.compile(r"[-+±]? ?\d*[.,]\d+(e[-+]?\d+)?%?|\d{4}-\d\d-\d\d.*", re.IGNORECASE)
_SPREAD = re.compile(r"std.*|.*dev.*|err(or)?|min|max|mean|median|p\d+|variance|sd|ci")


def told_apart(
    names: Sequence[tuple[str, ...]], further: Sequence[Mapping[str, str]]
) -> tuple[list[str], list[str]]:
    """Return what each row's name gains, and the titles that were not used. A row's entry in
    `names` is all that is known to tell it from others."""
    seen: dict[tuple[tuple[str, ...], str], str] = {}
    varying: dict[str, set[tuple[str, ...]]] = {}
    measured, titles = set(), dict[str, None]()
    for name, row in zip(names, further, strict=True):
        for title, cell in row.items():
            if not _BOOKKEEPING.fullmatch(title):
                titles[title] = None
                if seen.setdefault((name, title), cell) != cell:
                    varying.setdefault(title, set()).add(name)
                if _MEASURED.fullmatch(cell):
                    measured.add(title)
    telling = {
        t for t in varying if not _SPREAD.fullmatch(t) and not _is_figure(t, measured, further)
    }
    gains = [
        "".join(f" {t}={cell}" for t, cell in row.items() if t in telling and name in varying[t])
        for name, row in zip(names, further, strict=True)
    ]
    return gains, [title for title in titles if title not in telling]


def _is_figure(title: str, measured: set[str], further: Sequence[Mapping[str, str]]) -> bool:
    """A parameter such as 0.25 has few digits, or comes again."""
    cells = [row.get(title, "") for row in further]
    long = any(len(cell.partition(".")[2]) > 2 or len(cell) > 9 for cell in cells)
    return title in measured and long and len(set(cells)) == len(cells)
