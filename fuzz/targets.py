"""What to fuzz. Each target takes any bytes, and raises only on a fault of benchproof's.

A target that needs several files takes them from one input, with a zero byte between them.
"""

import math
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from benchproof import BenchproofError, compare, export, formats, import_results, verify
from benchproof.config import contenders
from benchproof.config.load import find_project
from benchproof.importers.catalogue import read_results
from benchproof.importers.exports import EXPORTS
from benchproof.instruments.coz_profile import busiest_lines, curves
from benchproof.instruments.perf_record import read_script, stitched
from benchproof.instruments.perf_stat import EventCount, parse_stat
from benchproof.instruments.tracy import Zones, parse_zones
from benchproof.model.analysis import Analysis
from benchproof.model.evidence import CozResult
from benchproof.model.results import Figure
from benchproof.model.wire.findings import Priority
from benchproof.model.wire.structured import KINDS, check_wrappers, wrap
from benchproof.model.wire.suite import parse_suite
from benchproof.model.wire.summaries import parse_summaries
from benchproof.report.terminal import render
from benchproof.store import seal

FIXTURES = Path(__file__).resolve().parents[1] / "tests/fixtures"
RUNS = {str(run.relative_to(FIXTURES)).encode(): run for run in sorted(FIXTURES.glob("v*/*"))}
RUN_FILES = ("run.json", "journal.jsonl", "evidence.json", "raw/1-0007-b.results.json")
CRITERION_FILES = ("benchmark.json", "estimates.json", "sample.json")


@contextmanager
def _folder(names: Iterable[str], data: bytes) -> Iterator[Path]:
    names = list(names)
    with TemporaryDirectory() as folder:
        for name, content in zip(names, _parts(data, len(names)), strict=True):
            Path(folder, name).write_bytes(content)
        yield Path(folder)


def _parts(data: bytes, count: int) -> list[bytes]:
    return (data.split(b"\0", count - 1) + [b""] * count)[:count]


def _storable(record: object, kind: object) -> None:
    """JSON has null for infinity and NaN, so a record that holds one does not read back."""
    assert msgspec.json.decode(msgspec.json.encode(record), type=kind) == record


def _show(analysis: Analysis) -> None:
    for width, verbose in ((None, True), (60, False)):
        render(analysis, width, verbose)


def results(data: bytes, names: Iterable[str] = ("file",)) -> None:
    with _folder(names, data) as folder:
        for found in read_results(folder, None):
            _storable(found.figures, list[Figure])


def comparison(data: bytes) -> None:
    with _folder(("old", "new"), data) as folder:
        analysis = compare("old", "new", allow_mismatch=True, directory=folder).analysis
        _storable(analysis, Analysis)
        _show(analysis)


def stored(data: bytes) -> None:
    with _folder(("file",), data) as folder:
        imported = import_results("file", directory=folder)
        _show(imported.analysis)
        try:
            verify(imported.folder, directory=folder)
        except BenchproofError as error:
            raise AssertionError("what was just imported does not verify") from error
        export("file", list(EXPORTS)[len(data) % len(EXPORTS)], directory=folder)


def _protocol(kind: str, parse: Callable[[bytes, str], object], data: bytes) -> None:
    parse(data, "file")
    wrapped = wrap(data, "file", KINDS[kind])
    try:
        check_wrappers(wrapped, "wrapped", data, "file", KINDS[kind], ())
    except BenchproofError as error:
        raise AssertionError("our own wrappers are refused") from error


def wrappers(data: bytes) -> None:
    raw, wrapped = _parts(data, 2)
    check_wrappers(wrapped, "wrapped", raw, "file", KINDS["suite"], (1,))


def receipt(data: bytes) -> None:
    formats.write_receipt(formats.relocate(formats.parse_receipt(data), "/", "/moved"))


def analysis(data: bytes) -> None:
    with _folder(("analysis.json",), data) as folder:
        if found := formats.read_analysis(folder):
            _storable(formats.rank(found), Priority)
            _show(found)


def run_folder(data: bytes) -> None:
    """The first part names the fixture that gives the other files. The digests are made to fit."""
    name, *contents = _parts(data, 1 + len(RUN_FILES))
    if (fixture := RUNS.get(name)) is None:
        return
    with TemporaryDirectory() as folder:
        run = Path(shutil.copytree(fixture, Path(folder, "run")))
        for file, content in zip(RUN_FILES, contents, strict=True):
            if (run / file).exists():
                (run / file).write_bytes(content)
        names = list(seal.Seal(run).unchecked)
        seal.write(run, names, {})
        verify(run, directory=folder)


def config(data: bytes) -> None:
    with _folder(("benchproof.toml",), data) as folder:
        msgspec.json.encode(find_project(folder).config)


def race(data: bytes) -> None:
    command, name, listed, *scan = map(_text, _parts(data, 6))
    values = {"l": contenders.list_values(listed), "n": contenders.scan_values(*scan)}
    names = [one.name for one in contenders.expand([command], [name], values, {})]
    assert len(set(names)) == len(names)


def coz(data: bytes) -> None:
    _storable(busiest_lines(_text(data)), list[str])
    _storable(curves(_text(data), "file", "workload"), list[CozResult])


def tracy(data: bytes) -> None:
    _storable(msgspec.convert(parse_zones(_text(data), "file"), Zones), Zones)


def perf_stat(data: bytes) -> None:
    _storable(parse_stat(_text(data)), dict[str, EventCount])


def perf_script(data: bytes) -> None:
    profile = read_script(_text(data), Path("/side"), 1)
    [whole] = stitched([profile], profile)
    assert all(0 <= time < math.inf for time in whole.values())


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _refusable(target: Callable[[bytes], None], data: bytes) -> None:
    # numpy only warns of an overflow.
    with (
        warnings.catch_warnings(action="error", category=RuntimeWarning),
        suppress(BenchproofError),
    ):
        target(data)


READERS: dict[str, Callable[[bytes], None]] = {
    "results": results,
    "criterion": partial(results, names=CRITERION_FILES),
    "compare": comparison,
    "import": stored,
    "suite": partial(_protocol, "suite", parse_suite),
    "summaries": partial(_protocol, "summary", parse_summaries),
    "wrappers": wrappers,
    "receipt": receipt,
    "analysis": analysis,
    "run-folder": run_folder,
    "config": config,
    "race": race,
    "coz": coz,
    "tracy": tracy,
    "perf-stat": perf_stat,
    "perf-script": perf_script,
}
"""These also raise when they refuse an input."""
TARGETS = {name: partial(_refusable, reader) for name, reader in READERS.items()}
