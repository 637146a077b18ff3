"""Placing stored runs on a line of commits."""

import posixpath
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from benchproof.model.bisection import Bisection
from benchproof.model.history import Change, Commit, Hole, Indexed, Trend


class Placed(NamedTuple):
    """A run's position, as indices into the line of commits."""

    baseline: int | None
    candidate: int
    machine: str
    host: str
    folder: str = ""


def place(
    runs: Sequence[Indexed], line: Sequence[Commit], trees: Sequence[str]
) -> dict[str, Placed]:
    """Place the runs by id. Edits, or a commit off the line, count for the commit with the same
    files, so a check of a pull request joins the history once it is merged."""
    by_hash = {one.commit: at for at, one in enumerate(line)}
    by_tree: dict[str | None, list[int]] = {}
    for at, tree in enumerate(trees):
        by_tree.setdefault(tree, []).append(at)

    def find(commit: str | None, tree: str | None, after: int) -> int | None:
        if commit in by_hash:
            return by_hash[commit]
        return next((at for at in by_tree.get(tree, ()) if at > after), None)

    placed = {}
    for one in runs:
        run, paired = one.run, one.run.kind == "check"
        old = find(run.baseline_commit, one.trees.get("baseline"), -1) if paired else None
        commit = (None if run.uncommitted else run.commit) if trees else run.run_id
        after = by_hash.get(run.commit or "", -1) if old is None else old
        new = find(commit, one.trees.get("candidate"), after)
        if new is not None and not (paired and old is None):
            placed[run.run_id] = Placed(old, new, one.machine, run.host, run.folder)
    return placed


class Commands:
    """Commands, to be typed at `here`, that compare two commits as a workload's newest run did."""

    def __init__(self, runs: Sequence[Indexed], here: str) -> None:
        self._here, self._runs = here, {name: one for one in runs for name in one.arguments}
        self._by_folder = {(one.run.folder, name): one for one in runs for name in one.arguments}

    def comparing(
        self,
        workload: str,
        old: str,
        new: str,
        verb: str = "check",
        like: str | None = None,
        flags: str = "",
    ) -> str | None:
        """`like` is the folder of a run to follow, since the newest may gate other metrics."""
        if (run := self._by_folder.get((like or "", workload), self._runs.get(workload))) is None:
            return None
        way = posixpath.relpath(posixpath.join("/", run.directory), posixpath.join("/", self._here))
        verb = "bisect" if run.shares_files else verb  # it begins with the same comparison
        command = f"benchproof {verb} {old[:10]} {new[:10]} {flags}{run.arguments[workload]}"
        return command if way == "." else f"cd {shlex.quote(way)} && {command}"


def completed(
    trend: Trend,
    places: Mapping[str, int],
    bisections: Mapping[str, Bisection],
    commands: Commands,
    holes: Sequence[Hole],
) -> Trend:
    """Add to each change how many commits it spans, and what to run next."""
    changes = []
    failed = {places[one.commit] for one in holes if one.kind == "failed" and one.concerns(trend)}
    for change in (part for c in trend.changes for part in _narrowed(c, trend, places, bisections)):
        count, command = places[change.commit] - places[change.since], None
        searched = change.folder in bisections
        broken = sum(places[change.since] < at < places[change.commit] for at in failed)
        # Bisect follows only regressions, and needs a commit in between that works.
        to_bisect = change.worse and change.kind == "step" and count - broken > 1 and not searched
        if to_bisect or not change.proved:
            verb = "bisect" if change.proved else "check"
            command = commands.comparing(
                trend.workload, change.since, change.commit, verb, change.folder
            )
        changes.append(replace(change, commits=count, command=command, broken=broken))
    return replace(trend, changes=changes)


def _narrowed(
    change: Change, trend: Trend, places: Mapping[str, int], bisections: Mapping[str, Bisection]
) -> list[Change]:
    """Return the shortest stretches of the change that its newest bisection proved worse."""
    outer = set(range(places[change.since], places[change.commit]))
    for folder, found in reversed(list(bisections.items())):
        subject = (found.workload, found.benchmark, found.metric)
        inner = {
            step: span
            for step in found.steps
            if step.verdict == "regressed" and {step.good, step.bad} <= places.keys()
            if (span := set(range(places[step.good], places[step.bad]))) < outer
        }
        if inner and change.worse and subject == (trend.workload, trend.benchmark, trend.metric):
            return [
                replace(
                    change,
                    kind="step",
                    since=step.good,
                    commit=step.bad,
                    percent_change=step.percent_change,
                    low_percent=step.low_percent,
                    high_percent=step.high_percent,
                    proved=True,
                    folder=folder,
                )
                for step in sorted(inner, key=lambda step: places[step.bad])
                if not any(other < inner[step] for other in inner.values())
            ]
    return [change]
