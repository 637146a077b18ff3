"""Moving what a round's processes wrote into the run folder: without secrets, and checked."""

import shutil

import msgspec
from msgspec.structs import replace

from benchproof.config.secrets import Secrets
from benchproof.errors import EmptyBenchmarkProtocol, FormatError
from benchproof.measure.dispatcher import Failed
from benchproof.measure.runner import Runner
from benchproof.model.journal import Failure, Process, Round
from benchproof.model.wire.suite import FIELDS
from benchproof.runs.instructions import take_count
from benchproof.store.raw_files import RawFiles


def take_in(round: Round, runner: Runner, raw: RawFiles, secrets: Secrets) -> Round:
    """Store the round's raw files, as nothing else does. Raises `Failed` if one is unusable."""
    job, failures, processes = runner.job, [], []
    for process in round.processes:
        folder, kept = runner.folder(round.number, process.side), {}
        for part, file in job.kind.raw_files(folder).items():
            if file.is_file():
                content = secrets.content(file.read_bytes(), FIELDS)
                kept[str(file)] = str(raw.keep(round, process.side, part, content))
        try:
            if round.purpose == "discarded":
                continue
            if job.wrap:
                process = replace(process, instructions=take_count(process, folder))
            elif found := job.kind.read(folder, job.programs[process.side]):
                if process.took_turns:
                    found.figures = list(found.condensed(keep_turns=True).values())
                content = secrets.content(msgspec.json.encode(found))
                raw.keep(round, process.side, "results", content)
            else:
                raw.wrap(round, process)
            processes.append(process)
        except FormatError as error:
            failures.append(_failure(runner, process, error, kept))
    if failures:
        failures.sort(key=lambda failure: failure.side)
        raise Failed(*failures, round=replace(round, purpose="discarded"))
    for process in round.processes:
        shutil.rmtree(runner.folder(round.number, process.side), ignore_errors=True)
    return replace(round, processes=processes or round.processes)


def _failure(runner: Runner, process: Process, error: FormatError, kept: dict[str, str]) -> Failure:
    name = type(error).__name__
    problem = f"wrote results that cannot be used: {error} ({name})"
    for written, stored in kept.items():
        problem = problem.replace(written, stored)
    if isinstance(error, EmptyBenchmarkProtocol):
        problem = f"ran no benchmark ({name}); did a filter or a skip leave none?"
    return replace(
        runner.job.failure(process.side, problem),
        exit_code=process.exit_code,
        error_output="".join(getattr(error, "__notes__", ())),
        error=name,
    )
