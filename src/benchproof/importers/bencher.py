"""The Bencher Metric Format: for each benchmark and measure, a value and perhaps its bounds."""

from msgspec import Struct

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.importers.quantities import Number, Quantity, quantity, standard
from benchproof.model.metric import METRICS

_BUILT_IN = {
    "latency": standard("time"),
    "build-time": quantity("s").named("build-time", gates=True),
    "file-size": quantity("bytes").named("file-size", gates=True),
}


class _Metric(Struct):
    value: Number
    lower_value: Number = None
    upper_value: Number = None


def _files(document: Document) -> list[object]:
    def first(value: object) -> object:
        return next(iter(value.values()), None) if isinstance(value, dict) else None

    return [v for v in document.json if isinstance(m := first(first(v)), dict) and "value" in m]


def _read(document: Document, out: Collector) -> None:
    for file in _files(document):
        for name, measures in document.typed(file, dict[str, dict[str, _Metric]]).items():
            for measure, one in measures.items():
                out.add(
                    name,
                    _quantity(measure, "latency" in measures),
                    one.value,
                    span=(one.lower_value, one.upper_value),
                )


def _quantity(measure: str, timed: bool) -> Quantity:
    """The format has no units, so our exports write `metric (unit)` where one is not implied."""
    if measure in METRICS:
        return standard(measure)
    metric, _, unit = measure.rpartition(" (")
    if metric and unit.endswith(")"):
        return quantity(unit[:-1]).named(metric, gates=not timed)
    return _BUILT_IN.get(measure.lower()) or quantity("").named(measure)


FORMAT = Format(name="bencher", recognises=_files, read=_read)
