"""JMH's JSON, its CSV, and the table that it prints."""

import csv
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from statistics import fmean

from msgspec import Struct

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document, first_record
from benchproof.importers.format import Format, any_of
from benchproof.importers.quantities import Number, Quantity, number, quantity
from benchproof.model.metric import Metric

_FAILURE = re.compile(r"<(?:failure>\s+|(?=forked VM failed))(.*)")
_HEADER = re.compile(r'(?mi)^"?Benchmark"?([,;])"?Mode"?\1"?Threads"?\1"?Samples"?\1"?Score')
_PRINTED = re.compile(r"(?m)^(.*?)Benchmark((?: +\(\S+\))*) +Mode +Cnt +Score +Error +Units *$")
_ROW = re.compile(
    r" (thrpt|avgt|sample|ss) +(?:\d+ +)?(\d+[.,]\d+|NaN|\S 0|\S 10\S+)"
    r"(?: +\S{1,3} +(\d+[.,]\d+))? +(\S+) *$"
)
_PERCENTILE = re.compile(r"p\d\.\d+$")
_SHORT = {"-f": "1", "-wi": "3", "-w": "200ms", "-i": "3", "-r": "200ms"}
_PROFILED = {"-f": "1", "-wi": "1", "-w": "300ms", "-i": "1", "-r": "1s"}
_MODES = {"Sampling": "sample", "Single": "ss"}


class _Metric(Struct, rename="camel"):
    score: Number
    score_unit: str
    score_confidence: tuple[Number, Number] | None = None
    raw_data: list[list[Number]] = []
    """For each fork, its iterations."""
    raw_data_histogram: list[list[list[tuple[float, float]]]] = []
    """In the `sample` mode: for each fork and iteration, values and their counts."""


class _Benchmark(Struct, rename="camel"):
    benchmark: str
    mode: str
    primary_metric: _Metric
    threads: int = 1
    params: dict[str, object] = {}
    secondary_metrics: dict[str, _Metric] = {}


def _lists(document: Document) -> list[object]:
    return [value for value in document.json if "primaryMetric" in first_record(value)]


def _read(document: Document, out: Collector) -> None:
    found = (one for listed in _lists(document) for one in document.typed(listed, list[_Benchmark]))
    for one in chain(found, _table(document), _printed(document)):
        name = name_of(one.benchmark, one.params, one.mode, one.threads)
        _add(name, quantity(one.primary_metric.score_unit), one.primary_metric, out)
        for label, metric in one.secondary_metrics.items():
            what, label = quantity(metric.score_unit), label.lstrip("\N{MIDDLE DOT}")
            if label.startswith("gc.") and what.metric == "throughput":
                # It rises with faster code as well as with more garbage.
                what = what._replace(traits=Metric("bytes per second", gates=False))
            _add(name, what if label == "gc.alloc.rate.norm" else what.named(label), metric, out)
    # A printed table leaves out what has failed, and the lines above it have the whole names.
    for name, problem in _failures(document.text).items():
        out.fail(name, problem)


def _table(document: Document) -> list[_Benchmark]:
    """Read `-rf csv` and `-rf scsv`."""
    if not (header := _HEADER.search(document.text)):
        return []
    before, found = document.text.count("\n", 0, header.start()), list[_Benchmark]()
    reader = csv.reader(document.text[header.start() :].split("\n"), delimiter=header[1])
    try:
        titles = [title.strip() for title in next(reader)]
        for cells in ([cell.strip() for cell in row] for row in reader):
            if len(cells) < 2 or cells[1].lower() not in ("thrpt", "avgt", "sample", "ss"):
                if len(cells) >= len(titles) and any(cells) and cells != titles:
                    raise ValueError(f"{cells[1][:40]!r} is no mode of JMH's")
                continue  # a blank line, or one of a log
            if len(cells) != len(titles):
                raise ValueError(f"it has {len(cells)} cells, and the header {len(titles)}")
            name, mode, threads, _, *figures, unit = cells[:7]
            # They are written in the user's locale, and never grouped.
            score, error = (float(figure.replace(",", ".")) for figure in figures)
            metric = _Metric(score, unit, (score - error, score + error))
            params = {
                title.partition(":")[2].strip(): cell
                for title, cell in zip(titles, cells, strict=True)
                if cell and title.lower().startswith("param:")
            }
            _add_row(_Benchmark(name, mode.lower(), metric, int(threads), {**params}), found)
    except (csv.Error, ValueError) as problem:
        raise document.error(str(problem), before + reader.line_num) from None
    return found


def _add_row(row: _Benchmark, found: list[_Benchmark]) -> None:
    """A secondary metric is a row named `benchmark:metric`."""
    if not (secondary := row.benchmark.partition(":")[2]):
        found.append(row)
    elif found and not _PERCENTILE.search(secondary):
        found[-1].secondary_metrics[secondary] = row.primary_metric


def _printed_headers(document: Document) -> Iterator[re.Match[str]]:
    if " Error " in document.text:  # which is far quicker to look for
        yield from _PRINTED.finditer(document.text)


def _printed(document: Document) -> Iterator[_Benchmark]:
    """A parameter may hold a space, but two stand between the columns."""
    for header in _printed_headers(document):
        titles, found = re.findall(r"\((\S+)\)", header[2]), list[_Benchmark]()
        first = document.text.count("\n", 0, header.end()) + 2
        for at, line in enumerate(document.text[header.end() + 1 :].split("\n"), first):
            if _PRINTED.match(line):
                break
            if not re.search(" (thrpt|avgt|sample|ss) ", line):
                continue
            row = _ROW.search(line)
            left = line[len(header[1]) : row.start()].strip() if row else ""
            name, *cells = re.split(r" +" if len(left.split()) <= len(titles) + 1 else "  +", left)
            if not row or len(cells) != len(titles):
                raise document.error("this is no whole row of JMH's table", at)
            # What is too small for three decimals is printed as about 0, or a power of ten.
            score = 0 if " " in row[2] else float(row[2].replace(",", "."))
            error = float((row[3] or "nan").replace(",", "."))
            metric = _Metric(score, row[4], (score - error, score + error))
            params: dict[str, object] = {
                k: v for k, v in zip(titles, cells, strict=True) if v != "N/A"
            }
            _add_row(_Benchmark(name, row[1], metric, 1, params), found)
        yield from found


def _recognises(document: Document) -> object:
    is_data = _lists(document) or _HEADER.search(document.text[:1_000_000])
    return is_data or any(_printed_headers(document))


def name_of(benchmark: str, params: Mapping[str, object], mode: str, threads: int) -> str:
    words = [benchmark, *(f"{key}={value}" for key, value in sorted(params.items()))]
    # The metric tells `thrpt` from `avgt`, but the other two modes are times as well.
    words += [f"mode={mode}"] if mode in ("sample", "ss") else []
    words += [f"threads={threads}"] if threads != 1 else []
    return " ".join(words)


def _failures(printed: str) -> dict[str, str]:
    """JMH leaves a benchmark that throws out of its file, and exits with 0."""
    found = {}
    for part in printed.split("# JMH version")[1:]:
        facts = dict(re.findall(r"(?m)^# ([\w ]+): (.*)", part))
        if (failure := _FAILURE.search(part)) and "Benchmark" in facts:
            params = dict(re.findall(r"(\w+) = (.*?)(?=, \w+ = |\)$)", facts.get("Parameters", "")))
            mode = _MODES.get(facts.get("Benchmark mode", "").partition(" ")[0], "")
            threads = int(number(facts.get("Threads", "").partition(" ")[0]) or 1)
            found[name_of(facts["Benchmark"], params, mode, threads)] = (
                f"it failed: {failure[1][:200]}"
            )
    return found


def _add(name: str, what: Quantity, metric: _Metric, out: Collector) -> None:
    forks = [[n for n in map(number, fork) if n is not None] for fork in metric.raw_data]
    means = [fmean(fork) for fork in forks if fork]
    for fork in metric.raw_data_histogram:
        bins = [pair for iteration in fork for pair in iteration]
        if count := sum(count for _, count in bins):
            means.append(sum(value * count for value, count in bins) / count)
    if len(means) > 1:
        for mean in means:
            out.add(name, what, mean)
    else:
        out.add(
            name,
            what,
            metric.score,
            samples=forks[0] if forks else (),
            span=metric.score_confidence,
        )


def _methods(names: list[str]) -> list[str]:
    return [name.partition(" ")[0] for name in names]


def _narrowed(words: tuple[str, ...], wanted: list[str], _dropped: list[str]) -> tuple[str, ...]:
    """Exclude all other benchmarks, since a further pattern would only add to the user's."""
    return (*words, "-e", f"^(?!{any_of(_methods(wanted))})")


def flags_unless_given(words: tuple[str, ...], flags: dict[str, str]) -> tuple[str, ...]:
    """Return the flags that the command lacks. JMH's have one dash and several letters."""
    given = {word.partition("=")[0] for word in words}
    return tuple(word for flag in flags.items() if flag[0] not in given for word in flag)


FORMAT = Format(
    name="jmh",
    recognises=_recognises,
    read=_read,
    repeat="use more forks",
    arguments=("-rf", "json", "-rff", "{results}"),
    pattern=lambda names: any_of(_methods(names)),
    narrowed=_narrowed,
    failures=_failures,
    short_arguments=lambda words, _: flags_unless_given(words, _SHORT),
    profile_arguments=lambda words, _: flags_unless_given(words, _PROFILED),
)
