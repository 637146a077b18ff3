"""What is counted beside a workload's warm-up: its queries, and a native program's allocations."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchproof.instruments import dhat
from benchproof.measure.command import rough_words
from benchproof.measure.designs.design import Pairing
from benchproof.measure.job import Job
from benchproof.measure.runner import ALONE, Runner
from benchproof.model.analysis import NOT_MEASURED
from benchproof.model.counts import ExactFigure, grown, queries_figure
from benchproof.model.journal import WHOLE, Counted, Event, Note
from benchproof.model.manifest import SIDES, Side
from benchproof.model.metric import ALLOCATION_METRICS
from benchproof.model.progress import Progress
from benchproof.runs.session import Session
from benchproof.runtimes import table

_RUNS = 2  # the second shows whether the count varies


def counts(session: Session, pairing: Pairing) -> Iterator[Event]:
    job = pairing.suite.runner.job
    state = session.run_state.workloads[job.name]
    old, new = (
        {
            key: queries
            for played in pairing.warm.seen
            if (report := played.outcomes[side].report)
            for key, queries in report.queries.items()
        }
        for side in SIDES
    )
    if figures := [
        queries_figure(key, member.name, old.get(key), new.get(key))
        for key, member in pairing.suite.members.items()
        if len(member.sides) > 1 and (key in old or key in new)
    ]:
        yield Counted(workload=job.name, figures=figures)
    if not (pairing.suite.names or job.kind.format or job.wrap) and state.counts_allocations(WHOLE):
        yield from _allocations(session, job)


def _allocations(session: Session, job: Job) -> Iterator[Event]:
    problem = table.own_heap(rough_words(job.programs["candidate"].shown)) or dhat.lack()
    if not problem:
        session.tell(Progress(f"counting the allocations of {job.name}"))
        runs = [_heaps(session, job) for _ in range(_RUNS)]
        if any(heap.blocks for run in runs for heap in run.values()):
            yield Counted(workload=job.name, figures=[_figure(m, runs) for m in ALLOCATION_METRICS])
            return
        problem = "none was seen, as where a program is linked statically or has a heap of its own"
    typed = not set(ALLOCATION_METRICS).isdisjoint(session.settings.metrics or ())
    kind = NOT_MEASURED if typed else "allocations_not_counted"
    yield Note(workload=job.name, kind=kind, message=f"allocations were not counted: {problem}")


def _heaps(session: Session, job: Job) -> dict[Side, dhat.Heap]:
    """Profile each side's heap in a new runner, which draws the same environment each time."""
    scratch = Path(tempfile.mkdtemp(dir=session.scratch))
    counted = replace(job, wrap=lambda launch, _side, folder: dhat.counted(launch, folder))
    runner = Runner(counted, session.dispatcher, session.manifest.seed, scratch)
    number = runner.play("discarded", ALONE).round.number
    return {s: dhat.heap(runner.folder(number, s), job.programs[s].root) for s in SIDES}


def _figure(metric: str, runs: list[dict[Side, dhat.Heap]]) -> ExactFigure:
    old, new = (
        [run[side].blocks if metric == "allocations" else run[side].sizes for run in runs]
        for side in SIDES
    )
    return ExactFigure(
        benchmark=None,
        key=None,
        metric=metric,
        baseline=[sites.total() for sites in old],
        candidate=[sites.total() for sites in new],
        pieces=grown(old[-1], new[-1], runs[-1]["candidate"].places),
    )
