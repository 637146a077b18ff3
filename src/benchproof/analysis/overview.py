"""All that a history shows, from the stored runs' figures."""

from collections.abc import Mapping, Sequence

from benchproof.analysis.holes import holes, with_removals
from benchproof.analysis.standing import Undone, standing
from benchproof.analysis.timeline import Commands, Placed, completed
from benchproof.analysis.trends import trends
from benchproof.model.bisection import Bisection
from benchproof.model.history import Commit, Hole, Indexed, StoredFigure, Trend


def overview(
    runs: Sequence[Indexed],
    figures: Sequence[StoredFigure],
    placed: Mapping[str, Placed],
    line: Sequence[Commit],
    bisections: Mapping[str, Bisection],
    commands: Commands,
    undone: Undone = lambda *_: 0,
) -> tuple[list[Trend], list[Hole]]:
    places, found = {one.commit: at for at, one in enumerate(line)}, trends(figures, placed, line)
    blind = holes(runs, placed, line, found, commands)
    found = [standing(completed(t, places, bisections, commands, blind), undone) for t in found]
    return with_removals(found, runs, placed, line), blind
