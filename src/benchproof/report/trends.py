"""The history in the terminal: a line for each trend, then what moved it."""

from collections.abc import Sequence
from statistics import median

from rich.text import Text

from benchproof.model.history import Change, Commit, History, Hole, Trend
from benchproof.report.table import (
    MOST_LINES,
    and_more,
    columns,
    interval_text,
    metric_name,
    subject,
)
from benchproof.report.text import plain
from benchproof.units import format_count, format_percent, format_quantity

_BLOCKS, _ASCII_BLOCKS = "▁▂▃▄▅▆▇█", "_.,-=+*#"
_WIDTH = 24
# A sparkline spans at least this share of its value, so that a steady trend looks flat.
LEAST_SPAN = 0.1
_NEWEST_RUNS, _NEWEST_HOLES = 5, 10
HOLE_WORDS = {
    "failed": "failed",
    "cut": "was cut short",
    "open": "stayed open",
    "unlinked": "is not linked",
}


def render(history: History, width: int | None, verbose: bool, ascii_only: bool) -> list[Text]:
    trends = sorted(history.trends, key=lambda trend: (not trend.worse_now, not trend.changes))
    shown = trends if verbose else trends[:MOST_LINES]
    header = ["workload", "metric", "evidence", "commits", "trend", "latest", "change"]
    lines = [_line(trend, _ASCII_BLOCKS if ascii_only else _BLOCKS) for trend in shown]
    commits = {one.commit: one for one in history.commits}
    holes = history.holes if verbose else history.holes[-_NEWEST_HOLES:]
    sections = [
        [plain(headline(history), "bold")] if history.trends or holes else [],
        columns(header, lines, {3, 5, 6}, width) + and_more(len(trends) - len(shown))
        if lines
        else [],
        [_change_line(change, trend, commits) for trend in shown for change in trend.changes],
        [plain(_hole_sentence(hole)) for hole in holes] + and_more(len(history.holes) - len(holes)),
        _runs(history, width, verbose),
        [plain(note) for note in history.notes],
    ]
    return [line for section in sections if section for line in (*section, Text())][:-1]


def headline(history: History) -> str:
    blind = len({hole.commit for hole in history.holes})
    lacks = [f"{format_count(blind, 'commit')} not fully judged"] if blind else []
    if history.newer_commits:
        lacks.append(f"{format_count(history.newer_commits, 'newer commit')} not measured")
    if worse := sum(bool(trend.worse_now) for trend in history.trends):
        return "; ".join([f"Worse now: {format_count(worse, 'trend')}", *lacks])
    if lacks:
        return f"Nothing is known to be worse now, with {' and '.join(lacks)}"
    return "Nothing is worse now" if history.trends else "No trends yet"


def overall_change(trend: Trend) -> str:
    first, last = trend.points[0].value, trend.points[-1].value
    return f"{format_percent(100 * (last / first - 1))}%" if first else "-"


def change_sentence(change: Change, trend: Trend, commits: dict[str, Commit]) -> str:
    percent = change.percent_change
    size = "up from zero" if percent is None else f"{format_percent(percent)}%"
    size += interval_text(change.low_percent, change.high_percent)
    size += " (worse)" if change.worse else " (better)"
    since, commit, last = change.since[:10], change.commit[:10], commits[change.commit]
    if change.kind == "creep":
        told = f"crept {size} from {since} to {commit}, with no one step to blame."
    elif change.commits > 1:
        told = f"{size} somewhere in the {change.commits} commits {since}..{commit}."
    else:
        told = f'{size} at {commit} "{last.title}", {last.date[:10]}.'
    if change.worse and (undone := change.fixed_by or trend.removed_by):
        return f"{told} {'Fixed' if change.fixed_by else 'Removed'} by {undone[:10]}."
    return told if change.proved or change.command else f"{told} That is a lead, and not proved."


def purpose(change: Change) -> str:
    return f"To {'find' if change.proved else 'prove'} it:"


def _change_line(change: Change, trend: Trend, commits: dict[str, Commit]) -> Text:
    name = f"{subject(trend)}, {metric_name(trend.metric)}"
    step = f" {purpose(change)} {change.command}" if change.command else ""
    return plain(f"{name}: {change_sentence(change, trend, commits)}{step}")


def _hole_sentence(hole: Hole) -> str:
    told = f"{hole.workload} {HOLE_WORDS[hole.kind]} at {hole.commit[:10]}: {hole.detail}."
    return f"{told} To judge it: {hole.command}" if hole.command else told


def sparkline(values: Sequence[float], blocks: str) -> str:
    count = min(len(values), _WIDTH)
    cuts = [len(values) * at // count for at in range(count + 1)]
    levels = [median(values[cuts[at] : cuts[at + 1]]) for at in range(count)]
    low = min(levels)
    span = max(max(levels) - low, abs(low) * LEAST_SPAN) or 1
    return "".join(blocks[round((level - low) / span * (len(blocks) - 1))] for level in levels)


def _line(trend: Trend, blocks: str) -> list[Text]:
    cells = (
        subject(trend),
        metric_name(trend.metric),
        f"on {trend.host}" if trend.host else trend.evidence,
        str(len(trend.points)),
        sparkline([point.value for point in trend.points], blocks),
        format_quantity(trend.points[-1].value, trend.unit),
        overall_change(trend),
    )
    return [plain(cell) for cell in cells]


def _runs(history: History, width: int | None, verbose: bool) -> list[Text]:
    runs = history.runs if verbose else history.runs[-_NEWEST_RUNS:]
    lines = [
        [
            plain(run.label or run.run_id),
            plain(run.kind),
            plain((run.commit or "-")[:10] + (" with edits" if run.uncommitted else "")),
            plain(run.host),
        ]
        for run in runs
    ]
    if not lines:
        return []
    title = plain(format_count(len(history.runs), "stored run"), "bold")
    table = columns(["run", "kind", "commit", "host"], lines, set(), width)
    return [title, *table, *and_more(len(history.runs) - len(runs))]
