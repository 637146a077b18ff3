"""A workload with `serve` becomes a run of `service/driver.py`, which starts the server."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from benchproof.config.schema import Workload
from benchproof.errors import UsageError
from benchproof.measure.command import Command
from benchproof.measure.job import Program
from benchproof.model import service

_BOOT = "import sys; sys.path[:] = sys.argv[2:]; from benchproof.service.driver import main; main()"
_LONGEST_WAIT = 60


def driven(program: Program, config: Workload, folders: tuple[Path, Path]) -> Program:
    """A body's file comes from the first of the folders that has it, for both sides."""
    order = service.Order(
        serve=program.command,
        ready=config.ready,
        requests=[_with_file(request, folders) for request in config.every_request],
        load=program.load,
        connections=config.connections,
        timeout=config.timeout / 2 if config.timeout else _LONGEST_WAIT,
    )
    # In a variable, since headers may hold secrets.
    env = program.env | {service.ORDER: msgspec.json.encode(order).decode()}
    path = (str(Path(entry).absolute()) for entry in sys.path if entry)
    command = (sys.executable, "-I", "-S", "-c", _BOOT, "{results}", *path)
    return replace(program, command=command, env=env, typed=program.command)


def direct(
    command: Command,
    _env: Mapping[str, str],
    results: Path,
    wanted: list[str] | None,
    _dropped: list[str],
) -> tuple[Command, dict[str, str]]:
    words = tuple(str(results) if word == "{results}" else word for word in command)
    return words, {service.ONLY: wanted[0]} if wanted else {}


def _with_file(request: service.Request, folders: tuple[Path, Path]) -> service.Request:
    if request.body_file is None:
        return request
    files = [folder / request.body_file for folder in folders]
    if not (file := next(filter(Path.is_file, files), None)):
        raise UsageError(f"the `body_file` of {request.label} is missing: {files[-1]}")
    return msgspec.structs.replace(request, body_file=str(file))
