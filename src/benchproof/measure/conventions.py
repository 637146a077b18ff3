"""What the languages call their files, folders and programs. Each runtime adds its own."""

import os
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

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
    """One that knows its inputs, so that its folder can outlive an edit."""

    marker: str
    """The name of a file at the top of that folder."""
    definitions: tuple[str, ...] | None = None
    """The endings of the files whose change it cannot follow. None if it follows every change."""
    results: Callable[[Path], Iterable[Path]] = lambda _folder: ()
    """Those that it would leave behind once it no longer builds them."""


class Conventions(NamedTuple):
    compiled: tuple[str, ...] = ()
    """The endings of sources that must be built."""
    interpreted: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    """The endings of built code that is not executable by itself."""
    intermediates: tuple[str, ...] = ()
    """The endings of other files that only a build makes."""
    bytecode: tuple[tuple[str, str], ...] = ()
    """The name of a folder whose files stand in for the sources beside it, and those's ending."""
    caches: tuple[str, ...] = ()
    """How the names begin of what tools write beside any suite, and no benchmark reads."""
    package_folders: tuple[str, ...] = ()
    """The names of folders that hold installed packages."""
    environment_markers: tuple[str, ...] = ()
    """The names of what lies at the top of an environment."""
    build_markers: tuple[str, ...] = ()
    build_tools: tuple[BuildTool, ...] = ()
    search_paths: tuple[str, ...] = ()
    """The variables that say where code is looked for."""
    usual_places: tuple[str, ...] = ()
    """Where else it is looked for, or installed."""
    interpreters: tuple[str, ...] = ()
    """Regular expressions for their programs' names."""
    tests: tuple[str, ...] = ()
    """Patterns for the names of the files that hold tests or benchmarks, and nothing else."""
    hash_seeds: tuple[str, ...] = ()
    """The variables that get a seed which is drawn for each round, unless the user sets them."""
    own_code_advice: tuple[str, ...] = ()
    """What to do if a side still reads the working tree."""

    def is_code(self, file: Path) -> bool:
        named = file.name.endswith((*self.libraries, *self.interpreted)) or ".so." in file.name
        return file.is_file() and (named or os.access(file, os.X_OK))

    def is_of_a_suite(self, file: str) -> bool:
        """It holds tests or benchmarks, or what only those use."""
        *folders, name = file.split("/")
        # A library may well have a part of such a name, as in `src/tool/bench/`.
        outside = folders[:2] if folders[:1] in (["src"], ["lib"]) else folders
        named = any(fnmatchcase(name, pattern) for pattern in (*self.tests, *_BENCHMARK_FILES))
        return named or "testdata" in folders or any(map(_SUITE_FOLDER.fullmatch, outside))

    def is_interpreter(self, name: str) -> bool:
        return any(re.fullmatch(rf"(?:{pattern})[\d.]*", name) for pattern in self.interpreters)

    def is_environment(self, folder: Path) -> bool:
        return any((folder / marker).exists() for marker in self.environment_markers)

    def environment_around(self, path: Path, project: Path) -> Path | None:
        """Within the project."""
        folders = (folder for folder in (path, *path.parents) if project in folder.parents)
        return next(filter(self.is_environment, folders), None)

    def made_folder(self, file: str) -> str | None:
        """The folder that this path shows to hold installed packages or a build."""
        parts, markers = file.split("/"), (*self.environment_markers, *self.build_markers)
        for at, part in enumerate(parts):
            if part in self.package_folders or (at and part in markers):
                return "/".join(parts[: at + (part in self.package_folders)])
        return None
