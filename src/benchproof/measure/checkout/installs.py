"""What `bench/own_code.py` needs to know the project's own installs in any environment."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from benchproof.measure.checkout.git import Git

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_PACKAGE_FOLDERS = ("", "src", "lib", "python")
_NAME = re.compile(
    rb"""(?ms)(?:^\[(?:project|tool\.poetry|metadata)\].*?^|\bsetup\(.*?\b)name\s*=\s*["']?([\w.-]+)"""
)


def variables(project: Path, roots: list[Path], site: Path) -> dict[str, str]:
    """Also writes the list of the sources into `site`."""
    patterns = ("*.py", "*pyproject.toml", "*setup.cfg")
    listed = {root: Git(root).maybe("ls-files", "-z", "--", *patterns) for root in roots}
    files = {root: _files(root, names) for root, names in listed.items()}
    sources = sorted({name for names in files.values() for name in names})
    (site / "sources").write_bytes(os.fsencode("\0".join(sources)))
    described = (
        root / name
        for root, names in files.items()
        for name in names
        if Path(name).name in _PROJECT_FILES and (root / name).is_file()
    )
    found = filter(None, (_NAME.search(file.read_bytes()) for file in described))
    names = {re.sub(r"[-_.]+", "_", one[1].decode()).lower() for one in found}
    places = [folder.as_uri() for folder in (project, *roots)]
    return {
        "BENCHPROOF_DISTRIBUTIONS": "\n".join([*sorted(names), *places]),
        "BENCHPROOF_PACKAGES": "\n".join(_packages(roots)),
    }


def _files(root: Path, listed: str | None) -> list[str]:
    """A checkout on a cluster's worker is no repository."""
    if listed is None:
        return [str(file.relative_to(root)) for file in root.rglob("*.py")]
    return listed.split("\0")[:-1]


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
