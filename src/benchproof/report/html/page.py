"""An analysis as one page: the answer first."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace
from rich.text import Text

from benchproof.model.analysis import Analysis
from benchproof.model.details import Details
from benchproof.model.rows import all_rows
from benchproof.report import advice
from benchproof.report.answer import answer, effort, sides
from benchproof.report.failures import told_failures
from benchproof.report.html.context import finding_sections, method_sections
from benchproof.report.html.document import document
from benchproof.report.html.evidence import evidence_sections
from benchproof.report.html.intervals import Axis
from benchproof.report.html.lines import comparison_lines, measurement_lines
from benchproof.report.rows import worst_first
from benchproof.report.stored import obstacles
from benchproof.report.table import IN_PARENTHESES
from benchproof.report.text import output_lines

_ERROR_LINES = 40


def render_page(analysis: Analysis, details: Details) -> str:
    """Render one self-contained HTML file, to be written as UTF-8."""
    rows = worst_first(all_rows(analysis))
    axis = Axis(rows)
    comparisons = list(comparison_lines(rows, axis, analysis, details))
    measurements = list(measurement_lines(analysis, details))
    sections = [
        *finding_sections(analysis),
        *evidence_sections(analysis, details),
        *method_sections(analysis),
    ]
    # Skips, designs and what only one side has get tables, in place of their sentences.
    rest = replace(
        analysis,
        workload_comparison_skips=[],
        unmatched=[],
        workloads=[replace(one, design=None) for one in analysis.workloads],
    )
    failures = told_failures(analysis)
    caveats = _words([*advice.open_questions(analysis, False), *advice.notes(analysis, False)])
    remarks = _words([*obstacles(rest), *advice.overall(analysis), *advice.reach(analysis, False)])
    return document(
        "page.html",
        ("page.js", "flame.js"),
        answer=answer(analysis),
        sides=sides(analysis).replace(" -> ", " → "),
        effort=effort(analysis),
        conclusion=_words(advice.conclusion(analysis, details.run)),
        remarks=remarks,
        failures=[(told, _output(told.output)) for told in failures],
        caveats=caveats,
        causes=[cause for one in sections for part in one.parts for cause in part.causes[:1]],
        confidence=analysis.confidence_percent,
        in_parentheses=IN_PARENTHESES,
        ticks=axis.ticks(),
        comparisons=comparisons,
        kinds=Counter(line.kind for line in comparisons),
        measurements=measurements,
        questions=[q for q in _words(advice.open_questions(analysis, True)) if q not in caveats],
        notes=[
            note.removeprefix("Note: ")
            for note in _words([*advice.notes(rest, True), *advice.reach(analysis, True)])
            if note not in (*caveats, *remarks)
        ],
        sections=sections,
        command=details.command,
        run_id=analysis.candidate.run_id,
    )


def _words(sentences: Iterable[Text]) -> list[str]:
    return [sentence.plain for sentence in sentences]


def _output(output: str) -> str:
    return "\n".join(output_lines(output)[-_ERROR_LINES:])
