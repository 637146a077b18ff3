"""Allocations of Python processes, by memray: how many, and where more of them are made."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchproof.analysis import unpaired
from benchproof.analysis.findings import memory_finding
from benchproof.instruments.rerun import Missing, Rerun
from benchproof.model.evidence import Counter, Site
from benchproof.model.manifest import SIDES, Side
from benchproof.model.metric import ALLOCATION_METRICS, METRICS
from benchproof.model.series import Series
from benchproof.model.stacks import Frame, Key
from benchproof.runtimes.python.holders import holders
from benchproof.runtimes.python.probing import frame_of, probed

RUNS = 4
_MOST_PLACES = 5000
_MOST_SITES = 10


class Totals(NamedTuple):
    """Each side's value in each run that gave one."""

    counts: tuple[list[float], list[float]]
    sizes: tuple[list[float], list[float]]


def allocations(rerun: Rerun) -> None:
    """Grade the totals as unpaired runs are graded, and look for sites if something grew."""
    grew = (
        rerun.row.unit != "ns"
        and rerun.row.metric != "instructions"
        and rerun.row.verdict == "regressed"
    )
    if rerun.found.profiler not in (None, "python") and not (rerun.asked or grew):
        return
    if grew and rerun.row.unit == "bytes":  # first, since a budget may end the slower steps
        rerun.found.holders = holders(rerun)
    if rerun.row.benchmark is None:
        rerun.affordable(0 if grew else 30, "allocations")
        for metric, (old, new) in zip(ALLOCATION_METRICS, _totals(rerun), strict=True):
            series = Series(
                workload=rerun.job.name, benchmark=None, metric=metric, traits=METRICS[metric]
            )
            sides = [unpaired.Sample(values, RUNS, None) for values in (old, new)]
            graded = unpaired.grade(
                series, sides[0], sides[1], rerun.row.threshold_percent, gates=False
            )
            figures = {"baseline": graded.row.baseline, "candidate": graded.row.candidate}
            rerun.found.counters.append(Counter(event=metric, source="memray", **figures))
            if graded.status:
                rerun.evidence.memory_regressions.append(memory_finding(graded))
                grew = True
    if grew or (rerun.took_turns and (rerun.asked or rerun.allocates_more)):
        rerun.found.allocation_sites = _sites(rerun)


def _totals(rerun: Rerun) -> Totals:
    found = Totals(([], []), ([], []))
    for _ in range(RUNS):
        folders = rerun.play(probed(rerun, "counts"), rerun.style)
        for at, side in enumerate(SIDES):
            if captures := [_statistics(path, 1) for path, _ in _captures(folders[side])]:
                found.counts[at].append(sum(one.total_num_allocations for one in captures))
                found.sizes[at].append(sum(one.total_memory_allocated for one in captures))
        if not all(found.counts):
            raise _missing(rerun)
    return found


def _sites(rerun: Rerun) -> list[Site]:
    """Return the sites that grew most; for peak memory, by what is alive at the peak."""
    folders = rerun.play(probed(rerun, "sites"), rerun.style)
    if not all(_captures(folder) for folder in folders.values()):
        raise _missing(rerun)
    figures: dict[Key, list[float]] = defaultdict(lambda: [0.0] * 4)
    frames: dict[Key, tuple[float, Frame]] = {}
    for at, side in enumerate(SIDES):
        captures = _captures(folders[side])
        # A capture holds the command line, packed so that no secret in it can be replaced.
        lines = " ".join(_command_line(path) for path, _ in captures)
        if rerun.secrets.text(lines) == lines:
            named = [(f"memray.{side}.{n}.bin", path) for n, (path, _) in enumerate(captures, 1)]
            rerun.keep("memray", named, "allocation_trace")
        for frame, count, size in _places(rerun, side, captures):
            figures[frame.key][at] += count
            figures[frame.key][2 + at] += size
            if at and size >= frames.get(frame.key, (0,))[0]:
                frames[frame.key] = (size, frame)
    count, size = (sum(one[at] for one in figures.values()) or 1 for at in (1, 3))

    def growth(key: Key) -> float:
        one = figures[key]
        by_count = 0 if rerun.row.metric == "peak_memory" else (one[1] - one[0]) / count
        return max(by_count, (one[3] - one[2]) / size)

    grown = sorted((key for key in frames if growth(key) >= 0.005), key=growth, reverse=True)
    names = ("baseline_count", "candidate_count", "baseline_bytes", "candidate_bytes")
    return [
        Site(
            function=key[1],
            file=frames[key][1].file,
            line=frames[key][1].line,
            edited=key in rerun.edits,
            **dict(zip(names, figures[key], strict=True)),
        )
        for key in grown[:_MOST_SITES]
    ]


def _places(
    rerun: Rerun, side: Side, captures: list[tuple[Path, int]]
) -> Iterator[tuple[Frame, float, float]]:
    from memray import FileReader

    for path, calls in captures:
        if rerun.row.metric == "peak_memory":
            with FileReader(path) as reader:
                for record in reader.get_high_watermark_allocation_records():
                    stack = [
                        f for place in record.stack_trace() if (f := _site(rerun, side, *place))
                    ]
                    if stack:
                        yield (
                            next((f for f in stack if f.own), stack[0]),
                            record.n_allocations,
                            record.size,
                        )
            continue
        found = _statistics(path, _MOST_PLACES)
        counts, sizes = dict(found.top_locations_by_count), dict(found.top_locations_by_size)
        for place in counts | sizes:
            if frame := _site(rerun, side, *place):
                yield frame, counts.get(place, 0) / calls, sizes.get(place, 0) / calls


def _site(rerun: Rerun, side: Side, name: str, file: str, line: int) -> Frame | None:
    frame = frame_of(rerun, side, name, file, -max(line, 1))
    return frame and frame._replace(line=line)


def _captures(folder: Path) -> list[tuple[Path, int]]:
    """Return each capture with the number of calls that it covers."""
    return [(path, int(path.suffixes[-2][1:])) for path in sorted(folder.glob("*.memray"))]


def _command_line(path: Path) -> str:
    from memray import FileReader

    return str(FileReader(path).metadata.command_line)


def _statistics(path: Path, places: int) -> Any:
    from memray._memray import compute_statistics  # what `memray stats` runs

    return compute_statistics(str(path), num_largest=places)


def _missing(rerun: Rerun) -> Missing:
    if rerun.found.profiler == "python":
        return Missing("the measured Python has no memray", "pip install memray")
    expected = rerun.asked or rerun.row.unit != "ns"
    return Missing("allocations are traced only in Python, with memray" if expected else "")
