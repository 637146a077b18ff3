"""An analysis for a pull request: the answer, what moved, and the rest folded away."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.metric import CUSTOM
from benchproof.model.rows import all_rows
from benchproof.report import advice, stored
from benchproof.report.answer import answer, effort, sides
from benchproof.report.causes import causes
from benchproof.report.failures import told_failures
from benchproof.report.rows import telling_rows, worst_first
from benchproof.report.table import (
    IN_PARENTHESES,
    change_texts,
    figure_texts,
    has_one_suite,
    metric_name,
    subject,
    verdict_word,
)
from benchproof.report.text import excerpt, plain
from benchproof.units import format_count

# GitHub takes 65,536 characters in a comment. Each part has its own room, and they add up to less.
_ROOM = {"sentences": 5_000, "moved": 12_000, "failures": 8_000, "text": 5_000, "all": 20_000}
_MOST_SHOWN = 15
_LONGEST_NAME, _LONGEST_SENTENCE = 120, 500
_MARKS = {"bad": "❌", "open": "⚠️", "good": "✅", "neutral": "📊"}
_SPECIAL = re.compile(r"[&<>|\\`*\[\]~$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^\W")


def render(analysis: Analysis, command: str | None, run: str = "") -> str:
    tone, headline, tally = answer(analysis)
    facts = "; ".join(
        filter(None, (sides(analysis).replace(" -> ", " → "), effort(analysis), tally))
    )
    aside = advice.set_aside(analysis)
    moved = worst_first(
        row
        for row in telling_rows(analysis)
        if row.verdict != "unchanged" and row not in aside
        if row.gates or row.verdict != "inconclusive" or row.metric.startswith(CUSTOM)
    )
    first = [
        *stored.obstacles(analysis),
        *advice.conclusion(analysis, run),
        *advice.overall(analysis),
    ]
    first += advice.reach(analysis, False)
    notes = [*advice.open_questions(analysis, False), *advice.notes(analysis, False)]
    rows, failures = worst_first(all_rows(analysis)), list(_failures(analysis))
    figures = [
        *stored.measurement_table(analysis, None, False),
        *stored.order_table(analysis, None),
    ]
    why = [line for section in causes(analysis, False) for line in section]
    parts = [
        f"### {_MARKS[tone]} {_text(headline)}",
        _text(facts),
        _within("sentences", (f"{_text(line.plain)}\n" for line in first), len(first)),
        _table(moved, analysis, "moved", _MOST_SHOWN),
        _within("failures", failures, len(failures)),
        _block([line.plain for line in figures]),
        _folded("Why it changed", _block([line.plain for line in why])),
        _folded(
            "Open questions and notes",
            _within("sentences", (f"- {_text(line.plain)}" for line in notes), len(notes)),
        ),
        _folded(f"All {format_count(len(rows), 'comparison')}", _table(rows, analysis, "all")),
        _folded("Measure it again", _block([command] if command and len(command) < 1000 else [])),
    ]
    return "\n\n".join(part.strip("\n") for part in parts if part) + "\n"


def _escaped(text: str, longest: int) -> str:
    shown = plain(text[: longest + 1]).plain
    shown = shown if len(shown) <= longest else shown[: longest - 3] + "..."
    shown = _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", shown)
    return re.sub(r"^\d+(?=[.)]( |$))", r"\g<0>\\", shown)  # or it would start a list


def _text(text: str) -> str:
    """A space of no width keeps `@name` and `#12` from calling on people and issues."""
    return re.sub(r"@|&#64;|&#35;|(?<!&)#", r"\g<0>&#8203;", _escaped(text, _LONGEST_SENTENCE))


def _name(text: str) -> str:
    return f"<code>{_escaped(text, _LONGEST_NAME)}</code>"


def _within(part: str, lines: Iterable[str], count: int) -> str:
    kept, room = [], _ROOM[part]
    for line in lines:
        if (room := room - len(line.encode()) - 1) < 0:
            break
        kept.append(line)
    if len(kept) < count:
        kept.append(f"\nAnd {count - len(kept)} more; `benchproof report --html` shows them all.")
    return "\n".join(kept)


def _table(
    rows: Sequence[Comparison], analysis: Analysis, part: str, most: int | None = None
) -> str:
    if not rows:
        return ""
    level = f" ({analysis.confidence_percent:g}%)" if analysis.confidence_percent else ""
    header = f"| name | metric | baseline | candidate | change{level} | verdict |"
    alone = has_one_suite(analysis)
    lines = _within(part, (_line(row, alone) for row in islice(rows, most)), len(rows))
    legend = "" if all(row.gates for row in rows[:most]) else f"\n\n{IN_PARENTHESES}"
    return f"{header}\n|---|---|--:|--:|---|---|\n{lines}{legend}"


def _line(row: Comparison, alone: bool) -> str:
    word = verdict_word(row)
    figures = figure_texts(row)
    cells = (
        _name(subject(row, alone)),
        *map(_text, (metric_name(row.metric), *figures)),
        " ".join(change_texts(row)).strip()
        if row.percent_change is not None
        else _text(change_texts(row)[0]),
        f"({word})" if not row.gates else f"**{word}**" if row.verdict == "regressed" else word,
    )
    return f"| {' | '.join(cells)} |"


def _failures(analysis: Analysis) -> Iterator[str]:
    for one in told_failures(analysis):
        output = excerpt(one.output)
        told = f"**{_text(one.title)}**: {_text(one.problem)}"
        parts = (told, one.advice, _folded("Its last output", _block(output)))
        yield "\n\n".join(filter(None, parts)) + "\n"


def _block(lines: list[str]) -> str:
    """Make a code block by indenting, so that nothing in it can end it."""
    return _within("text", (f"    {plain(line).plain}" for line in lines), len(lines))


def _folded(title: str, body: str) -> str:
    return body and f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
