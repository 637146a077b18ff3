"""Flags that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option


class DesignFlag(StrEnum):
    auto = "auto"
    lockstep = "lockstep"
    serial = "serial"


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


Threshold = Annotated[str | None, flag("PERCENT", "The smallest change that matters. [default: 2]")]
Confidence = Annotated[str | None, flag("PERCENT", "For all verdicts together. [default: 99]")]
Metrics = Annotated[
    list[str] | None,
    flag(
        "NAME",
        "Gate only on this, such as time, peak_memory or instructions. Repeatable.",
        "--metric",
    ),
]
Budget = Annotated[float | None, flag("SECONDS", "A cap on the whole measuring time.")]
Rounds = Annotated[
    int | None, flag("N", "Exactly N rounds, with no early stop.", "--rounds", "--runs", "-r")
]
Warmup = Annotated[
    int | None,
    flag("N", "Unmeasured runs of each side. [default: 2; a suite: 1]", "--warmup", "-w"),
]
Design = Annotated[
    DesignFlag | None,
    Option(
        help="Run the sides at once on one CPU, or one after the other. [default: auto]",
        show_default=False,
        case_sensitive=False,
    ),
]
Jobs = Annotated[
    int | None,
    flag("N", "Rounds to run at the same time. [default: as many as are safe]", "--jobs", "-j"),
]
Seed = Annotated[int | None, flag("N", "Fix the random order.")]
Timeout = Annotated[float | None, flag("SECONDS", "End a process after this long. [default: 600]")]
Strict = Annotated[bool, Option("--strict", help="Exit 3 if a verdict is inconclusive.")]
Out = Annotated[Path | None, flag("DIR", "Keep the files here, not under .benchproof/.")]
Json = Annotated[bool, Option("--json", help="Print the analysis as JSON, and nothing else.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show every row and every reason.")]
Html = Annotated[Path | None, flag("FILE", "Write a report that works offline.")]
Markdown = Annotated[Path | None, flag("FILE", "Write a summary for a pull request.")]
Junit = Annotated[Path | None, flag("FILE", "Write the verdicts as JUnit XML.")]
Accept = Annotated[
    list[str] | None,
    flag("NAME", "This workload or benchmark is meant to get worse; may be a glob. Repeatable."),
]
Resume = Annotated[bool, Option("--resume", help="Go on with this command's unfinished run.")]
Input = Annotated[Path | None, flag("FILE", "Standard input, opened anew for every process.")]

Workloads = Annotated[
    list[str] | None,
    Option(
        "--workload",
        "-k",
        metavar="NAME",
        help="Only this configured workload; may be a glob. Repeatable.",
        show_default=False,
        autocompletion=_workload_names,
    ),
]
Setup = Annotated[str | None, flag("COMMAND", "Builds each side, once.", "--setup", "-s")]
Prepare = Annotated[str | None, flag("COMMAND", "Runs before every process.", "--prepare", "-p")]
Config = Annotated[Path | None, flag("FILE", "Read this and not the nearest benchproof.toml.")]
Include = Annotated[
    list[str] | None, flag("PATH", "Copy these ignored files into the checkouts. Repeatable.")
]
SharedFiles = Annotated[
    list[str] | None,
    flag("PATH", "Give every commit the working tree's version of these files. Repeatable."),
]
Format = Annotated[
    str | None,
    flag(
        "NAME",
        "The command is another tool's harness, such as go or google-benchmark: compare its "
        "benchmarks.",
    ),
]
FileFormat = Annotated[str | None, flag("NAME", "The files' format. [default: from their content]")]
AllowMismatch = Annotated[
    bool, Option("--allow-mismatch", help="Compare runs of unlike hosts, and mark the result.")
]
Rebuild = Annotated[bool, Option("--rebuild", help="Do not reuse earlier builds.")]
Serve = Annotated[
    str | None, flag("COMMAND", "Starts each side's server, on the port that {port} stands for.")
]
Requests = Annotated[
    list[str] | None, flag("PATH", "What to ask the server for. Repeatable.", "--request")
]
Floors = Annotated[
    list[str] | None,
    flag("AMOUNT", "The least absolute change that counts: 5ns, 2KiB, allocations=3.", "--floor"),
]
FailOnRemoved = Annotated[
    bool, Option("--fail-on-removed", help="Exit 3 if a benchmark of the baseline is gone.")
]
