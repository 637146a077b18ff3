"""Keeping cargo's output inside each side."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_LINES = "CARGO_PROFILE_RELEASE_DEBUG"
_VARIABLES = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR")


def shared_targets(cwd: Path, project: Path, env: Mapping[str, str]) -> list[Path]:
    """The build folders that are set for all checkouts alike."""
    named = [Path(env[name]) for name in _VARIABLES if Path(env.get(name, "")).is_absolute()]
    return named + [
        folder
        for folder, relative in _configured(cwd, env)
        if not (relative and folder.is_relative_to(project))
    ]


def variables(root: Path, shared: bool, env: Mapping[str, str]) -> dict[str, str]:
    # Line tables change no code, and let `explain` name a function that was inlined.
    own = {_LINES: env.get(_LINES, "1")}
    if shared:
        own |= dict.fromkeys(("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"), str(root / "target"))
    return own


def _configured(cwd: Path, env: Mapping[str, str]) -> Iterator[tuple[Path, bool]]:
    home = Path(env.get("CARGO_HOME") or Path.home() / ".cargo")
    for folder in (*(place / ".cargo" for place in (cwd, *cwd.parents)), home):
        for file in (folder / "config.toml", folder / "config"):
            with suppress(OSError, ValueError, AttributeError, TypeError):  # cargo will say so
                build = tomllib.loads(file.read_text("utf-8-sig")).get("build", {})
                for value in filter(None, map(build.get, ("target-dir", "build-dir"))):
                    place = Path(os.path.normpath(folder.parent / value))
                    yield place, not Path(value).is_absolute()
