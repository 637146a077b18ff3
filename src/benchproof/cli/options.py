"""Flags that several commands share. Each is declared here, and a command names those it takes."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from typer import Option


def _workload_names(incomplete: str) -> list[str]:
    from benchproof.config.load import find_project
    from benchproof.errors import ConfigError

    try:
        names = find_project(Path.cwd()).config.workloads
    except ConfigError:
        return []
    return [name for name in names if name.startswith(incomplete)]


def flag(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


def text(metavar: str, help: str, *names: str) -> Any:
    return Annotated[str | None, flag(metavar, help, *names)]


def texts(metavar: str, help: str, *names: str) -> Any:
    return Annotated[list[str] | None, flag(metavar, f"{help} Repeatable.", *names)]


def count(help: str, *names: str) -> Any:
    return Annotated[int | None, flag("N", help, *names)]


def path(metavar: str, help: str, *names: str) -> Any:
    return Annotated[Path | None, flag(metavar, help, *names)]


def switch(help: str, *names: str) -> Any:
    return Annotated[bool | None, Option(*names, help=help)]


_SHARED = {
    "workloads": Annotated[
        list[str] | None,
        Option(
            "--workload",
            "-k",
            metavar="NAME",
            help="Only this configured workload; may be a glob. Repeatable.",
            autocompletion=_workload_names,
        ),
    ],
    "serve": text("COMMAND", "Starts each side's server, on the port that {port} stands for."),
    "requests": texts("PATH", "What to ask the server for.", "--request"),
    "format": text("NAME", "The command is another tool's harness, such as go or jmh."),
    "setup": text("COMMAND", "Builds each side, once.", "--setup", "-s"),
    "prepare": text("COMMAND", "Runs before every process.", "--prepare", "-p"),
    "input": path("FILE", "Standard input, opened anew for every process."),
    "include": texts("PATH", "Copy these ignored files into the checkouts."),
    "tests": switch("Let the tests cover the edits that no benchmark runs.", "--tests/--no-tests"),
    "candidate_files": texts("PATH", "Give every commit the working tree's version of these."),
    "sizes": texts("PATH", "Compare the size of these built files; may be a glob.", "--size"),
    "rebuild": switch("Do not reuse earlier builds.", "--rebuild"),
    "config": path("FILE", "Read this and not the nearest benchproof.toml."),
    "threshold": text("PERCENT", "The smallest change that matters. [default: 2]"),
    "confidence": text("PERCENT", "For all verdicts together. [default: 99]"),
    "metrics": texts("NAME", "Gate only on this, such as time or instructions.", "--metric"),
    "floors": texts("AMOUNT", "The least change that counts: 5ns, 2KiB, allocations=3.", "--floor"),
    "budget": Annotated[float | None, flag("SECONDS", "A cap on the whole measuring time.")],
    "rounds": count("Exactly N rounds, with no early stop.", "--rounds", "--runs", "-r"),
    "warmup": count("Unmeasured runs of each side. [default: 2; a suite: 1]", "--warmup", "-w"),
    "design": Annotated[
        Literal["auto", "lockstep", "serial"] | None,
        Option(
            help="Run the sides at once on one CPU, or one after the other. [default: auto]",
            case_sensitive=False,
        ),
    ],
    "jobs": count("Rounds to run at the same time. [default: as many as are safe]", "--jobs", "-j"),
    "seed": count("Fix the random order."),
    "timeout": Annotated[float | None, flag("SECONDS", "End a process after this. [default: 600]")],
    "strict": switch("Exit 3 if a verdict is inconclusive.", "--strict"),
    "fail_on_removed": switch("Exit 3 if a baseline's benchmark is gone.", "--fail-on-removed"),
    "allow_mismatch": switch("Compare runs of unlike hosts, and say so.", "--allow-mismatch"),
    "accept": texts("NAME", "This workload or benchmark is meant to get worse; may be a glob."),
    "label": text("NAME", "A name to find the run by."),
    "resume": switch("Go on with this command's unfinished run.", "--resume"),
    "out": path("DIR", "Keep the files here, not under .benchproof/."),
    "html": path("FILE", "Write a report that works offline."),
    "markdown": path("FILE", "Write a summary for a pull request."),
    "junit": path("FILE", "Write the verdicts as JUnit XML."),
    "json": switch("Print the result as JSON, and nothing else.", "--json"),
    "verbose": switch("Show every row and every reason.", "--verbose", "-v"),
}
FILE_FORMAT = text("NAME", "The files' format. [default: from their content]")

WORKLOAD = "workloads serve requests format setup prepare input include config"
MEASURING = "threshold confidence metrics floors budget rounds warmup design jobs seed timeout"
OUTPUT = "out html markdown junit json verbose"

_Command = TypeVar("_Command", bound=Callable[..., int])


def takes(*shared: str, **own: Any) -> Callable[[_Command], _Command]:
    """Gives a command these flags, as its `**flags`. One that is not given is None."""

    def add(command: _Command) -> _Command:
        kinds = {name: _SHARED[name] for names in shared for name in names.split()}
        *named, _ = inspect.signature(command).parameters.values()
        flags = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in (own | kinds | own).items()
        ]
        vars(command)["__signature__"] = inspect.Signature([*named, *flags])
        return command

    return add
