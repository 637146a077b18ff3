"""Checking what a round's processes wrote, before the round is recorded."""

from msgspec.structs import replace

from benchproof.engine.harness import take_results
from benchproof.engine.instructions import take_count
from benchproof.errors import EmptyBenchmarkProtocol, FormatError
from benchproof.measure.dispatcher import Failed
from benchproof.model.journal import Failure, Process, Round
from benchproof.model.manifest import Side, WorkloadEntry
from benchproof.store.results import Results

Roots = dict[Side, str | None]


def take_in(round: Round, entry: WorkloadEntry, results: Results, roots: Roots) -> Round:
    """Raises `Failed` if any of it cannot be used."""
    failures, processes = [], []
    for process in round.processes:
        try:
            processes.append(_process(round, process, entry, results, roots))
        except FormatError as error:
            failures.append(_failure(process, entry, error))
    if failures:
        failures.sort(key=lambda failure: failure.side)
        raise Failed(*failures, round=replace(round, purpose="discarded"))
    return replace(round, processes=processes)


def _process(
    round: Round, process: Process, entry: WorkloadEntry, results: Results, roots: Roots
) -> Process:
    if not entry.domain.direct:
        return replace(process, instructions=take_count(process, results.counts(process.side)))
    if entry.format:
        place = (round.workload, round.number, process.side)
        found = take_results(entry, results.output(*place), roots.get(process.side))
        if process.took_turns:
            found.figures = list(found.condensed(keep_turns=True).values())
        results.keep(*place, found)
    else:
        results.wrap(round, process)
    return process


def _failure(process: Process, entry: WorkloadEntry, error: FormatError) -> Failure:
    name = type(error).__name__
    problem = f"wrote results that cannot be used: {name}: {error}"
    if isinstance(error, EmptyBenchmarkProtocol):
        problem = f"ran no benchmark ({name}); did a filter or a skip leave none?"
    return Failure(
        workload=entry.name,
        side=process.side,
        step="command",
        command=entry.commands[process.side],
        exit_code=process.exit_code,
        problem=problem,
        error_output="".join(getattr(error, "__notes__", ())),
        error=name,
    )
