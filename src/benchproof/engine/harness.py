"""Running another tool's harness as a workload, and taking in what it wrote."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
from msgspec import structs

from benchproof import host
from benchproof.errors import UnreadableResults
from benchproof.measure.command import Command, from_text
from benchproof.measure.drivers import server
from benchproof.measure.drivers.go import is_go_bench
from benchproof.measure.job import Harness, Programs
from benchproof.model import service
from benchproof.model.manifest import WorkloadEntry
from benchproof.model.results import Results
from benchproof.store import layout

_MOST_PRINTED, _TAIL = 64 << 20, 2000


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

    def fitted(arguments: Callable[..., tuple[str, ...]] | None, programs: Programs) -> Programs:
        """Unless any side needs a shell, since all must be treated alike."""
        plain = {}
        for side, program in programs.items():
            command = program.command
            if isinstance(command, str):
                command = from_text(command, placeholders=("{filter}", "{results}"))
            if isinstance(command, str):
                return programs
            if arguments:
                command = chosen.adding(command, arguments(command, program.cwd))
            plain[side] = replace(program, command=command)
        return plain

    def shortened(programs: Programs) -> Programs:
        short = {
            s: replace(p, env={**chosen.short_variables, **p.env}) for s, p in programs.items()
        }
        return fitted(chosen.short_arguments, short)

    filters = bool(chosen.pattern or chosen.narrowed)
    return Harness(
        chosen.name,
        direct,
        chosen.reports_cpu_time,
        filters,
        shortened,
        partial(fitted, chosen.profile_arguments),
        excuses=partial(_names_its_failures, format),
    )


def format_of(commands: Iterable[Command], given: str | None) -> str | None:
    """Where none is given, that of a harness which the commands are known to be."""
    return given or ("go" if all(map(is_go_bench, commands)) else None)


def take_results(entry: WorkloadEntry, output: Path, root: str | None) -> Results:
    """From the file or folder that the harness was given, or else from what it printed.

    Afterwards `output` is a file: the results as they were written, or what was printed. A name
    loses the path of its side's `root`.
    """
    printed = layout.printed_file(output)
    if entry.format == service.FORMAT:
        printed.unlink()
        return msgspec.json.decode(output.read_bytes(), type=Results)
    try:
        found = _read(entry.format or "", entry.commands["candidate"], output)
    finally:
        if output.is_dir():
            shutil.rmtree(output)
        printed.unlink() if output.exists() else printed.replace(output)

    def own(name: str) -> str:
        return name.replace(f"{root}/", "") if root else name

    return Results(
        format=entry.format or "",
        figures=[structs.replace(f, benchmark=own(f.benchmark)) for r in found for f in r.figures],
        failed={own(name): why for results in found for name, why in results.failed.items()},
        warnings=[
            w for results in found for w in results.warnings if not w.startswith("passed over")
        ],
    )


def _read(format: str, command: str, output: Path) -> list[Results]:
    from benchproof.importers.catalogue import format_named, read_results

    chosen, printed = format_named(format), layout.printed_file(output)
    chosen = replace(
        chosen, ignores_statuses=any(f in command.split() for f in chosen.ignoring_flags)
    )
    wrote = any(output.rglob("*.json")) if output.is_dir() else output.exists()
    with printed.open(errors="replace") as file:
        text = file.read(_MOST_PRINTED)
    failed = Results(failed=chosen.failures(text))
    try:
        return [*read_results(output if wrote else printed, chosen), failed]
    except UnreadableResults as error:
        if failed.failed:
            return [failed]
        advice = "" if wrote else "; to have it write a file, put {results} in the command"
        unreadable = UnreadableResults(f"{error}{advice}")
        unreadable.add_note(text[-_TAIL:])
        raise unreadable from None


def _names_its_failures(format: str, output: Path) -> bool:
    """Then the other benchmarks' figures stand, whatever the exit status."""
    with suppress(UnreadableResults):
        found = _read(format, "", output)
        return any(one.failed for one in found) and any(one.figures for one in found)
    return False
