"""An analysis as JUnit XML: a suite for each workload, and a case for each gating comparison."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.outcome import Outcome, outcome_of
from benchproof.model.rows import all_rows
from benchproof.report import advice
from benchproof.report.answer import answer, other_behaviour
from benchproof.report.failures import told_failures
from benchproof.report.table import change_texts, figure_texts, metric_name, verdict_word
from benchproof.report.text import output_lines, plain

_WHOLE = "benchproof"
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Case(NamedTuple):
    workload: str
    name: str
    outcome: str | None
    message: str
    output: str = ""


def render(analysis: Analysis, strict: bool) -> bytes:
    outcome = outcome_of(analysis)
    failing = set(outcome.regressions)
    cases = [_of_row(row, row in failing, strict) for row in all_rows(analysis) if row.gates]
    cases += _gaps(analysis, outcome)
    if not cases or (outcome.state == "open" and analysis.order_effects):
        # Some viewers take a file without a case for a broken one.
        tag = _open(strict) if outcome.state == "open" else None
        cases.append(_Case(_WHOLE, "verdict", tag, answer(analysis).headline))
    root, suites = Element("testsuites", name=_WHOLE), dict[str, Element]()
    for case in cases:
        workload = plain(case.workload).plain
        if workload not in suites:
            suites[workload] = SubElement(root, "testsuite", name=workload)
        name, message = plain(case.name).plain, plain(case.message).plain
        element = SubElement(suites[workload], "testcase", classname=workload, name=name, time="0")
        told = SubElement(element, case.outcome or "system-out")
        told.text = "\n".join([message, *output_lines(case.output)])
        if case.outcome:
            told.set("message", message)
    for element in (root, *suites.values()):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for attribute, tag in _COUNTS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    root.set("time", f"{analysis.elapsed_seconds:.3f}")
    indent(root)
    content: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return content + b"\n"


def _open(strict: bool) -> str:
    return "error" if strict else "skipped"


def _of_row(row: Comparison, fails: bool, strict: bool) -> _Case:
    old, new = figure_texts(row)
    figures = "" if row.rests_on else f": {old} -> {new}, {' '.join(change_texts(row))}"
    message = (verdict_word(row) + figures).strip()
    outcome = "failure" if fails else None
    if row.verdict == "inconclusive":
        outcome = _open(strict)
    name = " ".join(filter(None, (row.benchmark, metric_name(row.metric))))
    return _Case(row.workload, name, outcome, message)


def _gaps(analysis: Analysis, outcome: Outcome) -> Iterator[_Case]:
    for one in told_failures(analysis):
        yield _Case(one.workload, one.title, "error", one.problem, one.output)
    for gap in (gap for gap in outcome.gaps if gap.kind != "failed"):
        yield _Case(gap.workload or _WHOLE, gap.kind, "error", gap.detail or gap.reason)
    for workload, words, message in other_behaviour(analysis):
        yield _Case(workload, words, "skipped", message)
    for row in () if any(r.rests_on for r in analysis.comparisons) else analysis.not_reached:
        yield _Case(row.workload, row.benchmark or "", "skipped", "not reached by the change")
    if analysis.bisection:
        found = "\n".join(line.plain for line in advice.conclusion(analysis))
        yield _Case(_WHOLE, "bisect", None, analysis.bisection.outcome, found)
