"""The files that `pytest --codspeed` leaves in `.codspeed`, in its walltime mode."""

from msgspec import Struct

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.importers.quantities import Number, standard


class _Stats(Struct):
    median_ns: Number
    q1_ns: Number = None
    q3_ns: Number = None
    rounds: int = 0


class _Benchmark(Struct):
    uri: str
    stats: _Stats


def _files(document: Document) -> list[dict[str, object]]:
    return document.objects("creator", "instrument", "benchmarks")


def _read(document: Document, out: Collector) -> None:
    for file in _files(document):
        for one in document.typed(file["benchmarks"], list[_Benchmark]):
            span = (one.stats.q1_ns, one.stats.q3_ns) if one.stats.rounds > 1 else None
            out.add(one.uri, standard("time"), one.stats.median_ns, span=span)


FORMAT = Format(
    name="pytest-codspeed",
    recognises=_files,
    read=_read,
    variables={"CODSPEED_PROFILE_FOLDER": "{results}"},
)
