"""Criterion.rs: its folder, cargo-criterion's JSON lines, and the text of `cargo bench`."""

import re
from pathlib import Path

from msgspec import Struct

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format, any_of, unless_given
from benchproof.importers.quantities import Number, Quantity, number, quantity

MARKER = "benchmark.json"
"""Each benchmark's folder has this, `estimates.json` and `sample.json`."""
COMPANIONS = ("estimates.json", "sample.json", "tukey.json")

_LIBTEST = re.compile(
    r"^[ \t]*test (.+?)(?<! ) +\.\.\. (?:bench:\s*(\d[\d,.]*) (\S+) \(\+/- ([\d,.]+)\)"
    r"(?: = ([\d,.]+) MB/s)?|(FAILED)|(bench:).*)",
    re.MULTILINE,
)
_BEGUN = re.compile(
    r"[ \t]*(?:Benchmarking (.+?)(?:: (?:Warming up|Collecting|Analyzing).*)?\s*$"
    r"|test (\S.*?)(?<! ) +\.\.\.(?! *(?:ok|ignored)\b))"
)
_REST = re.compile(r"bench: +\d[\d,.]* \S+/iter \(\+/- .*|^(?:FAILED)\s*$")
_ESTIMATE = re.compile(r"(.*)\btime: +\[([\d.]+) (\S+) ([\d.]+) (\S+) ([\d.]+) (\S+)\]\s*")
_SOME_TEXT = re.compile(r" \.\.\. bench:|bench: +\d[\d,.]* ns/iter|time: +\[[\d.]+ \S+ [\d.]+ ")
_THROUGHPUT = {
    "bytes": "bytes/s",
    "bytesdecimal": "bytes/s",
    "elements": "elements/s",
    "bits": "bits/s",
}


class _Interval(Struct):
    lower_bound: Number
    upper_bound: Number


class _Typical(_Interval):
    estimate: Number
    unit: str


class _Rate(Struct):
    per_iteration: float
    unit: str


class _Message(Struct):
    id: str
    typical: _Typical
    iteration_count: list[float] = []
    measured_values: list[float] = []
    throughput: list[_Rate] = []


class _Identity(Struct):
    full_id: str
    throughput: dict[str, object] | None = None


class _Estimate(Struct):
    point_estimate: Number
    confidence_interval: _Interval


class _Estimates(Struct):
    mean: _Estimate
    slope: _Estimate | None = None


class _Sample(Struct):
    iters: list[float]
    times: list[float]


def _recognises(document: Document) -> object:
    folder = document.path.name in COMPANIONS and document.path.with_name(MARKER).is_file()
    messages = _messages(document)
    return folder or messages or document.objects("full_id") or _SOME_TEXT.search(document.text)


def _read(document: Document, out: Collector) -> None:
    if document.path.name in COMPANIONS or document.objects("full_id"):
        _folder(document, out)
    elif _SOME_TEXT.search(document.text):
        _text(document, out)
    else:
        for message in _messages(document):
            _add(document.typed(message, _Message), out)


def _folder(document: Document, out: Collector) -> None:
    def load(name: str) -> tuple[Document, object]:
        path = document.path.with_name(name)
        if not path.is_file():
            raise document.error(f"criterion's {name} is not beside it")
        found = Document(path)
        return found, found.json[0] if found.json else None

    (a, identity), (b, estimates), (c, sample) = map(load, (MARKER, *COMPANIONS[:2]))
    named, known = a.typed(identity, _Identity), b.typed(estimates, _Estimates)
    taken, typical = c.typed(sample, _Sample), known.slope or known.mean
    counts = named.throughput or {}
    counts = next((both for both in counts.values() if isinstance(both, dict)), counts)
    rates = [_Rate(number(count) or 0, unit) for unit, count in counts.items()]
    ends = typical.confidence_interval
    estimate = _Typical(ends.lower_bound, ends.upper_bound, typical.point_estimate, "ns")
    _add(_Message(named.full_id, estimate, taken.iters, taken.times, rates), out)


def _messages(document: Document) -> list[object]:
    return [m for m in document.objects("reason") if m["reason"] == "benchmark-complete"]


def _add(message: _Message, out: Collector) -> None:
    typical, what = message.typical, quantity(message.typical.unit)
    pairs = zip(message.measured_values, message.iteration_count, strict=False)
    samples = [total / count for total, count in pairs if count]
    span = (typical.lower_bound, typical.upper_bound)
    out.add(message.id, what, typical.estimate, samples=samples, span=span)
    for rate in message.throughput[:1]:  # a second one would only repeat its change
        unit, time = _THROUGHPUT.get(rate.unit.lower()), number(typical.estimate)
        if unit and time and what.metric == "time":
            out.add(message.id, _rate(unit), rate.per_iteration / (time * what.scale) * 1e9)


def _rate(unit: str) -> Quantity:
    return quantity(unit).named("throughput")


def _text(document: Document, out: Collector) -> None:
    above, begun, panicked = "", dict[str, int](), " panicked at " in document.text
    for at, line in enumerate(document.text.split("\n"), 1):
        # A log message may come between a name and its figures.
        if begun and (rest := _REST.search(line)) and not _LIBTEST.match(line):
            line = f"test {[*begun][-1]} ... {rest[0]}"
        elif (start := _BEGUN.match(line)) and not _LIBTEST.match(line):
            if start[2] or f"Benchmarking {start[1]}: Warming up" in line:
                begun.setdefault(start[1] or start[2], at)
            elif panicked:
                begun.setdefault(start[1], at)  # it may also be a program's own words
        if found := _LIBTEST.match(line):
            begun.pop(found[1], None)
            name, value, unit, deviation, rate, failed, unfinished = found.groups()
            if unfinished:
                raise document.error(f"the result of {name} is cut short or garbled", at)
            if failed:
                out.fail(name, f"it failed (line {at})")
                continue
            centre, reach = (number(text.replace(",", "")) or 0 for text in (value, deviation))
            name = out.distinct(name)
            out.add(name, quantity(unit), centre, span=(centre - reach, centre + reach))
            if rate:
                out.add(name, _rate("MB/s"), rate.replace(",", ""))
        elif "time:" in line and (found := _ESTIMATE.fullmatch(line)):
            low, centre, high = (
                (number(found[at]) or 0) * quantity(found[at + 1]).scale for at in (2, 4, 6)
            )
            what = quantity(found[5])._replace(scale=1)
            # A long name stands on the line above.
            name = found[1].strip() or above
            begun.pop(name, None)
            out.add(out.distinct(name), what, centre, span=(low, high))
        elif re.search(r"\btime: +\[", line.rpartition("]")[2]):
            raise document.error("this result is cut short", at)
        above = line.strip() or above
    for name, at in begun.items():
        out.fail(name, f"it begins on line {at}, but its result never came")
    if panicked and not out.results.failed:
        out.fail("cargo bench", "it panicked, so benchmarks may be missing")


_SHORT = {
    "--warm-up-time": "0.02",
    "--measurement-time --quick": "0.05",
    "--sample-size --quick": "10",
    "--nresamples": "1001",
    "--noplot -n": "",
}
_WHOLE_SECONDS = {"--warm-up-time": "1", "--measurement-time --quick": "1"}
_BEFORE_FRACTIONS = re.compile(rb'name = "criterion"\s+version = "0\.[0-3]\.')


def _handed_on(words: tuple[str, ...], flags: dict[str, str]) -> tuple[str, ...]:
    """Add flags only if a target is named, or cargo hands them to libtest, which refuses them."""
    if not any(word.partition("=")[0] == "--bench" for word in words):
        return ()
    if words[0].rpartition("/")[2] == "cargo" and "--" not in words:
        return ("--", *unless_given(words, flags))
    return unless_given(words, flags)


def _short(words: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    manifests = [folder / word.removeprefix("--manifest-path=") for word in words]
    package = next((path.parent for path in manifests if path.name == "Cargo.toml"), folder)
    locks = (place / "Cargo.lock" for place in (package, *package.parents))
    old = _BEFORE_FRACTIONS.search(next((f.read_bytes() for f in locks if f.is_file()), b""))
    return _handed_on(words, _SHORT | (_WHOLE_SECONDS if old else {}))


FORMAT = Format(
    name="criterion",
    recognises=_recognises,
    read=_read,
    variables={"CRITERION_HOME": "{results}"},
    short_arguments=_short,
    profile_arguments=lambda words, _: _handed_on(words, {"--profile-time": "1"}),
    pattern=lambda names: any_of(re.sub(r" #\d+$", "", name) for name in names),
)
