"""Finding other copies of the changed files, which a side could run in place of its own."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from benchproof.measure.origins import Origins

_LEAST_BYTES = 16  # less is the same by chance


def among(files: Iterable[Path], origins: Origins) -> dict[Path, str]:
    """Map each file that has a changed file's name and old or new content to that file's path."""
    changed: dict[str, list[str]] = {}
    for name in origins.changed:
        changed.setdefault(name.rpartition("/")[2], []).append(name)
    found = {}
    for file in files:
        for name in changed.get(file.name, ()):
            own = [root / name for root in origins.roots.values()]
            # The working tree's is opened by editors too, and has a guard of its own.
            if file.resolve() not in (*own, origins.project / name) and _holds_any(file, own):
                found[file] = name
    return found


def problem(copy: Path, name: str) -> str:
    return (
        f"reads {copy}, which is a copy of {name}, and not its own, so the sides would run the "
        "same code. Use a relative path, or have --setup install the project on each side"
    )


def _holds_any(file: Path, versions: list[Path]) -> bool:
    for version in versions:
        with suppress(OSError):
            as_long = version.stat().st_size == file.stat().st_size >= _LEAST_BYTES
            if as_long and version.read_bytes() == file.read_bytes():
                return True
    return False
