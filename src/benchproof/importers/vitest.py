"""What `vitest bench` writes with `--outputJson`, or from version 5 on with `--reporter=json`."""

import re
from pathlib import Path, PurePath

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


class _Task(Struct):
    name: str
    latency: dict[str, Number] = {}


class _Comparison(Struct):
    tasks: list[_Task]


class _Test(Struct, rename="camel"):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None
    benchmarks: list[_Comparison] = []


class _TestFile(Struct, rename="camel"):
    name: str
    assertion_results: list[_Test]
    message: str = ""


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
    for report in _of_tests(document):
        files = document.typed(report["testResults"], list[_TestFile])
        paths = [PurePath(own.name) for own in files]
        for own in files:
            # The path is absolute here too, so it keeps only the folders that tell files apart.
            alike = [path for path in paths if path.name == PurePath(own.name).name]
            shared = next(
                (up for up in alike[0].parents if all(up in p.parents for p in alike)), ""
            )
            _read_tests(own.name.removeprefix(f"{shared}/"), own, out)


def _of_tests(document: Document) -> list[dict[str, object]]:
    return document.objects("testResults") if '"benchmarks"' in document.text else []


def _read_tests(place: str, file: _TestFile, out: Collector) -> None:
    if file.message and not file.assertion_results:
        out.fail(place, f"it failed: {file.message.splitlines()[0][:200]}")
    for test in file.assertion_results:
        name = f"{place}/{' > '.join([*test.ancestor_titles, test.title])}"
        if test.status == "failed":
            error = "".join(test.failure_messages or ()).partition("\n")[0]
            out.fail(name, f"it failed: {error[:200]}")
        for task in (task for one in test.benchmarks for task in one.tasks):
            mean, margin = (task.latency.get(key) for key in ("mean", "moe"))
            add_task(out.distinct(f"{name} > {task.name}"), mean, margin, out)


def _outputs(words: tuple[str, ...], cwd: Path) -> tuple[str, ...]:
    """Version 5 refuses `--outputJson`, so it is told where to write in its own words."""
    manifests = (up / "node_modules/vitest/package.json" for up in (cwd, *cwd.parents))
    manifest = next(filter(Path.is_file, manifests), None)
    is_new = manifest and re.search(rb'"version":\s*"([5-9]|\d\d)', manifest.read_bytes())
    if not is_new or any("{results}" in word for word in words):
        return ()
    return *["--run"] * ("--run" not in words), "--reporter=json", "--outputFile={results}"


FORMAT = Format(
    name="vitest",
    recognises=lambda document: _reports(document) or _of_tests(document),
    read=_read,
    arguments=("--run", "--outputJson={results}"),
    short_arguments=_outputs,
    profile_arguments=_outputs,
)
