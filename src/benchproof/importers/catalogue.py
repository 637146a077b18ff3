"""The formats, and reading a file or a folder in whichever one it has."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from benchproof.errors import UnreadableResults, UsageError
from benchproof.importers import (
    asv,
    bencher,
    benchmarkdotnet,
    catch2,
    codspeed,
    criterion,
    divan,
    go,
    google,
    hyperfine,
    iai,
    jmh,
    k6,
    mitata,
    nanobench,
    plain,
    protocol,
    pyperf,
    pytest_benchmark,
    tinybench,
    vitest,
    wrk,
)
from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.model.results import Results

MOST_FILES = 100_000
MOST_FOLDER_LEVELS = 100
MOST_FOLDER_FIGURES = 10_000_000
# From the particular to the general, since the first that recognises a file reads it.
FORMATS = {
    one.name: one
    for one in (
        mitata.FORMAT,
        vitest.FORMAT,
        tinybench.FORMAT,
        google.FORMAT,
        pytest_benchmark.FORMAT,
        codspeed.FORMAT,
        pyperf.FORMAT,
        hyperfine.FORMAT,
        jmh.FORMAT,
        benchmarkdotnet.FORMAT,
        asv.FORMAT,
        nanobench.FORMAT,
        catch2.FORMAT,
        divan.FORMAT,
        iai.FORMAT,
        k6.FORMAT,
        wrk.FORMAT,
        protocol.FORMAT,
        go.FORMAT,
        criterion.FORMAT,
        bencher.FORMAT,
        plain.JSON,
        plain.CSV,
    )
}
_ALIASES = {"gungraun": "iai-callgrind"}
_NOT_RESULTS = (".html", ".svg", ".png", ".md", ".css", ".js", ".zip", ".cbor", ".r")


def format_named(name: str) -> Format:
    spelled = name.strip().lower().replace("_", "-")
    if found := FORMATS.get(_ALIASES.get(spelled, spelled)):
        return found
    raise UsageError(f"there is no format {name!r}; choose from {', '.join(FORMATS)}")


def read_results(path: Path, forced: Format | None) -> list[Results]:
    """Read each file's results. In a folder, what is no result file at all is passed over."""
    if not path.is_dir():
        document = Document(path)
        if chosen := forced or _recognised(document, FORMATS.values()):
            return [_read(document, chosen)]
        document.check_json()
        raise document.error(
            "it is empty"
            if not document.text.strip()
            else f"it is in none of the known formats: {', '.join(FORMATS)}"
        )
    found, passed_over, figures = [], [], 0
    for file in list(_files(path)):  # so that too many are refused before any is read
        document = Document(file)
        if chosen := _recognised(document, [forced] if forced else FORMATS.values()):
            found.append(_read(document, chosen))
            if (figures := figures + len(found[-1].figures)) > MOST_FOLDER_FIGURES:
                raise UnreadableResults(
                    f"{path}: more than the limit of {MOST_FOLDER_FIGURES:,} figures"
                )
        else:
            document.check_json()
            passed_over.append(str(file))
    if not found:
        raise UnreadableResults(f"{path}: it holds no result file, and is no run folder")
    if passed_over:
        found[0].warnings.append(f"passed over, as no results: {', '.join(passed_over[:8])}")
    return found


def read_as_one_of(path: Path, names: Iterable[str]) -> Results | None:
    document = Document(path)
    chosen = _recognised(document, (FORMATS[name] for name in names))
    return _read(document, chosen) if chosen else None


def _recognised(document: Document, among: Iterable[Format]) -> Format | None:
    return next((one for one in among if one.recognises(document)), None)


def _read(document: Document, chosen: Format) -> Results:
    out = Collector(document.path, chosen.ignores_statuses)
    try:
        chosen.read(document, out)
    except UnreadableResults as error:
        raise UnreadableResults(
            f"{error} (read as {chosen.name}; --format names another)"
        ) from None
    results = out.finish()
    if not (results.figures or results.failed):
        document.check_json()
        raise document.error(f"it holds no result in the format {chosen.name}")
    results.format = chosen.name
    try:
        msgspec.json.encode(results)
    except UnicodeEncodeError:
        raise document.error("a name in it is not valid Unicode") from None
    return results


def _files(folder: Path) -> Iterator[Path]:
    count = inner = 0
    for root, folders, names in os.walk(folder):
        # Beside criterion's `new` lie its earlier baselines, and its own comparison with them.
        if Path(root, "new", criterion.MARKER).is_file():
            earlier = (name for name in folders if Path(root, name, criterion.MARKER).is_file())
            folders[:] = {*folders} - ({*earlier, "change", "report"} - {"new"})
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        count, inner = count + len(names), inner + len(folders)
        if max(count, inner) > MOST_FILES:
            raise UnreadableResults(
                f"{folder}: more than the limit of {MOST_FILES:,} files or folders"
            )
        if len(Path(root).parts) - len(folder.parts) > MOST_FOLDER_LEVELS:
            raise UnreadableResults(f"{folder}: more than {MOST_FOLDER_LEVELS} folders deep")
        if criterion.MARKER in names and criterion.COMPANIONS[0] in names:
            names = [criterion.MARKER]
        for name in sorted(names):
            path = Path(root, name)
            skipped = (
                name.startswith(".")
                or name in asv.COMPANIONS
                or name.lower().endswith(_NOT_RESULTS)
            )
            if not skipped and path.is_file():
                yield path
