"""Our own protocol: suites and summary records."""

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.model.metric import METRICS
from benchproof.model.results import Figure
from benchproof.model.wire.suite import parse_suite
from benchproof.model.wire.summaries import parse_summaries


def _read(document: Document, out: Collector) -> None:
    content, name = document.text.encode(errors="replace"), str(document.path)
    if document.objects("kind", "summary"):
        readings = parse_summaries(content, name)
    else:
        readings = [
            r for row in parse_suite(content, name, keep_samples=True) for r in row.readings()
        ]
    out.results.figures += [
        Figure(
            r.benchmark,
            r.metric,
            METRICS[r.metric],
            r.value,
            tuple(r.samples),
            r.span,
            r.method,
            r.key,
            r.group,
        )
        for r in readings
    ]


FORMAT = Format(
    name="protocol",
    recognises=lambda doc: doc.objects("event", "protocol") or doc.objects("kind", "summary"),
    read=_read,
)
