"""Holding what an install has given a side against the side's own lock files."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path

LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml")


def moved(home: Path, others: Iterable[Path]) -> set[str]:
    """Return the packages that this folder locks, and that another one locks otherwise."""
    own = _locked(home)
    return {name for other in others for name, _ in own - _locked(other)}


def _locked(home: Path) -> set[tuple[str, str]]:
    """Return each package with its version, or else its source."""
    entries = []
    for file in (home / name for name in LOCKS if (home / name).is_file()):
        text = file.read_text("utf-8-sig")
        if file.name == "Pipfile.lock":
            groups = (group for name, group in json.loads(text).items() if name != "_meta")
            entries += [{"name": name, **one} for group in groups for name, one in group.items()]
        else:
            table = tomllib.loads(text)
            entries += table.get("package", table.get("packages", []))
    keys = ("version", "source", "ref", "revision", "vcs")
    return {(one["name"], repr([*map(one.get, keys)])) for one in entries}
