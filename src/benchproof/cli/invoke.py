"""What the commands do around a workflow: settings from flags, progress, and printing."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from rich.text import Text

from benchproof.config.settings import Settings
from benchproof.errors import UsageError
from benchproof.model.analysis import Analysis
from benchproof.report.progress import ProgressDisplay
from benchproof.report.terminal import render
from benchproof.report.text import console, plain
from benchproof.runs.result import Result
from benchproof.store.files import encode
from benchproof.units import parse_percent

_T = TypeVar("_T")


def settings_from(flags: dict[str, Any]) -> Settings:
    """From a command's parsed flags, which are named after the settings."""
    given = {name: flags.get(name) for name in Settings.__dataclass_fields__}
    for name in ("threshold", "confidence"):
        given[name] = None if (text := given[name]) is None else parse_percent(text)
    for name in ("metrics", "accept", "floors"):
        given[name] = tuple(given[name] or ()) or None
    return Settings(**given)


def call(workflow: Callable[..., _T], flags: dict[str, Any], *arguments: Any, **more: Any) -> _T:
    """With each given flag that is named like one of its keywords, and the settings."""
    known = inspect.signature(workflow).parameters
    given = {name: value for name, value in flags.items() if name in known and value is not None}
    given |= {"settings": settings_from(flags)} if "settings" in known else {}
    return workflow(*arguments, **given | more)


def measure(
    workflow: Callable[..., Result], flags: dict[str, Any], *arguments: Any, **more: Any
) -> int:
    outputs(flags)  # a bad path is refused before the measuring
    with ProgressDisplay(live=more.get("output") != "inherit") as display:
        result = call(workflow, flags, *arguments, **more, on_progress=display)
    return present(result, flags)


def outputs(flags: dict[str, Any]) -> dict[str, Path]:
    paths = {name: Path(flags[name]) for name in ("html", "markdown", "junit") if flags.get(name)}
    for name, path in paths.items():
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise UsageError(f"--{name}: cannot write a file at {path}")
    return paths


def show(analysis: Analysis, flags: dict[str, Any], run: str = "") -> None:
    if flags["json"]:
        print_json(analysis)
    else:
        print_lines(render(analysis, terminal_width(), bool(flags["verbose"]), run))


def terminal_width() -> int | None:
    out = console()
    return out.width if out.is_terminal else None


def present(result: Result, flags: dict[str, Any]) -> int:
    """The files come first, since the terminal may be gone."""
    if paths := outputs(flags):
        from benchproof.workflows.report import write_outputs

        write_outputs(result, paths, bool(flags.get("strict")))
    show(result.analysis, flags, result.name if flags.get("out") else "")
    place = min(str(result.folder), os.path.relpath(result.folder), key=len)
    console(stderr=True).print(plain(f"Kept in {place}", "dim"))
    say_written(paths.values())
    return result.exit_status


def say_written(paths: Iterable[Path]) -> None:
    for path in paths:
        console(stderr=True).print(plain(f"Wrote {path}", "dim"))


def print_json(record: object) -> None:
    sys.stdout.buffer.write(encode(record))
    sys.stdout.flush()


def print_lines(lines: Iterable[Text]) -> None:
    console().print(Text("\n").join(lines))
