"""Running another tool's harness as a workload, and taking in what it wrote."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from benchproof import host
from benchproof.errors import UnreadableResults
from benchproof.measure.command import Command
from benchproof.measure.drivers import server
from benchproof.measure.drivers.go import is_go_bench
from benchproof.measure.job import Harness, Program
from benchproof.model import service
from benchproof.model.results import Results
from benchproof.store import layout


def harness_for(format: str | None) -> Harness | None:
    """None for our own protocol too, which a process writes without being asked."""
    if format is None or format.strip().lower() == "none":
        return None
    if format == service.FORMAT:
        return Harness(format, server.direct, False, True, takes_turns=True)
    # Here, so that a plain command does not wait for every importer to load.
    from benchproof.importers import catalogue, live

    chosen = catalogue.format_named(format)
    if chosen.name == "protocol":
        return None
    direct = partial(live.direct, chosen, host.allowed_cpus())

    def shortened(program: Program) -> Program:
        command = program.command
        if chosen.short_arguments and not isinstance(command, str):
            command = (*command, *chosen.short_arguments(command))
        return replace(program, command=command, env={**chosen.short_variables, **program.env})

    filters = bool(chosen.pattern or chosen.narrowed)
    return Harness(chosen.name, direct, chosen.reports_cpu_time, filters, shortened)


def format_of(commands: Iterable[Command], given: str | None) -> str | None:
    """Where none is given, that of a harness which the commands are known to be."""
    return given or ("go" if all(map(is_go_bench, commands)) else None)


def take_results(format: str, output: Path) -> Results:
    """From the file or folder that the harness was given, or else from what it printed.

    Afterwards `output` is a file: the results as they were written, or what was printed.
    """
    printed = layout.printed_file(output)
    if format == service.FORMAT:
        printed.unlink()
        return msgspec.json.decode(output.read_bytes(), type=Results)
    from benchproof.importers.catalogue import format_named, read_results

    wrote = any(output.rglob("*.json")) if output.is_dir() else output.exists()
    try:
        found = read_results(output if wrote else printed, format_named(format))
    except UnreadableResults as error:
        advice = "" if wrote else "; to have it write a file, put {results} in the command"
        raise UnreadableResults(f"{error}{advice}") from None
    finally:
        if output.is_dir():
            shutil.rmtree(output)
        printed.unlink() if output.exists() else printed.replace(output)
    return Results(
        format=format,
        figures=[figure for results in found for figure in results.figures],
        failed={name: why for results in found for name, why in results.failed.items()},
        warnings=[
            w for results in found for w in results.warnings if not w.startswith("passed over")
        ],
    )
