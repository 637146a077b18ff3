"""The functions of one profile, as a table."""

from collections.abc import Sequence

from benchproof.model.stacks import Share
from benchproof.units import format_place, format_quantity

HEADER = ("function", "share", "own time", "with its calls")


def rows(functions: Sequence[Share], most: int) -> list[tuple[str, ...]]:
    whole = sum(one.own_ns for one in functions)
    return [
        (
            format_place(one.file, one.line, one.function),
            f"{one.own_ns / whole:.1%}",
            *(format_quantity(time, "ns") for time in (one.own_ns, one.total_ns)),
        )
        for one in functions[:most]
    ]
