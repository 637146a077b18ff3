"""Catch2's benchmarks, from its XML reporter or from its console output."""

import html
import re
from itertools import takewhile

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format, unless_given
from benchproof.importers.quantities import number, scale_of, standard

_HEADER = re.compile(r"(?m)^benchmark name +samples +iterations +est")
_TAG = re.compile(r"<(/?)(TestCase|Section|BenchmarkResults|mean|failed|OverallResult)\b([^<>]*)>")
_TIME = r"([\d.e+-]+) ([nuµm]?s|m)"
_FIRST = re.compile(rf"(\S.*?)(?<! ) +\d+ +\d+ +{_TIME} *")
_WRAPPED = re.compile(r"(?!-{40})\S.{0,40}")
_MEANS = re.compile(rf" +{_TIME} +{_TIME} +{_TIME} *")
_SHORT = {"--benchmark-samples": "20", "--benchmark-resamples": "1000"}
_RULE = "-" * 40


def _read(document: Document, out: Collector) -> None:
    (_console if _HEADER.search(document.text) else _xml)(document, out)


def _xml(document: Document, out: Collector) -> None:
    """Read the XML by its few tags, since a test's own output may stand between them."""
    path, waiting = list[str](), False
    for found in _TAG.finditer(document.text):
        closes, tag, fields = found[1], found[2], dict(re.findall(r'\b(\w+)="([^"]*)"', found[3]))
        name = "/".join(path)
        if tag == "mean":
            span = fields.get("lowerBound"), fields.get("upperBound")
            out.add(out.distinct(name), standard("time"), fields.get("value"), span=span)
            waiting = False
        elif tag == "failed" or (tag == "OverallResult" and fields.get("success") == "false"):
            out.fail(name, html.unescape(fields.get("message", "the test failed")))
            waiting = False
        elif closes and path:
            if waiting:
                out.fail(name, "it has no result")
            path, waiting = path[:-1], False
        elif tag != "OverallResult" and not found[3].endswith("/"):
            path.append(html.unescape(fields.get("name", "")))
            waiting = tag == "BenchmarkResults"
    if path or not re.search(r"</Catch(2TestRun)?>", document.text):
        raise document.error("it is cut short", document.text.count("\n") + 1)


def _console(document: Document, out: Collector) -> None:
    lines = [line.rstrip() for line in document.text.split("\n")]
    filled = [(at, line) for at, line in enumerate(lines, 1) if line]
    test, rows = "", [line for _, line in filled]
    for place, (at, line) in enumerate(filled):
        if line.startswith("." * 40):  # above it: a rule, the test and its sections, a rule, a file
            rules = [n for n in range(max(place - 16, 0), place) if rows[n].startswith(_RULE)]
            test = "/".join(map(str.strip, rows[rules[-2] + 1 : rules[-1]])) if rules[1:] else test
        elif ": FAILED:" in line or line.startswith("Benchmark failed"):
            out.fail(test or "a test", f"it failed (line {at})")
        elif first := _FIRST.fullmatch(line):
            means, deviations = (_MEANS.fullmatch("".join(rows[place + n :][:1])) for n in (1, 2))
            if not (means and deviations):
                out.fail(f"{test}/{first[1]}", f"it begins on line {at}, but its result never came")
                continue
            # A long name begins in the rows above.
            above = takewhile(_WRAPPED.fullmatch, reversed(lines[max(at - 9, 0) : at - 1]))
            name = " ".join([*reversed([row.strip() for row in above]), first[1]])
            mean, low, high = ((number(means[n]) or 0) * scale_of(means[n + 1]) for n in (1, 3, 5))
            out.add(out.distinct(f"{test}/{name}"), standard("time"), mean, span=(low, high))
    if (
        not re.search(r"(?m)^\s*(All tests passed|test cases:)", document.text)
        and not out.results.failed
    ):
        raise document.error("it is cut short, before Catch2's last line", len(lines))


FORMAT = Format(
    name="catch2",
    recognises=lambda doc: "<BenchmarkResults " in doc.text or _HEADER.search(doc.text),
    read=_read,
    arguments=("--reporter", "xml", "--out", "{results}"),
    own_flags=("-r", "-o"),
    short_arguments=lambda words, _: unless_given(words, _SHORT),
)
