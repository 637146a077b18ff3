"""What the languages call their files, folders and programs. Each runtime adds its own."""

import os
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

_NEVER_A_LIBRARYS = ("tests", "__tests__", "benches", "jmh", "testdata")
_SUITE_FOLDER = re.compile(r"(?i)_*(tests?|bench|benches|benchmarks?|asv_bench|jmh)_*")
_BENCHMARK_FILES = (
    "bench.*",
    "bench_*",
    "benchmark.*",
    "benchmarks.*",
    "*[_.-]bench.*",
    "*[_.-]benchmark.*",
)


class BuildTool(NamedTuple):
    """A tool that knows its inputs, so that its build folder can outlive an edit."""

    marker: str
    """The name of a file at the top of the tool's build folder."""
    definitions: tuple[str, ...] | None = None
    """The endings of the files whose change it cannot follow. None if it follows every change."""
    results: Callable[[Path], Iterable[Path]] = lambda _folder: ()
    """This lists the results that the tool would leave behind once it no longer builds them."""


class Conventions(NamedTuple):
    compiled: tuple[str, ...] = ()
    """The endings of sources that must be built."""
    interpreted: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    """The endings of built code that is not executable by itself."""
    intermediates: tuple[str, ...] = ()
    """The endings of other files that only a build makes."""
    bytecode: tuple[tuple[str, str], ...] = ()
    """Each pair is a folder whose files stand in for the sources beside it, and their ending."""
    caches: tuple[str, ...] = ()
    """The name prefixes of what tools write beside any suite, and no benchmark reads."""
    package_folders: tuple[str, ...] = ()
    """The names of folders that hold installed packages."""
    environment_markers: tuple[str, ...] = ()
    """The names of what lies at the top of an environment."""
    build_markers: tuple[str, ...] = ()
    build_tools: tuple[BuildTool, ...] = ()
    search_paths: tuple[str, ...] = ()
    """The variables that say where code is looked for."""
    usual_places: tuple[str, ...] = ()
    """The places where code is installed or looked for, besides the search paths."""
    interpreters: tuple[str, ...] = ()
    """Regular expressions for the names of interpreters."""
    tests: tuple[str, ...] = ()
    """Patterns for the names of the files in which a test runner looks for tests."""
    only_tests: tuple[str, ...] = ()
    """Patterns for the test files that can be no part of a library."""
    records: tuple[str, ...] = ()
    """Patterns for the paths that only tools read: their settings, and their notes on a package."""
    manifests: tuple[str, ...] = ()
    """Patterns for the names of the files that define builds and dependencies."""
    hash_seeds: tuple[str, ...] = ()
    """The variables that get a seed which is drawn for each round, unless the user sets them."""
    own_code_advice: tuple[str, ...] = ()
    """What to do if a side still reads the working tree."""

    def is_code(self, file: Path) -> bool:
        named = file.name.endswith((*self.libraries, *self.interpreted)) or ".so." in file.name
        return file.is_file() and (named or os.access(file, os.X_OK))

    def is_of_a_suite(self, file: str, named: str) -> bool:
        """Whether the file holds tests or benchmarks, or what only those use. A library may have a
        `test` folder or a `benchmark.py` too, so those count only if they occur in `named`, the
        text of the commands and of the benchmarks' names."""
        *folders, name = file.split("/")
        for depth, folder in enumerate(folders):
            if folder in _NEVER_A_LIBRARYS or folders[depth : depth + 2] == ["src", "test"]:
                return True
            as_a_folder = rf"/{folder}(?![\w.-])|(?<![\w.-]){folder}/"
            if _SUITE_FOLDER.fullmatch(folder) and (depth == 0 or re.search(as_a_folder, named)):
                return True
        if any(fnmatchcase(name, pattern) for pattern in self.only_tests):
            return True
        word = name.partition(".")[0] if name.endswith(self.compiled) else name
        usual = any(fnmatchcase(name, pattern) for pattern in (*self.tests, *_BENCHMARK_FILES))
        return usual and bool(re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", named))

    def is_interpreter(self, name: str) -> bool:
        return any(re.fullmatch(rf"(?:{pattern})[\d.]*", name) for pattern in self.interpreters)

    def is_environment(self, folder: Path) -> bool:
        return any((folder / marker).exists() for marker in self.environment_markers)

    def environment_around(self, path: Path, project: Path) -> Path | None:
        """Return the environment within the project that contains the path, if any."""
        folders = (folder for folder in (path, *path.parents) if project in folder.parents)
        return next(filter(self.is_environment, folders), None)

    def made_folder(self, file: str) -> str | None:
        """Return the folder that this path shows to hold installed packages or a build, if any."""
        parts, markers = file.split("/"), (*self.environment_markers, *self.build_markers)
        for at, part in enumerate(parts):
            if part in self.package_folders or (at and part in markers):
                return "/".join(parts[: at + (part in self.package_folders)])
        return None
