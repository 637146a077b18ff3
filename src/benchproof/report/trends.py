"""The history in the terminal: a line for each trend, then what moved it."""

from collections.abc import Iterator, Sequence
from statistics import median

from rich.text import Text

from benchproof.model.history import Change, Commit, History, Hole, Trend
from benchproof.model.metric import ALLOCATION_METRICS
from benchproof.report.table import (
    MOST_LINES,
    and_more,
    columns,
    interval_text,
    metric_name,
    subject,
)
from benchproof.report.text import excerpt, plain
from benchproof.units import format_count, format_percent, format_quantity, worse_by

_BLOCKS, _ASCII_BLOCKS = "▁▂▃▄▅▆▇█", "_.,-=+*#"
_WIDTH = 24
# A sparkline spans at least this share of its value, so that a steady trend looks flat.
LEAST_SPAN = 0.1
_NEWEST_RUNS, _NEWEST_HOLES = 5, 10
_ERROR_LINES = 4
_HOLE_WORDS = {
    "failed": "failed",
    "cut": "was cut short",
    "open": "stayed open",
    "unlinked": "has a gap",
}


def render(history: History, width: int | None, verbose: bool, ascii_only: bool) -> list[Text]:
    trends = sorted(history.trends, key=lambda trend: (-gravity(trend), not trend.changes))
    shown = trends if verbose else trends[:MOST_LINES]
    header = ["workload", "metric", "evidence", "commits", "trend", "latest", "in all"]
    lines = [_line(trend, _ASCII_BLOCKS if ascii_only else _BLOCKS) for trend in shown]
    commits = {one.commit: one for one in history.commits}
    holes = history.holes if verbose else history.holes[-_NEWEST_HOLES:]
    sections = [
        [plain(headline(history), "bold")] if history.trends or holes else [],
        columns(header, lines, {3, 5, 6}, width) + and_more(len(trends) - len(shown))
        if lines
        else [],
        [line for trend in shown for line in _change_lines(trend, commits)],
        [line for hole in holes for line in _hole_lines(hole)]
        + and_more(len(history.holes) - len(holes)),
        _runs(history, width, verbose),
        [plain(note) for note in history.notes],
    ]
    return [line for section in sections if section for line in (*section, Text())][:-1]


def headline(history: History) -> str:
    blind = len({hole.commit for hole in history.holes})
    lacks = [f"{format_count(blind, 'commit')} not fully judged"] if blind else []
    if unpaired := sum(trend.evidence == "unpaired" for trend in history.trends):
        lacks.append(f"{format_count(unpaired, 'trend')} not judged")
    if history.newer_commits:
        lacks.append(f"{format_count(history.newer_commits, 'newer commit')} not measured")
    if worse := sum(bool(trend.worse_now) for trend in history.trends):
        return "; ".join([f"Worse now: {format_count(worse, 'trend')}", *lacks])
    if lacks:
        return f"Nothing is known to be worse now, with {' and '.join(lacks)}"
    return "Nothing is worse now" if history.trends else "No trends yet"


def gravity(trend: Trend) -> float:
    """Return how much worse it is now. A time outranks allocations, which users do not feel."""
    size = worse_by(trend.since_best_percent, trend.higher_is_better) if trend.worse_now else 0
    return size / 100 if trend.metric in ALLOCATION_METRICS else size


def standing_sentence(trend: Trend, commits: dict[str, Commit]) -> str:
    """Say how far a trend that is worse now lies from its best level."""
    best, percent = (trend.best_commit or trend.worse_now[0].since)[:10], trend.since_best_percent
    size = "up from zero" if percent is None else f"{format_percent(percent)}%"
    date = commits[trend.worse_now[0].commit].date[:10]
    return f"{size} since its best level, which was at {best}. It got worse on {date}."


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
        if change.broken == change.commits - 1:
            told += " All but the last are broken, so measuring cannot tell which; read their diff."
    else:
        told = f'{size} at {commit} "{last.title}", {last.date[:10]}.'
    if change.worse and (undone := change.fixed_by or trend.removed_by):
        return f"{told} {'Fixed by' if change.fixed_by else 'Removed or renamed by'} {undone[:10]}."
    if change.left_percent is not None:
        left = f"{format_percent(change.left_percent)}%"
        less = abs(change.left_percent) < abs(change.percent_change or 0)
        told += f" Of that, {left} is left." if less else f" Today it accounts for {left}."
    return told if change.proved or change.command else f"{told} That is a lead, and not proved."


def purpose(change: Change) -> str:
    return f"To {'find' if change.proved else 'prove'} it:"


def _change_lines(trend: Trend, commits: dict[str, Commit]) -> Iterator[Text]:
    name = f"{subject(trend)}, {metric_name(trend.metric)}"
    if trend.worse_now and trend.changes[1:]:
        yield plain(f"{name} is worse now: {standing_sentence(trend, commits)}", "bold")
    for change in sorted(trend.changes, key=lambda change: change not in trend.worse_now):
        step = f" {purpose(change)} {change.command}" if change.command else ""
        yield plain(f"{name}: {change_sentence(change, trend, commits)}{step}")


def _hole_lines(hole: Hole) -> Iterator[Text]:
    told = f"{hole.workload} {hole_words(hole)} at {hole.commit[:10]}: {hole.detail}."
    yield plain(f"{told} To judge it: {hole.command}" if hole.command else told)
    yield from (Text(f"  | {line}", "dim") for line in excerpt(hole.error_output)[-_ERROR_LINES:])


def hole_words(hole: Hole) -> str:
    return f"{_HOLE_WORDS[hole.kind]} in part" if hole.benchmarks else _HOLE_WORDS[hole.kind]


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
            plain((run.baseline_commit or "-")[:10]),
            plain(run.host),
        ]
        for run in runs
    ]
    if not lines:
        return []
    title = plain(format_count(len(history.runs), "stored run"), "bold")
    table = columns(["run", "kind", "commit", "baseline", "host"], lines, set(), width)
    return [title, *table, *and_more(len(history.runs) - len(runs))]
