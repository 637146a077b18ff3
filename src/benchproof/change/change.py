"""A whole diff, sorted by what a project's tests can make of each file."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from benchproof.change.units import Unit, units_of
from benchproof.config.load import FILE_NAME
from benchproof.instruments.outline import Syntaxes
from benchproof.measure.conventions import Conventions
from benchproof.measure.provenance.openings import PROSE

_LOCKS = ("*.lock", "*-lock.*", "go.sum")
_SIDELINES = ("doc", "docs", "examples", "example")


class SortedDiff(NamedTuple):
    units: list[Unit]
    test_files: list[str]
    """The edited files of tests. They are no units, since both sides run one version of them."""


def change_of(
    changed: Sequence[str],
    roots: Sequence[Path],
    belongs_to_the_tests: Callable[[str], bool],
    known: Conventions,
    syntaxes: Syntaxes,
) -> SortedDiff:
    tests = [file for file in changed if belongs_to_the_tests(file)]
    units = []
    for file in (file for file in changed if file not in tests and not is_only_read(file)):
        if any(map(PurePath(file).match, (*known.manifests, *_LOCKS))):
            units.append(Unit("dependency", file))
        else:
            units += units_of(file, roots, syntaxes)
    return SortedDiff(units, tests)


def is_of_the_tests(file: str, command: str, known: Conventions, home: str = ".") -> bool:
    """`home` is the command's folder, from the root."""
    file = file.removeprefix(f"{home}/")
    in_a_test_folder = not {"test", "tests"}.isdisjoint(file.split("/")[:-1])
    is_a_test = any(map(PurePath(file).match, known.tests))
    return known.is_of_a_suite(file, command) or (
        is_a_test and (in_a_test_folder or "/" not in file)
    )


def is_on_the_sidelines(file: str) -> bool:
    """Whether it lies among the documents, the examples or the settings of other tools."""
    return file.partition("/")[0] in _SIDELINES or file.startswith(".")


def is_only_read(file: str) -> bool:
    """Prose inside a package may well be its data. Our own settings hold for both sides alike."""
    is_a_document = file.endswith(PROSE) and ("/" not in file or is_on_the_sidelines(file))
    return is_a_document or file.startswith(".github/") or PurePath(file).name == FILE_NAME
