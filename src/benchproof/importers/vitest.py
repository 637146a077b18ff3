"""What `vitest bench --outputJson` writes. Its times are in milliseconds."""

from pathlib import PurePath

from msgspec import Struct

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document, first_record
from benchproof.importers.format import Format
from benchproof.importers.quantities import Number
from benchproof.importers.tinybench import add_task


class _Benchmark(Struct):
    name: str
    mean: Number = None
    moe: Number = None


class _Group(Struct, rename="camel"):
    full_name: str
    benchmarks: list[_Benchmark]


class _File(Struct):
    filepath: str
    groups: list[_Group]


def _reports(document: Document) -> list[object]:
    lists = (one["files"] for one in document.objects("files"))
    return [files for files in lists if "groups" in first_record(files)]


def _read(document: Document, out: Collector) -> None:
    for file in (f for files in _reports(document) for f in document.typed(files, list[_File])):
        for group in file.groups:
            # The path is absolute, and so differs between checkouts. A group's name has it too.
            path, *groups = group.full_name.split(" > ")
            for one in group.benchmarks:
                place = path or PurePath(file.filepath).name
                name = out.distinct(f"{place}/{' > '.join([*groups, one.name])}")
                add_task(name, one.mean, one.moe, out)


FORMAT = Format(
    name="vitest",
    recognises=_reports,
    read=_read,
    arguments=("--run", "--outputJson={results}"),
)
