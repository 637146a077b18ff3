"""An analysis in the terminal: the answer first."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from benchproof.model.analysis import Analysis, Comparison, fails, looks_unchanged
from benchproof.model.rows import all_rows
from benchproof.report import advice, stored
from benchproof.report.answer import effort, sides
from benchproof.report.causes import causes
from benchproof.report.failures import FailureText, told_failures
from benchproof.report.rows import telling_rows, worst_first
from benchproof.report.table import (
    IN_PARENTHESES,
    MOST_LINES,
    and_more,
    at_most,
    comparison_table,
    has_one_suite,
)
from benchproof.report.text import excerpt, plain
from benchproof.units import format_count

_MOST_ROWS, _MOST_SUITE_ROWS = 24, 12


def render(analysis: Analysis, width: int | None, verbose: bool, run: str = "") -> list[Text]:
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
        advice.sentences(analysis, verbose, run),
    ]
    return [line for section in sections if section for line in (*section, Text())][:-1]


def _heading(analysis: Analysis) -> Text:
    heading = Text.assemble(plain(sides(analysis), "bold"), "    ", plain(effort(analysis), "dim"))
    heading.rstrip()
    return heading


def _table(analysis: Analysis, width: int | None, verbose: bool) -> Iterator[Text]:
    """Yield the table; of many rows, those that changed or look so, and one line for the rest."""
    rows = every = all_rows(analysis) if verbose else telling_rows(analysis)
    if any(map(fails, rows)) and not verbose:  # a failure does not wait for the other tests
        rows = [row for row in rows if not (row.tests and row.verdict == "inconclusive")]
    suite = any(row.benchmark for row in rows) and analysis.kind in ("check", "race", "bisect")
    if len(rows) > (_MOST_SUITE_ROWS if suite else _MOST_ROWS) and not verbose:
        moved = (
            r
            for r in rows
            if r.verdict != "unchanged"
            and not (r.verdict == "inconclusive" and (looks_unchanged(r) or not r.gates))
        )
        rows = sorted(worst_first(moved), key=lambda row: row.verdict == "inconclusive")
        rows = rows[: _MOST_SUITE_ROWS if suite else MOST_LINES]
    if rows:
        alone = has_one_suite(analysis)
        yield from comparison_table(rows, analysis.confidence_percent, width, alone)
    if not all(row.gates for row in rows):
        yield plain(IN_PARENTHESES, "dim")
    shown = set(map(id, rows))
    hidden = [row for row in every if id(row) not in shown and row.gates]
    widest = max(filter(at_most, hidden), key=lambda row: row.at_most_percent or 0, default=None)
    bounded = f"no more than {widest and at_most(widest)}% worse"
    if rest := Counter(bounded if at_most(row) else _rest_word(row) for row in hidden):
        (word, count), *others = rest.most_common()
        counts = [f"{format_count(count, 'comparison')} {word}", *(f"{n} {w}" for w, n in others)]
        yield plain(f"{', '.join(counts)}; --verbose lists them.")


def _rest_word(row: Comparison) -> str:
    if row.verdict == "inconclusive":
        return "probably unchanged" if looks_unchanged(row) else "without a verdict"
    return row.verdict


def _failure(failure: FailureText) -> Iterator[Text]:
    yield Text.assemble(plain(f"{failure.title}: ", "bold red"), plain(failure.problem))
    for line in excerpt(failure.output):
        yield Text(f"  | {line}", "dim")
    if failure.advice:
        yield plain(failure.advice)
