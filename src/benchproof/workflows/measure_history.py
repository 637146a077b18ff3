"""`history --measure`: compare past commits, each with the one before and with older anchors."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchproof.cluster.shards import plan_digest
from benchproof.config.settings import Settings
from benchproof.engine.checker import Checker, WorkloadFlags
from benchproof.engine.history_index import open_index
from benchproof.engine.result import Result
from benchproof.errors import UsageError
from benchproof.measure.checkout import revisions
from benchproof.measure.checkout.git import Repository
from benchproof.measure.checkout.line import first_parents
from benchproof.model.progress import Listener, Progress


def measure_history(
    commits: str | int,
    command: str | Sequence[str] | None = None,
    *,
    every: int = 1,
    anchor: int = 10,
    workloads: Sequence[str] = (),
    serve: str | None = None,
    requests: Sequence[str] = (),
    format: str | None = None,
    setup: str | None = None,
    prepare: str | None = None,
    input: str | os.PathLike[str] | None = None,
    include: Sequence[str] = (),
    candidate_files: Sequence[str] = (),
    config: str | os.PathLike[str] | None = None,
    directory: str | os.PathLike[str] = ".",
    settings: Settings | None = None,
    on_progress: Listener | None = None,
) -> list[Result]:
    """Store a `check` for each commit of a range, or of the last so many, that has none yet."""
    if every < 1 or anchor < 0:
        raise UsageError("every must be 1 or more, and anchor 0 or more")
    if settings and settings.out:
        raise UsageError("the history is made of the runs in the store, so it takes no --out")
    given = WorkloadFlags(
        command,
        workloads,
        format,
        setup,
        prepare,
        input,
        include,
        candidate_files,
        config,
        serve,
        requests,
    )
    checker = Checker.asking(directory, given._replace(files_from_working_tree=True), settings)
    line, first = _range(checker.repository, str(commits))
    backfill = _Backfill(checker, on_progress)
    places = sorted({first, *range(len(line) - 1, first, -every)})
    try:
        for old, new in backfill.pairs(line, places, anchor * every):
            backfill.compare(old, new)
    except _Stop:
        pass
    return backfill.results


class _Stop(Exception):
    """Ctrl-C, or the end of the budget."""


class _Backfill:
    def __init__(self, checker: Checker, listener: Listener | None) -> None:
        self._checker, self._listener = checker, listener
        self._started, self._broken = time.monotonic(), set[str]()
        self.results: list[Result] = []
        index = open_index(checker.repository.root)
        with_figures = {figure.run_id for figure in index.figures}
        self._stored: set[object] = set()
        self._unfinished: set[object] = set()
        for one in (one for one in index.runs if not one.run.uncommitted):
            name = (one.run.baseline_commit, one.run.commit, one.plan)
            if not one.finished:
                self._unfinished.add(name)
            elif one.run.run_id in with_figures:
                self._stored.add(name)

    def pairs(self, line: list[str], places: list[int], reach: int) -> Iterator[tuple[str, str]]:
        """A commit that turns out not to build is passed over, and links no others."""
        usable = [line[places[0]]]
        for commit in (line[at] for at in places[1:]):
            yield usable[-1], commit
            usable = [one for one in (*usable[-1:], commit) if one not in self._broken] or [commit]
        end = places[-1]
        while reach > 1 and end > places[0]:
            start = max(end - reach, 0)
            start = next((at for at in range(start, end) if line[at] not in self._broken), end)
            if end - start > 1 and line[end] not in self._broken:
                yield line[start], line[end]
            end = min(start, end - 1) if line[end] not in self._broken else end - 1

    def compare(self, old: str, new: str) -> None:
        plan = self._checker.plan_of_commits(old, new)
        if (name := (old, new, plan_digest(plan.manifest()))) in self._stored:
            return
        self._stored.add(name)
        budget = plan.settings.budget and plan.settings.budget - (time.monotonic() - self._started)
        if budget is not None and budget <= 0:
            raise _Stop
        if self._listener:
            self._listener(Progress(f"comparing {new[:12]} with {old[:12]}"))
        resume = name in self._unfinished
        plan = replace(plan, settings=replace(plan.settings, budget=budget, resume=resume))
        self.results.append(done := self._checker.measure(plan, self._listener))
        if done.analysis.stopped != "finished":
            raise _Stop
        if not done.analysis.comparisons:
            failed = {failure.side for failure in done.analysis.failures}
            self._broken |= {
                c for side, c in (("baseline", old), ("candidate", new)) if side in failed
            }


def _range(repository: Repository, commits: str) -> tuple[list[str], int]:
    """The whole line up to the range's end, and the place of the commit just before the range."""
    start, dots, end = commits.partition("..")
    if not dots and not (commits.isdecimal() and int(commits)):
        raise UsageError(
            f"give a number of commits, or a range such as v1.0..main; not {commits!r}"
        )
    tip = revisions.named(repository, end or "HEAD").commit
    assert tip
    line = [one.commit for one in first_parents(repository, tip)[0]]
    if dots:
        oldest = revisions.named(repository, start or "HEAD").commit
        commits = repository.git("rev-list", "--count", "--first-parent", f"{oldest}..{tip}")
    first = max(len(line) - 1 - int(commits), 0)
    if first == len(line) - 1:
        raise UsageError("the range holds no commit that has a parent to be compared with")
    return line, first
