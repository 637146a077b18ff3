"""From the figures of many runs to trends, and the steps and the creep in them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

from msgspec.structs import replace

from benchproof.analysis.timeline import Placed
from benchproof.model.history import Change, Commit, Point, StoredFigure, Trend
from benchproof.model.metric import METRICS
from benchproof.stats.chain import Chain, Link, levels_so_far

# A verdict's interval is some four standard errors to each side. A lead must be as clear.
_ERRORS = 4
_MOVED = ("regressed", "improved")
_MOST_LOG = 300
_MOSTLY = 0.7
# An open comparison without an interval has this error. One of so many thresholds is a lead.
_ROUGHLY, _STANDS_OUT = 0.2, 3.5


def trends(
    figures: Sequence[StoredFigure], placed: Mapping[str, Placed], line: Sequence[Commit]
) -> list[Trend]:
    """Paired ratios mean the same on any host. Other figures get a trend for each."""
    groups: dict[tuple[str, ...], list[tuple[Placed, StoredFigure]]] = {}
    unreached: dict[tuple[str, str | None], set[int]] = defaultdict(set)
    for one in figures:
        if (place := placed.get(one.run_id)) and place.baseline != place.candidate:
            machine = place.machine if one.baseline is None else ""
            name = (one.workload, one.key or "", one.metric, one.unit, machine)
            groups.setdefault(name, []).append((place, one))
            if place.baseline is not None and not one.is_timed:
                unreached[one.workload, one.benchmark] |= {*range(place.baseline, place.candidate)}
    found = []
    for (*_, host), group in sorted(groups.items()):
        group.sort(key=lambda pair: pair[0].candidate)
        same = unreached[group[-1][1].workload, group[-1][1].benchmark]
        found.append(_unpaired(group, line) if host else _paired(group, line, same))
    return found


@dataclass(frozen=True)
class _Course:
    model: StoredFigure
    commits: list[str]
    values: list[float]

    @property
    def threshold(self) -> float:
        return math.log1p(max(self.model.threshold_percent, 0) / 100)

    def matters(self, start: int, end: int, change: float) -> bool:
        floor = METRICS[self.model.metric].floor if self.model.metric in METRICS else 0
        return abs(change) >= self.threshold and abs(self.values[end] - self.values[start]) >= floor

    def change(
        self, kind: Literal["step", "creep"], start: int, end: int, size: float, proved: bool
    ) -> Change:
        percent = 100 * math.expm1(min(size, _MOST_LOG)) if self.values[end] else -100
        return Change(
            kind=kind,
            since=self.commits[start],
            commit=self.commits[end],
            percent_change=percent if self.values[start] else None,
            worse=(size > 0) != bool(self.model.higher_is_better),
            proved=proved,
        )

    def trend(self, host: str | None, gaps: set[int], changes: list[Change]) -> Trend:
        order = {commit: at for at, commit in enumerate(self.commits)}
        return Trend(
            workload=self.model.workload,
            benchmark=self.model.benchmark,
            metric=self.model.metric,
            unit=self.model.unit,
            higher_is_better=bool(self.model.higher_is_better),
            evidence="paired" if host is None else "unpaired",
            host=host,
            points=[
                Point(commit=commit, value=self.values[at], gap=at in gaps)
                for commit, at in order.items()
            ],
            changes=sorted(changes, key=lambda change: order[change.commit]),
            threshold_percent=self.model.threshold_percent,
        )


def _log(value: float) -> float:
    """Counts may be zero. As in a verdict, that is taken as a half."""
    return math.log(value or 0.5)


def _unpaired(group: list[tuple[Placed, StoredFigure]], line: Sequence[Commit]) -> Trend:
    """It has no steps: on a busy machine, a search for them finds mostly the machine's own."""
    by_commit: dict[str, list[float]] = {}
    for place, one in group:
        by_commit.setdefault(line[place.candidate].commit, []).append(one.value)
    place, model = group[-1]
    course = _Course(model, list(by_commit), [median(values) for values in by_commit.values()])
    return course.trend(place.host, set(), [])


def _paired(
    group: list[tuple[Placed, StoredFigure]], line: Sequence[Commit], same: set[int]
) -> Trend:
    """`same` has the places whose next commit does not reach the benchmark. A check then gives
    only its time a row, but its counts have not changed either.
    """
    pairs = [(place.baseline or 0, place.candidate) for place, _ in group]
    places = {at: index for index, at in enumerate(sorted({at for pair in pairs for at in pair}))}
    links, proved, measured = [], {}, dict[int, float]()
    timed, still_open = list[tuple[int, float]](), set[int]()
    sources: dict[tuple[str, str], tuple[str, StoredFigure]] = {}
    for (old, new), (place, one) in zip(pairs, group, strict=True):
        start, end = places[old], places[new]
        change = _log(one.value) - _log(one.baseline or 0)
        low, high = (_log(max(1 + (e or 0) / 100, 0)) for e in (one.low_percent, one.high_percent))
        is_open = one.verdict == "inconclusive"
        error = _ROUGHLY if is_open and one.low_percent is None else (high - low) / (2 * _ERRORS)
        links.append(Link(start, end, change, error))
        measured = {start: one.baseline or 0, end: one.value} | measured
        timed += [(start, one.baseline or 0)] if one.is_timed else []
        if is_open and end == start + 1:
            still_open.add(end)
        pair = line[old].commit, line[new].commit
        if one.verdict in _MOVED or pair not in sources:
            sources[pair] = place.folder, one
        if one.verdict in _MOVED:
            proved[min(start, end), max(start, end)] = change if start < end else -change
    compared = set(pairs)
    links += (
        Link(places[old], places[new], 0, 0)
        for old, new in pairwise(places)
        if (old, new) not in compared and same.issuperset(range(old, new))
    )
    chain, last = Chain(len(places), links), len(places) - 1
    # From the first figure on, so that a new comparison leaves the earlier points where they are.
    levels = levels_so_far(len(places), links)
    first, scale = timed[0] if timed else (links[0].start, measured[links[0].start])
    values = [
        measured[at] and math.exp(min(_log(scale) + levels[at] - levels[first], _MOST_LOG))
        for at in places.values()
    ]
    course = _Course(group[-1][1], [line[at].commit for at in places], values)
    sizes = _steps(course, chain, proved, still_open)
    changes = [
        course.change("step", at - 1, at, size, (at - 1, at) in proved)
        for at, size in sizes.items()
    ]
    gaps = {at for at in range(1, last + 1) if not chain.linked(at - 1, at)}
    direct = {max(link[:2]) for link in links if abs(link.end - link.start) == 1}
    changes += _creep(course, chain, proved, sizes, gaps, direct)
    return course.trend(None, gaps, [_sourced(change, sources) for change in changes])


def _sourced(change: Change, sources: Mapping[tuple[str, str], tuple[str, StoredFigure]]) -> Change:
    if (change.since, change.commit) not in sources:
        return change
    folder, one = sources[change.since, change.commit]
    low, high, size = one.low_percent, one.high_percent, change.percent_change
    # The interval is the median's, and says nothing of a tail or of what steps leave over.
    if low is None or high is None or size is None or not low - 1e-6 <= size <= high + 1e-6:
        low = high = None
    return replace(change, folder=folder, low_percent=low, high_percent=high)


def _steps(
    course: _Course,
    chain: Chain,
    proved: dict[tuple[int, int], float],
    still_open: set[int],
) -> dict[int, float]:
    """A lead is a clear link, or an open comparison that is too large to be drawn as no change."""
    leads = {
        at: size
        for at in range(1, len(course.values))
        if course.matters(at - 1, at, size := chain.change(at - 1, at))
        if abs(size) > _ERRORS * chain.error(at - 1, at)
        or (at in still_open and abs(size) >= _STANDS_OUT * course.threshold)
    }
    return leads | {end: size for (start, end), size in proved.items() if end == start + 1}


def _creep(
    course: _Course,
    chain: Chain,
    proved: dict[tuple[int, int], float],
    sizes: dict[int, float],
    gaps: set[int],
    direct: set[int],
) -> Iterator[Change]:
    """Yield what the steps leave unexplained: first of proved spans, then of the chain since.
    `direct` are the places that a comparison links to the one before."""

    def located(start: int, end: int, size: float, sure: bool) -> Change:
        """It has crept only if every commit was looked at, and none has most of it."""
        inner = [at for at in range(start + 1, end + 1) if at not in sizes]
        if blind := [at for at in inner if at not in direct]:
            return course.change("step", blind[0] - 1, blind[-1], size, sure)
        most = max(inner, key=lambda at: chain.change(at - 1, at) / size, default=end)
        if chain.change(most - 1, most) / size > _MOSTLY:
            return course.change("step", most - 1, most, size, proved=False)
        return course.change("creep", start, end, size, sure)

    since = 0
    for (start, end), whole in sorted(proved.items()):
        inside = [at for at in sizes if start < at <= end]
        rest = whole - sum(sizes[at] for at in inside)
        error = math.hypot(*(chain.error(at - 1, at) for at in inside), chain.error(start, end))
        clear = not inside or abs(rest) > _ERRORS * error
        if start >= since and end > start + 1 and clear and course.matters(start, end, rest):
            since = end
            yield located(start, end, rest, not inside)
    start, end = max(since, 0, *sizes, *gaps), len(course.values) - 1
    size = chain.change(start, end)
    clear = abs(size) > _ERRORS * chain.error(start, end)
    if end > start + 1 and clear and course.matters(start, end, size):
        yield located(start, end, size, False)
