"""A server. A round runs `service/driver.py`, which starts it, asks it, and ends it."""

from dataclasses import replace
from pathlib import Path

import msgspec

from benchproof.config.schema import Workload
from benchproof.errors import UsageError
from benchproof.measure.command import ours
from benchproof.measure.kinds.kind import Kind, Subset
from benchproof.measure.launcher.messages import NETWORK, Launch
from benchproof.measure.program import Program
from benchproof.model import service
from benchproof.model.journal import Round
from benchproof.model.results import Results

_LONGEST_WAIT = 60


class Service(Kind):
    format = service.FORMAT
    failures_recur = False  # one that fails a request in a thousand might never do so again
    private_resources = frozenset([NETWORK])
    is_its_process = False

    def launch(self, launch: Launch, folder: Path, subset: Subset | None) -> Launch:
        env = launch.env | {service.RESULTS: str(folder / "output")}
        env |= {service.ONLY: subset.wanted[0]} if subset else {}
        return msgspec.structs.replace(launch, env=env, output_file=str(folder / "printed"))

    def raw_files(self, folder: Path) -> dict[str, Path]:
        return {"output": folder / "output"}

    def read(self, folder: Path, program: Program) -> Results:
        return msgspec.json.decode((folder / "output").read_bytes(), type=Results)

    def needed(self, wanted: set[str], everything: set[str]) -> set[str]:
        """The server's memory depends on all requests."""
        return everything if service.SERVER in wanted else wanted

    def examined(self, launch: Launch, folder: Path, key: str | None) -> Launch:
        return msgspec.structs.replace(launch, env=launch.env | {service.EXAMINED: str(folder)})

    def examined_at_once(self, round: Round) -> bool:
        return True


def driven(program: Program, config: Workload, folders: tuple[Path, Path]) -> Program:
    """Run the service under our driver. Both sides take a body's file from one folder."""
    order = service.ServicePlan(
        serve=program.command,
        ready=config.ready,
        requests=[_with_file(request, folders) for request in config.every_request],
        load=program.load,
        connections=config.connections,
        timeout=config.timeout / 2 if config.timeout else _LONGEST_WAIT,
    )
    # In a variable, since headers may hold secrets.
    env = program.env | {service.ORDER: msgspec.json.encode(order).decode()}
    command = ours("benchproof.service.driver")
    return replace(program, command=command, env=env, typed=program.command)


def _with_file(request: service.Request, folders: tuple[Path, Path]) -> service.Request:
    if request.body_file is None:
        return request
    files = [folder / request.body_file for folder in folders]
    if not (file := next(filter(Path.is_file, files), None)):
        raise UsageError(f"the `body_file` of {request.label} is missing: {files[-1]}")
    return msgspec.structs.replace(request, body_file=str(file))
