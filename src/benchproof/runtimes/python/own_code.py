"""Putting `agent/own_code.py` on a side's path, with what it must know of the project."""

import os
import py_compile
import re
import shutil
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from benchproof.agent import own_code
from benchproof.measure.checkout.redirect import Arrangement
from benchproof.runtimes.runtime import Sides, Workplace

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_PACKAGE_FOLDERS = ("", "src", "lib", "python")
_NAME = re.compile(
    rb"""(?ms)(?:^\[(?:project|tool\.poetry|metadata)\].*?^|\bsetup\(.*?\b)name\s*=\s*["']?([\w.-]+)"""
)


def arrange(place: Workplace) -> Arrangement:
    sides = place.sides
    others = [*sides.spellings, *(str(root) for root in sides.roots if root != place.root)]
    variables = _prepare(sides) | {
        "BENCHPROOF_OTHER_ROOTS": "\n".join(others),
        "BENCHPROOF_UNBUILT": "" if place.builds or place.home else "1",
    }
    return Arrangement(variables, first={"PYTHONPATH": variables["BENCHPROOF_SITE"]})


@lru_cache(maxsize=1)
def _prepare(sides: Sides) -> dict[str, str]:
    (folder := sides.scratch / "site").mkdir(exist_ok=True)
    for source in ("own_code", "recorder", "statements"):
        name = "sitecustomize" if source == "own_code" else f"_benchproof_{source}"
        hook = shutil.copyfile(Path(own_code.__file__).with_stem(source), folder / f"{name}.py")
        py_compile.compile(str(hook), doraise=True)
    sources, roots = [name for name in sides.files if name.endswith(".py")], sides.roots
    for name, listed in (("sources", sources), ("compiled", sides.compiled)):
        (folder / name).write_bytes(os.fsencode("\0".join(listed)))
    projects = [name for name in sides.files if name.rpartition("/")[2] in _PROJECT_FILES]
    described = filter(Path.is_file, (root / name for root in roots for name in projects))
    found = filter(None, (_NAME.search(file.read_bytes()) for file in described))
    names = {re.sub(r"[-_.]+", "_", one[1].decode()).lower() for one in found}
    places = [folder.as_uri() for folder in (sides.project, *roots)]
    return {
        "BENCHPROOF_SITE": str(folder),
        "BENCHPROOF_DISTRIBUTIONS": "\n".join([*sorted(names), *places]),
        "BENCHPROOF_PACKAGES": "\n".join(_packages(roots)),
    }


def _packages(roots: Iterable[Path]) -> list[str]:
    """The project's top-level packages, for an installed copy that has no metadata."""
    return sorted(
        {
            str(marker.parent.relative_to(root))
            for root in roots
            if any((root / name).exists() for name in _PROJECT_FILES)
            for folder in _PACKAGE_FOLDERS
            for marker in (root / folder).glob("*/__init__.py")
        }
    )
