"""The history as a static site."""

import hashlib
import math
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from benchproof.model.history import Change, Commit, History, Trend
from benchproof.report.answer import Answer
from benchproof.report.html.document import anchors, document, visible
from benchproof.report.html.lines import Cell
from benchproof.report.html.parts import Chart, Part, percent, quantity, scaled, section
from benchproof.report.table import metric_name, subject
from benchproof.report.text import excerpt
from benchproof.report.trends import (
    LEAST_SPAN,
    change_sentence,
    gravity,
    headline,
    hole_words,
    overall_change,
    purpose,
    standing_sentence,
)
from benchproof.units import format_count, worse_by

_WIDTH, _HEIGHT = 160, 24
_KINDS = ("worse", "unjudged", "fixed", "removed", "better", "steady")


class _Told(NamedTuple):
    sentence: str
    report: str | None
    purpose: str
    command: str | None
    worse_now: bool


class _Line(NamedTuple):
    anchor: str
    name: str
    metric: str
    commits: int
    sparkline: str
    latest: Cell
    overall: Cell
    kind: str
    found: str
    facts: str
    standing: str
    """This is empty unless the trend is worse now."""
    changes: list[_Told]
    chart: Chart


def linked_folders(history: History) -> list[str]:
    """Return the run folders whose reports the site would link to, the most wanted first."""
    changes = [change for trend in history.trends for change in trend.worse_now]
    changes += [change for trend in history.trends for change in reversed(trend.changes)]
    return list(dict.fromkeys(change.folder for change in changes if change.folder))


def report_name(folder: str) -> str:
    return f"report-{hashlib.sha256(ascii(folder).encode()).hexdigest()[:12]}.html"


def render_site(history: History, reports: Container[str] = ()) -> str:
    """Render the index page. `reports` are the folders that have a report."""
    trends = [trend for trend in history.trends if trend.points]
    trends.sort(key=lambda trend: (_KINDS.index(_kind(trend, history)), -gravity(trend)))
    commits = {one.commit: one for one in history.commits}
    places = {commit: at for at, commit in enumerate(commits)}
    names = anchors((t.workload, t.benchmark, t.metric, t.evidence, t.host) for t in trends)
    lines = [
        _line(name, trend, history, commits, places, reports)
        for name, trend in zip(names, trends, strict=True)
    ]
    kinds = Counter(line.kind for line in lines)
    return document(
        "site.html",
        ("site.js",),
        answer=_answer(history, kinds),
        extent=f"{format_count(len(commits), 'commit')}, "
        f"{format_count(len(history.runs), 'stored run')}",
        trends=lines,
        kinds=kinds,
        box=(_WIDTH, _HEIGHT),
        commits=[[visible(t) for t in (c.commit, c.date[:10], c.title)] for c in commits.values()],
        notes=history.notes,
        holes=section("holes", "Not fully judged", _holes(history, commits)),
        outputs=[
            (f"{hole.workload} at {hole.commit[:10]}: {hole.detail}", "\n".join(said))
            for hole in reversed(history.holes)
            if (said := excerpt(hole.error_output))
        ],
        sections=section("runs", "Stored runs", _runs(history)),
    )


def _kind(trend: Trend, history: History) -> str:
    if trend.worse_now:
        return "worse"
    if trend.removed_by:
        return "removed"
    if trend.evidence == "unpaired" or any(hole.concerns(trend) for hole in history.holes):
        return "unjudged"
    if any(change.worse for change in trend.changes):
        return "fixed"
    return "better" if trend.changes else "steady"


def _answer(history: History, kinds: Counter[str]) -> Answer:
    tally = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    if kinds["worse"]:
        return Answer("bad", headline(history), tally)
    if history.holes or history.newer_commits or kinds["unjudged"]:
        return Answer("open", headline(history), tally)
    return Answer("good" if kinds else "neutral", headline(history), tally)


def _line(
    anchor: str,
    trend: Trend,
    history: History,
    commits: dict[str, Commit],
    places: dict[str, int],
    reports: Container[str],
) -> _Line:
    first, last = trend.points[0].value, trend.points[-1].value
    (values,), unit = scaled([[point.value for point in trend.points]], trend.unit)
    gaps = [at for at, point in enumerate(trend.points) if point.gap]
    across, kind = [places[point.commit] for point in trend.points], _kind(trend, history)
    data = {
        "commits": across,
        "holes": [places[h.commit] for h in history.holes if h.concerns(trend)],
        "values": values,
        "unit": unit,
        "gaps": gaps,
        "changes": [
            [places[change.since], places[change.commit], change.worse] for change in trend.changes
        ],
    }
    facts = (
        "Paired comparisons, chained and scaled to the first figure."
        if trend.evidence == "paired"
        else "Runs that were not paired, so drift cannot be told from change."
    )
    found = "not fully judged" if kind == "unjudged" else kind
    if kind == "worse":
        found = f"worse {percent(trend.since_best_percent)}".rstrip()
        found += "" if any(change.proved for change in trend.worse_now) else " (unproved)"
    elif kind == "better":
        shown = trend.changes
        found = _label(shown[-1]) + (f", and {len(shown) - 1} more" if len(shown) > 1 else "")
    if date := commits[trend.points[-1].commit].date[:10]:
        facts += f" The last commit that was measured is of {date}."
    evidence = f"on {trend.host}" if trend.host else trend.evidence
    return _Line(
        anchor=anchor,
        name=subject(trend),
        metric=f"{metric_name(trend.metric)}, {evidence}",
        commits=len(values),
        sparkline=_sparkline([at / max(len(places) - 1, 1) for at in across], values, set(gaps)),
        latest=Cell(quantity(last, trend.unit), last),
        overall=Cell(
            overall_change(trend),
            worse_by(100 * (last / first - 1) if first else 0, trend.higher_is_better),
        ),
        kind=kind,
        found=found,
        facts=f"{facts} Higher is better." if trend.higher_is_better else facts,
        standing=standing_sentence(trend, commits) if trend.worse_now else "",
        changes=[
            _Told(
                change_sentence(change, trend, commits),
                report_name(change.folder) if change.folder and change.folder in reports else None,
                purpose(change),
                change.command,
                change in trend.worse_now,
            )
            for change in trend.changes
        ],
        chart=Chart("trend", data),
    )


def _label(change: Change) -> str:
    label = f"{change.kind} {percent(change.percent_change)}"
    return label if change.proved else f"{label} (unproved)"


def _sparkline(across: Sequence[float], values: Sequence[float | None], gaps: set[int]) -> str:
    """Draw an SVG path. Each stretch starts with a dot, so that a lone point shows."""
    known = [value for value in values if value is not None]
    low, high = min(known, default=0), max(known, default=0)
    span = max(high - low, abs(low) * LEAST_SPAN) or 1
    strokes: list[str] = []
    for at, value in enumerate(values):
        if value is not None and math.isfinite(share := (value - (low + high) / 2) / span):
            place = f"{across[at] * _WIDTH:.0f} {_HEIGHT * (0.5 - share):.0f}"
            strokes.append(f"L{place}" if strokes and at not in gaps else f"M{place}h0")
    return "".join(strokes)


def _holes(history: History, commits: dict[str, Commit]) -> Part:
    rows = [
        (
            f"{hole.commit[:10]} {commits[hole.commit].title}",
            commits[hole.commit].date[:10],
            hole.workload,
            f"{hole_words(hole)}: {hole.detail}",
            hole.command or "",
        )
        for hole in reversed(history.holes)
    ]
    remark = "The flag --measure tries again what failed or was cut short."
    return Part(
        remark=remark, header=("commit", "date", "workload", "what", "to judge it"), rows=rows
    )


def _runs(history: History) -> Part:
    rows = [
        (
            run.run_id,
            run.label or "",
            run.kind,
            run.created[:16].replace("T", " "),
            (run.commit or "")[:10] + (" with edits" if run.uncommitted else ""),
            (run.baseline_commit or "")[:10],
            run.host,
        )
        for run in reversed(history.runs)
    ]
    return Part(header=("run", "label", "kind", "created", "commit", "baseline", "host"), rows=rows)
