"""The build folders that can outlive an edit: those of tools that know all their inputs.

A plain Makefile often misses a header or a flag, so what it made is never kept.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

_CARGO, _CMAKE = ".rustc_info.json", "CMakeCache.txt"
# CMake remembers options, and leaves behind the programs that it no longer builds.
_DEFINITIONS = ("CMakeLists.txt", ".cmake", "CMakePresets.json")


def kept_folders(built: Iterable[Path], root: Path, edited: list[str] | None) -> list[Path]:
    """`built` are the files of the last build. `edited` is None if files came or went."""
    markers = [file for file in built if file.name in (_CARGO, _CMAKE) and file.parent != root]
    same_rules = edited is not None and not any(name.endswith(_DEFINITIONS) for name in edited)
    return [marker.parent for marker in markers if marker.name == _CARGO or same_rules]


def cargo_folders(files: Iterable[Path]) -> list[Path]:
    return [file.parent for file in files if file.name == _CARGO]


def results(folder: Path) -> Iterator[Path]:
    """Cargo's final programs. It links them again at no cost, unless they are no longer built."""
    if (folder / _CARGO).exists():
        for deps in (*folder.glob("*/deps"), *folder.glob("*/*/deps")):
            for place in (deps.parent, deps.parent / "examples"):
                found = place.iterdir() if place.is_dir() else ()
                yield from (f for f in found if f.is_file() and os.access(f, os.X_OK))
