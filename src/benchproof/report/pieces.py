"""What has grown inside a count or a size, in the words that every report uses."""

from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.counts import Piece
from benchproof.report.rows import worst_first
from benchproof.units import format_quantity


def risen(analysis: Analysis) -> list[Comparison]:
    """Return the regressed rows whose parts are worth naming."""
    return worst_first(r for r in analysis.comparisons if r.pieces and r.verdict == "regressed")


def cause(row: Comparison) -> str:
    """Describe the piece that grew most, in a sentence without a full stop."""
    piece = row.pieces[0]
    old, new = (format_quantity(value, row.unit) for value in (row.baseline, row.candidate))
    if row.metric == "queries":
        sent = f"{piece.place} sends" if piece.place else "it sends"
        times = "once" if piece.candidate == 1 else f"{piece.candidate:g} times"
        noun = "query" if row.baseline == 1 else "queries"
        return f"{old} {noun} became {new}, and {sent} this {times}: {piece.name}"
    size = format_quantity(piece.candidate - piece.baseline, row.unit)
    if row.metric == "size":
        return f"{named(piece)} grew by {size}" if piece.baseline else f"{named(piece)} adds {size}"
    return f"{named(piece)} allocates {size} more" + (" times" if row.unit == "count" else "")


def named(piece: Piece) -> str:
    return f"{piece.name} in {piece.place}" if piece.place else piece.name
