"""Comparing past commits, each workload with the last commit at which it worked."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchproof.checking.checker import Checker
from benchproof.cluster.shards import plan_digest
from benchproof.histories.index import open_index, summarise, workload_digests
from benchproof.model.history import Indexed
from benchproof.model.manifest import SIDES
from benchproof.model.progress import Listener, Progress
from benchproof.runs.result import Result

_LONGEST_BRIDGE = 10


class Measured(list[Result]):
    def __init__(self) -> None:
        super().__init__()
        self.left_out: list[str] = []
        """The commits that Ctrl-C or the budget kept from being measured in full."""


class Backfill:
    def __init__(self, checker: Checker, listener: Listener | None) -> None:
        self._checker, self._listener, self._started = checker, listener, time.monotonic()
        self._names = [entry.name for entry in checker.choice.entries(SIDES)]
        self._done: set[tuple[str | None, str | None, str]] = set()
        """Each entry is two commits and a workload's digest. A new invocation retries failures."""
        self._unfinished: set[object] = set()
        self._failing: dict[tuple[str, str], set[str | None]] = {}
        self._stopped = False
        self.results = Measured()
        for one in open_index(checker.repository.root).runs:
            if one.run.uncommitted:
                continue
            pair = (one.run.baseline_commit, one.run.commit)
            failed = {lack.workload for lack in one.lacks if lack.kind == "failed"}
            if one.finished:
                self._done |= {(*pair, d) for name, d in one.plans.items() if name not in failed}
            else:
                self._unfinished.add((*pair, one.plan))

    def measure(self, line: list[str], places: list[int], reach: int) -> None:
        chosen = [line[at] for at in places]
        before = line[max(places[0] - _LONGEST_BRIDGE, 0) : places[0]]  # if the first is broken
        for at, commit in enumerate(chosen[1:], 1):
            self._bridge([*before, *chosen[:at]], commit)
        # Counted from the first commit, so that later commits put no anchor on an old point.
        for end in (at for at in places[1:] if reach > 1 and (at == places[-1] or not at % reach)):
            end = next((at for at in places[::-1] if at <= end and self._working(line[at])), 0)
            start = max(end - reach, 0)
            start = next((at for at in range(start, end) if self._working(line[at])), end)
            names = [n for n in self._working(line[end]) if n in self._working(line[start])]
            if end - start > 1 and not self._stopped:
                why = f", {end - start} commits before it, to look for creep"
                self._compare(line[start], line[end], names, why)

    def _working(self, commit: str) -> list[str]:
        return [name for name in self._names if None not in self._failing.get((commit, name), ())]

    def _bridge(self, earlier: list[str], commit: str) -> None:
        """Compare with working commits, nearest first, since a baseline may prove broken too."""
        tried: set[str] = set()
        while wanted := [
            (old, name)
            for name in self._working(commit)
            for old in self._bases(name, earlier, commit)
            if old not in tried
        ]:
            tried.add(nearest := max((old for old, _ in wanted), key=earlier.index))
            self._compare(nearest, commit, [name for old, name in wanted if old == nearest])

    def _bases(self, workload: str, earlier: list[str], commit: str) -> Iterator[str]:
        """Yield the last commit at which the workload worked, and each benchmark that is back."""
        waiting: set[str | None] | None = None
        for old in reversed(earlier):
            failed = self._failing.get((old, workload), set())
            if None in failed:
                continue
            if waiting is None or waiting - failed:
                yield old
            waiting = failed if waiting is None else waiting & failed
            if not (waiting := waiting - self._failing.get((commit, workload), set())):
                return

    def _compare(self, old: str, new: str, names: Sequence[str], why: str = "") -> None:
        if not names:
            return
        plan = self._checker.plan_of_commits(old, new)
        digests = workload_digests(plan.manifest())
        missing = [name for name in names if (old, new, digests[name]) not in self._done]
        if not missing:
            return
        plan = replace(plan, workloads=[one for one in plan.workloads if one.name in missing])
        budget = plan.settings.budget and plan.settings.budget - (time.monotonic() - self._started)
        self._stopped |= budget is not None and budget <= 0
        if not self._stopped:
            if self._listener:
                self._listener(Progress(f"comparing {new[:12]} with {old[:12]}{why}"))
            resume = (old, new, plan_digest(plan.manifest())) in self._unfinished
            plan = replace(plan, settings=replace(plan.settings, budget=budget, resume=resume))
            self.results.append(done := self._checker.measure(plan, self._listener))
            self._learn(summarise(done.folder)[0])
        if self._stopped and new not in self.results.left_out:
            self.results.left_out.append(new)

    def _learn(self, run: Indexed) -> None:
        self._stopped = not run.finished
        self._done |= {(run.run.baseline_commit, run.run.commit, d) for d in run.plans.values()}
        for place, failed in run.failures().items():
            # A benchmark that fails in the baseline alone is no failure of the run.
            earlier = self._failing.get(place, set()) if place[0] != run.run.commit else set()
            self._failing[place] = failed | (earlier - {None})
