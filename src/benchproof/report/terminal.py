"""An analysis in the terminal: the answer first."""

import math
from collections.abc import Iterable, Iterator

from rich.text import Text

from benchproof.model.analysis import Analysis, Comparison, FailureRow
from benchproof.model.findings import RunSummary
from benchproof.report import stored
from benchproof.report.table import comparison_table, metric_name, subject, verdict_word
from benchproof.report.text import plain, quoted_output
from benchproof.units import format_count, format_percent, format_quantity, format_seconds

_MOST_ROWS = 24
_MOST_SENTENCES = 8
_ERROR_LINES = 12
_ORDER = {"regressed": 0, "inconclusive": 1, "improved": 2, "unchanged": 3}
_STOPS = {"budget": "; the budget ran out", "interrupted": "; interrupted"}


def render(analysis: Analysis, width: int | None, verbose: bool) -> list[Text]:
    """`width` is None for a pipe, where a row always stays on one line."""
    sections = [
        [_heading(analysis)],
        list(stored.obstacles(analysis)),
        list(_table(analysis, width, verbose)),
        stored.measurement_table(analysis, width, verbose),
        list(stored.order_table(analysis, width)),
        *(list(_failure(alike, analysis)) for alike in _alike(analysis.failures)),
        [*_advice(analysis), *_open_questions(analysis, verbose), *_notes(analysis, verbose)],
    ]
    return [line for section in sections if section for line in (*section, Text())][:-1]


def _heading(analysis: Analysis) -> Text:
    sides = " -> ".join(
        _side(run, analysis.kind) for run in (analysis.baseline, analysis.candidate) if run
    )
    if analysis.kind == "order":
        sides = "fixed order -> random order"
    measured = [workload for workload in analysis.workloads if workload.rounds]
    parts = (
        []
        if analysis.order_effects
        else ["nothing was compared" if analysis.baseline else "nothing was measured"]
    )
    if measured:
        fewest, most = (pick(w.rounds for w in measured) for pick in (min, max))
        rounds = format_count(most, "round") if fewest == most else f"{fewest} to {most} rounds"
        designs = " and ".join(sorted({w.design for w in measured if w.design}))
        parts = [rounds + {"": "", "unpaired": ", not paired"}.get(designs, f" in {designs}")]
    if analysis.elapsed_seconds:
        parts.append(format_seconds(analysis.elapsed_seconds))
    effort = ", ".join(parts) + _STOPS.get(analysis.stopped, "")
    heading = Text.assemble(plain(sides, "bold"), "    ", plain(effort, "dim"))
    heading.rstrip()
    return heading


def _side(run: RunSummary, kind: str) -> str:
    label = run.label or run.run_id
    if kind in ("run", "compare") and label == "working tree":
        label = run.run_id
    if run.commit is None or (run.uncommitted and label == "working tree"):
        return label
    commit = run.commit[:7] + (" with edits" if run.uncommitted else "")
    return commit if len(label) > 6 and run.commit.startswith(label) else f"{label} ({commit})"


def _table(analysis: Analysis, width: int | None, verbose: bool) -> Iterator[Text]:
    # A metric that does not gate earns a row by saying something that time does not.
    times = {
        (r.workload, r.benchmark): r.verdict
        for r in analysis.comparisons
        if r.metric == "time" and r.gates
    }

    def telling(row: Comparison) -> bool:
        moved = row.verdict in ("regressed", "improved") and (row.workload, None) in times
        return moved and not (
            row.unit == "ns" and times.get((row.workload, row.benchmark)) == row.verdict
        )

    rows = [row for row in analysis.comparisons if verbose or row.gates or telling(row)]
    hidden = 0
    if len(rows) > _MOST_ROWS and not verbose:
        changed = sorted(
            (r for r in rows if r.verdict != "unchanged"), key=lambda r: _ORDER[r.verdict]
        )
        hidden, rows = len(rows) - len(changed), changed
    if rows:
        yield from comparison_table(rows, analysis.confidence_percent, width)
    if hidden:
        yield plain(f"{format_count(hidden, 'comparison')} unchanged; --verbose lists them.")


def _alike(failures: list[FailureRow]) -> Iterable[list[FailureRow]]:
    """The same trouble on both sides is told once."""
    groups: dict[object, list[FailureRow]] = {}
    for f in failures:
        groups.setdefault((f.workload, f.step, f.command, f.problem), []).append(f)
    return groups.values()


def _failure(alike: list[FailureRow], analysis: Analysis) -> Iterator[Text]:
    failure = alike[-1]
    side = "both sides" if len(alike) > 1 else f"the {failure.side}"
    step = "" if failure.step == "command" else f"{failure.step} step "
    where = f" on {side}" if analysis.baseline and analysis.kind != "order" else ""
    yield Text.assemble(
        plain(f"{failure.workload} failed{where}: ", "bold red"),
        plain(f"{step}`{failure.command}` {failure.problem}"),
    )
    yield from quoted_output(failure.error_output, _ERROR_LINES)
    missing = ("No such file", "not found", "No module named", "Cannot find", "annot open")
    if analysis.kind == "check" and any(words in failure.error_output for words in missing):
        yield plain(
            "Each side runs in its own checkout. A file that only the candidate has needs "
            "--candidate-files, an ignored one --include, and a built one --setup."
        )


def _advice(analysis: Analysis) -> Iterator[Text]:
    if analysis.kind == "race":
        assert analysis.baseline
        for row in analysis.comparisons:
            if (
                row.metric == "time"
                and row.gates
                and not row.benchmark
                and row.verdict in ("regressed", "improved")
                and not row.tail
            ):
                low, high = sorted((row.baseline, row.candidate))
                size = f"takes {high / low:.2f} times as long as" if low else "is slower than"
                pair = [subject(row), analysis.baseline.label]
                slow, fast = pair if row.verdict == "regressed" else reversed(pair)
                yield plain(f"'{slow}' {size} '{fast}'.")
        return
    proved = {
        row.workload for row in analysis.comparisons if row.gates and row.verdict == "regressed"
    }
    items = [item for item in analysis.priority.items if item.workload in proved]
    for component in analysis.priority.components:
        if item := next((item for item in items if item.component == component.component), None):
            size = format_quantity(item.absolute_change or 0, item.unit)
            what = item.workload if item.kind in ("wall", "rss") else item.label
            effect = {"ns": f"is {size} slower", "kib": f"needs {size} more memory"}
            sentence = f"{what} {effect.get(item.unit, f'grew by {size}')}"
            named = sentence if item.component == what else f"{item.component} ({sentence})"
            yield Text.assemble(("Fix first: ", "bold"), plain(f"{named}."))
            return


def _open_questions(analysis: Analysis, verbose: bool) -> Iterator[Text]:
    sentences = []
    waiting: dict[str, list[Comparison]] = {}
    for row in analysis.comparisons:
        if row.gates and row.tail:
            sentences.append(
                f"{_what(row)} is {verdict_word(row)} only in some runs. The tail moved, not the "
                f"median: the mean change is {format_percent(row.mean_percent_change or 0)}%."
            )
        elif row.gates and row.verdict == "inconclusive" and row.design != "unpaired":
            if row.more_rounds or row.low_percent is not None:  # else a note says why
                waiting.setdefault(row.workload, []).append(row)
    sentences += map(_what_would_settle, waiting.values())
    shown = sentences if verbose else sentences[:_MOST_SENTENCES]
    yield from map(plain, shown)
    if len(shown) < len(sentences):
        yield plain(f"And {len(sentences) - len(shown)} more like these; --verbose lists them.")


def _what(row: Comparison) -> str:
    return f"{subject(row)}: {metric_name(row.metric)}"


def _what_would_settle(rows: list[Comparison]) -> str:
    """A workload's rounds serve all its comparisons, so the one that needs the most decides."""
    row = max(rows, key=lambda row: row.more_rounds or math.inf)
    if row.more_rounds is None:
        return (
            f"{_what(row)} is too noisy, or too near the threshold, for more rounds to settle it "
            "soon. Try a larger --threshold."
        )
    why = ""
    if row.low_percent is not None and row.high_percent is not None:
        steady = max(-row.low_percent, row.high_percent) < row.threshold_percent
        mean = format_percent(row.mean_percent_change or 0)
        why = f" (the median is steady, but the mean change is {mean}%)" if steady else ""
    return (
        f"{_what(row)} needs about {format_count(row.more_rounds, 'more round')}{why}. "
        f"Try --rounds {row.rounds + row.more_rounds}, or a larger --budget or --threshold."
    )


def _notes(analysis: Analysis, verbose: bool) -> Iterator[Text]:
    several = len(analysis.workloads) > 1
    failed = {failure.workload for failure in analysis.failures}
    for workload in analysis.workloads:
        chosen = workload.design == "serial" and workload.design_reason != "asked for"
        if workload.design and (verbose or chosen) and workload.workload not in failed:
            name = f" for {workload.workload}" if several else ""
            yield plain(f"{workload.design.capitalize()}{name}: {workload.design_reason}.", "dim")
    for change in ("added", "removed"):
        if names := [subject(row) for row in analysis.unmatched if row.change == change]:
            listed = names if verbose else names[:_MOST_SENTENCES]
            more = f" and {len(names) - len(listed)} more" if len(listed) < len(names) else ""
            yield plain(f"{change.capitalize()}, and so not compared: {', '.join(listed)}{more}.")
    for note in analysis.notes:
        if verbose or note.kind != "output_varies":
            name = f"{note.workload}: " if note.workload and several else ""
            yield Text.assemble(("Note: ", "yellow"), plain(f"{name}{note.message}"))
