"""What a change edits, as far as a project's tests can time it."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from benchproof.instruments.edits import edited_functions
from benchproof.instruments.outline import last_name, outline
from benchproof.instruments.targets import Target, edits_outside_functions, targets
from benchproof.measure.command import Command, display
from benchproof.measure.job import Job
from benchproof.measure.provenance.openings import PROSE
from benchproof.runtimes import table
from benchproof.runtimes.runtime import Testing, matches

_DEPENDENCIES = ("*.lock", "*-lock.*", "*requirements*.txt", "go.mod")
_NO_DATA = (*PROSE, ".pyi", ".d.ts", ".typed")
_SIDELINES = ("doc", "docs", "examples", "example")
_MOST_SOURCES = 3000
_IN_A_PATH = re.compile(rb"""(?<=["'`/])[\w.-]+(?=["'`/])""")


class Edits(NamedTuple):
    targets: list[Target]
    removes: bool
    """A function is gone."""
    others: list[str]
    """Changed files that can have no timer, and may bear on any test."""
    unseen: list[str]
    """Changed sources that these tests cannot time."""
    packages: list[str]
    import_matters: bool


def is_of_the_tests(file: str, command: Command) -> bool:
    known, name = table.CONVENTIONS, PurePath(file).name
    in_a_test_folder = not {"test", "tests"}.isdisjoint(file.split("/")[:-1])
    return (
        known.is_of_a_suite(file, display(command))
        or (matches(name, known.tests) and (in_a_test_folder or "/" not in file))
        or ("requirements" in file and "test" in name)
    )


def edits_for(job: Job, testing: Testing, only: Collection[str] | None) -> Edits:
    if not (origins := job.origins):
        return Edits([], False, [], [], [], False)
    known, roots = job.conventions, list(origins.roots.values())

    def is_the_librarys(file: str) -> bool:
        top = file.partition("/")[0]
        return not (
            is_of_the_tests(file, job.programs["candidate"].shown)
            or top in _SIDELINES
            or top.startswith(".")
        )

    changed = list(filter(is_the_librarys, job.changed))
    own = [
        file for file in changed if file.endswith(testing.endings) and not file.endswith(_NO_DATA)
    ]
    sources = [f for f in origins.files if f.endswith(testing.endings) and is_the_librarys(f)]
    found = targets(roots, own, sources[:_MOST_SOURCES], table.SYNTAXES)
    if only is not None:
        places = {label.partition(" ")[0] for label in only}
        return Edits([t for t in found if f"{t.file}:{t.line}" in places], False, [], [], [], False)
    compiled = [f for f in changed if f.endswith(known.compiled) and f not in own]
    code = (*known.compiled, *known.interpreted, *_NO_DATA)
    data = _within_reach([f for f in changed if not f.endswith(code)], sources, roots[1])
    others = [
        file
        for file in changed
        if file in data
        or (file in compiled and origins.builds)
        or ("/" not in file and matches(file, _DEPENDENCIES))
    ]
    unseen = [] if origins.builds else [f"{file} (give --setup to build it)" for file in compiled]
    packages = {package for file in own if (package := testing.package_of(roots[0], file))}
    outside = any(edits_outside_functions(roots, file, table.SYNTAXES) for file in own)
    gone = (t for t in found if not t.on_both_sides)
    removes = any(
        t.function not in {f.name for f in outline(roots[1] / t.file, table.SYNTAXES)} for t in gone
    )
    return Edits(found, removes, others, unseen, sorted(packages), bool(packages) and outside)


def _within_reach(data: list[str], sources: list[str], root: Path) -> set[str]:
    """What lies in or below a folder of sources, or whose name or top folder one holds."""
    folders = {PurePath(file).parent for file in sources} - {PurePath()}
    inside = {file for file in data if not folders.isdisjoint(PurePath(file).parents)}
    if not (rest := set(data) - inside):
        return inside
    paths = filter(Path.is_file, (root / file for file in sources[:_MOST_SOURCES]))
    named = {word for path in paths for word in _IN_A_PATH.findall(path.read_bytes())}
    ends = ((file, PurePath(file).name, PurePath(file).parts[0]) for file in rest)
    return inside | {file for file, *own in ends if not named.isdisjoint(map(os.fsencode, own))}


def edited_tests(job: Job, files: Sequence[str]) -> set[str]:
    """The last names of the functions that differ in these files."""
    old, new = (program.root for program in job.programs.values())
    return {last_name(name) for _, name in edited_functions(old, new, files, table.SYNTAXES)}
