"""An analysis in the terminal: the answer first."""

from collections.abc import Iterator

from rich.text import Text

from benchproof.model.analysis import Analysis
from benchproof.model.rows import all_rows
from benchproof.report import advice, stored
from benchproof.report.answer import effort, sides
from benchproof.report.causes import causes
from benchproof.report.failures import Told, told_failures
from benchproof.report.rows import telling_rows, worst_first
from benchproof.report.table import MOST_LINES, and_more, comparison_table
from benchproof.report.text import plain, quoted_output
from benchproof.units import format_count

_MOST_ROWS = 24
_ERROR_LINES = 12


def render(analysis: Analysis, width: int | None, verbose: bool) -> list[Text]:
    """`width` is None for a pipe, where a row always stays on one line."""
    failures = told_failures(analysis)
    sections = [
        [_heading(analysis)],
        list(stored.obstacles(analysis)),
        list(_table(analysis, width, verbose)),
        stored.measurement_table(analysis, width, verbose),
        list(stored.order_table(analysis, width)),
        *(list(_failure(one)) for one in (failures if verbose else failures[:_MOST_ROWS])),
        and_more(0 if verbose else len(failures) - _MOST_ROWS),
        *causes(analysis, verbose),
        advice.sentences(analysis, verbose),
    ]
    return [line for section in sections if section for line in (*section, Text())][:-1]


def _heading(analysis: Analysis) -> Text:
    heading = Text.assemble(plain(sides(analysis), "bold"), "    ", plain(effort(analysis), "dim"))
    heading.rstrip()
    return heading


def _table(analysis: Analysis, width: int | None, verbose: bool) -> Iterator[Text]:
    rows = all_rows(analysis) if verbose else telling_rows(analysis)
    unchanged = left_open = 0
    if len(rows) > _MOST_ROWS and not verbose:
        aside = advice.set_aside(analysis)
        unchanged, left_open = sum(row.verdict == "unchanged" for row in rows), len(aside)
        shown = (row for row in rows if row.verdict != "unchanged" and row not in aside)
        rows = worst_first(shown)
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


def _failure(failure: Told) -> Iterator[Text]:
    yield Text.assemble(plain(f"{failure.title}: ", "bold red"), plain(failure.problem))
    yield from quoted_output(failure.output, _ERROR_LINES)
    if failure.advice:
        yield plain(failure.advice)
