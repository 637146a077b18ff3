"""An analysis in the terminal: the answer first."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from benchproof.model.analysis import Analysis, Comparison, FailureRow
from benchproof.model.findings import RunSummary
from benchproof.model.series import is_speed
from benchproof.report import advice, stored
from benchproof.report.causes import causes
from benchproof.report.table import MOST_LINES, and_more, comparison_table
from benchproof.report.text import plain, quoted_output
from benchproof.units import format_count, format_seconds

_MOST_ROWS = 24
_ERROR_LINES = 12
_ORDER = {"regressed": 0, "inconclusive": 1, "improved": 2, "unchanged": 3}
_STOPS = {"budget": "; the budget ran out", "interrupted": "; interrupted"}


def render(analysis: Analysis, width: int | None, verbose: bool) -> list[Text]:
    """`width` is None for a pipe, where a row always stays on one line."""
    failures = list(_alike(analysis.failures))
    sections = [
        [_heading(analysis)],
        list(stored.obstacles(analysis)),
        list(_table(analysis, width, verbose)),
        stored.measurement_table(analysis, width, verbose),
        list(stored.order_table(analysis, width)),
        *(
            list(_failure(alike, analysis))
            for alike in (failures if verbose else failures[:_MOST_ROWS])
        ),
        and_more(0 if verbose else len(failures) - _MOST_ROWS),
        *causes(analysis, verbose),
        advice.sentences(analysis, verbose),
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
        if analysis.kind == "import" or any(w.acquisition.method == "imported" for w in measured):
            rounds = f"up to {format_count(most, 'value')} each"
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
        if r.metric == "time" and r.gates and (r.verdict != "unchanged" or not r.benchmark)
    }

    def telling(row: Comparison) -> bool:
        moved = row.verdict in ("regressed", "improved")
        meant = row.benchmark is not None or (row.workload, None) in times
        said = is_speed(row.unit) and times.get((row.workload, row.benchmark)) == row.verdict
        return moved and meant and not said

    rows = [row for row in analysis.comparisons if verbose or row.gates or telling(row)]
    rows = rows or [row for row in analysis.comparisons if row.benchmark]
    unchanged = left_open = 0
    if len(rows) > _MOST_ROWS and not verbose:
        aside = advice.set_aside(analysis)
        unchanged, left_open = sum(row.verdict == "unchanged" for row in rows), len(aside)
        shown = (row for row in rows if row.verdict != "unchanged" and row not in aside)
        rows = sorted(shown, key=lambda row: _ORDER[row.verdict])
    if rows:
        alone = len(analysis.workloads) == 1
        yield from comparison_table(
            rows if verbose else rows[:MOST_LINES], analysis.confidence_percent, width, alone
        )
        yield from and_more(0 if verbose else len(rows) - MOST_LINES)
    if unchanged or left_open:
        counts = [f"{format_count(unchanged, 'comparison')} unchanged"] * bool(unchanged)
        counts += [f"{left_open} within the threshold but not proved so"] * bool(left_open)
        yield plain(f"{', and '.join(counts)}; --verbose lists them.")


def _alike(failures: list[FailureRow]) -> Iterable[list[FailureRow]]:
    """The same trouble on both sides is told once."""
    groups: dict[object, list[FailureRow]] = {}
    for f in failures:
        groups.setdefault((f.workload, f.benchmark, f.step, f.command, f.problem), []).append(f)
    return groups.values()


def _failure(alike: list[FailureRow], analysis: Analysis) -> Iterator[Text]:
    failure = alike[-1]
    side = "both sides" if len(alike) > 1 else f"the {failure.side}"
    step = "" if failure.step == "command" else f"{failure.step} step "
    where = f" on {side}" if analysis.baseline and analysis.kind != "order" else ""
    name = failure.workload
    if analysis.kind == "race" and analysis.baseline and failure.side == "baseline":
        name = analysis.baseline.label  # a race's workloads are named after their candidates
    problem = f"{step}`{failure.command}` {failure.problem}"
    if failure.benchmark:
        name = failure.benchmark if len(analysis.workloads) == 1 else f"{name}: {failure.benchmark}"
        problem = failure.problem
    yield Text.assemble(plain(f"{name} failed{where}: ", "bold red"), plain(problem))
    yield from quoted_output(failure.error_output, _ERROR_LINES)
    missing = ("No such file", "not found", "No module named", "Cannot find", "annot open")
    if analysis.kind == "check" and any(words in failure.error_output for words in missing):
        yield plain(
            "Each side runs in its own checkout. A file that only the candidate has needs "
            "--candidate-files, an ignored one --include, and a built one --setup."
        )
