"""What the commands do around a workflow: settings from flags, progress, and printing."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

from rich.text import Text

from benchproof.config.settings import Settings
from benchproof.model.progress import Listener
from benchproof.report.progress import ProgressDisplay
from benchproof.report.terminal import render
from benchproof.report.text import console, plain
from benchproof.store.files import encode
from benchproof.units import parse_percent
from benchproof.workflows.session import Result


def settings_from(flags: dict[str, Any]) -> Settings:
    """From a command's parsed flags, which are named after the settings."""
    given = {name: flags.get(name) for name in Settings.__dataclass_fields__}
    for name in ("threshold", "confidence"):
        given[name] = None if (text := given[name]) is None else parse_percent(text)
    given["metrics"] = tuple(given["metrics"] or ()) or None
    given["design"] = given["design"] and str(given["design"]).lower()
    given["strict"] = given["strict"] or None
    return Settings(**given)


def measure(
    workflow: Callable[[Listener], Result], flags: dict[str, Any], live: bool = True
) -> int:
    with ProgressDisplay(live) as display:
        result = workflow(display)
    return present(result, flags)


def present(result: Result, flags: dict[str, Any]) -> int:
    out = console()
    if flags["json"]:
        print_json(result.analysis)
    else:
        print_lines(
            render(result.analysis, out.width if out.is_terminal else None, flags["verbose"])
        )
    place = min(str(result.folder), os.path.relpath(result.folder), key=len)
    console(stderr=True).print(plain(f"Kept in {place}", "dim"))
    return result.exit_status


def print_json(record: object) -> None:
    sys.stdout.buffer.write(encode(record))
    sys.stdout.flush()


def print_lines(lines: Iterable[Text]) -> None:
    console().print(Text("\n").join(lines))
