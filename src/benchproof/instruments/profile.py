"""The differential profile: rounds under a profiler until the growth has been accounted for."""

import gzip
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from benchproof.instruments import perf_record, python_probe, stack_files
from benchproof.instruments.blame import FEWEST_ROUNDS, Anchor, Pair, blame, merged
from benchproof.instruments.edits import NATIVE
from benchproof.instruments.rerun import Missing, Rerun, read_output
from benchproof.model.evidence import FunctionChange
from benchproof.model.manifest import SIDES
from benchproof.model.stacks import Profile

_PERF_ROUND_SECONDS = 0.25
_FIRST_LOOK_SECONDS = 2
_ACCOUNTED = 0.6
_LONGER = 1.5  # than any other instrument


def profile(rerun: Rerun) -> None:
    """Python's own sampler, or perf where the time or the edits are in native code."""
    if rerun.row.metric == "instructions":
        raise Missing("it explains a time, and only instructions were counted")
    if rerun.time is None or (rerun.row.unit == "bytes" and rerun.time.verdict == "unchanged"):
        raise Missing("")
    first, seconds = _python_round(rerun, 0), rerun.process_seconds
    if (
        rerun.row.benchmark
        and not rerun.took_turns
        and (rerun.reported("candidate") > 1 or rerun.unfiltered)
    ):
        raise Missing("its harness cannot be told to run one benchmark alone")
    python = all(first) and (bool(rerun.row.benchmark) or sum(first[1].values()) > seconds * 0.25e9)
    if python:
        _measure(rerun, "python", _python_round)
    native_edits = any(Path(file).suffix in NATIVE for file, _ in rerun.edits.values())
    if not python or (
        native_edits and not any(f.blamed and f.edited for f in rerun.found.functions)
    ):
        perf_record.check_perf()
        _measure(rerun, "perf", _perf_round)


def _measure(rerun: Rerun, profiler: str, play: Callable[[Rerun, int], Pair]) -> None:
    assert rerun.time
    started, look = time.monotonic(), FEWEST_ROUNDS
    growth = rerun.time.candidate - rerun.time.baseline
    # A harness runs until it has enough samples, and a serial round feels two speeds.
    absolute = rerun.manner.at_once and (
        rerun.row.benchmark is None or (rerun.took_turns and profiler == "python")
    )
    anchor = None if absolute else _anchor(rerun)
    taken: list[Pair] = []
    functions: list[FunctionChange] = []
    while True:
        pair = play(rerun, len(taken) + 1)
        if not all(pair):
            raise Missing(f"the {profiler} profiler took no sample")
        taken.append(pair)
        elapsed = time.monotonic() - started
        late = elapsed > rerun.seconds * _LONGER and len(taken) >= FEWEST_ROUNDS
        if late or (len(taken) >= look and elapsed > _FIRST_LOOK_SECONDS):
            rounds = _mended(taken) if profiler == "perf" else taken
            rounds = _no_longer_than(rerun.time.baseline, rounds) if absolute else rounds
            sign = -1 if rerun.time.verdict == "improved" else 1
            functions = blame(rounds, rerun.edits, anchor, rerun.time.threshold_percent / 200, sign)
            blamed = abs(sum(one.growth_ns for one in functions if one.blamed))
            if late or (blamed and blamed >= _ACCOUNTED * abs(growth)):
                break
            look = len(rounds) * 3 // 2
    found = rerun.found
    if any(one.blamed for one in functions) or not found.functions:
        found.functions, found.profiler, found.design = functions, profiler, rerun.manner.name
        found.rounds = len(rounds)
    means = {side: merged([pair[at] for pair in rounds]) for at, side in enumerate(SIDES)}
    files = [(f"{profiler}.{side}.folded", stack_files.folded(means[side])) for side in SIDES]
    files.append((f"{profiler}.speedscope.json", stack_files.speedscope(rerun.job.name, means)))
    rerun.keep(profiler, "host_profiler", files)


def _no_longer_than(baseline: float, rounds: list[Pair]) -> list[Pair]:
    """The machine may be slower now than for the verdict; a part must not outgrow its whole."""
    scale = min(baseline / fmean(sum(old.values()) for old, _ in rounds), 1)
    return [
        ({s: t * scale for s, t in a.items()}, {s: t * scale for s, t in b.items()})
        for a, b in rounds
    ]


def _mended(rounds: list[Pair]) -> list[Pair]:
    old, new = (
        perf_record.stitched(list(side), merged(side)) for side in zip(*rounds, strict=True)
    )
    return list(zip(old, new, strict=True))


def _anchor(rerun: Rerun) -> Anchor:
    row = rerun.time
    assert row
    width = (row.high_percent or 0) - (row.low_percent or 0)
    # The verdict's interval is some four standard errors to each side.
    return Anchor(row.baseline, row.candidate, row.baseline * width / 800)


def _python_round(rerun: Rerun, _number: int) -> Pair:
    folders = rerun.play(
        python_probe.probed(rerun, "time"), rerun.manner, pinned=rerun.manner.at_once
    )
    old, new = (
        _of_interest(rerun, python_probe.read_stacks(rerun, side, folders[side])) for side in SIDES
    )
    return old, new


def _perf_round(rerun: Rerun, number: int) -> Pair:
    programs = rerun.job.programs.values()
    once = rerun.row.benchmark or any(p.stdin or p.prepare or p.conclude for p in programs)
    repeats = 1 if once else max(round(_PERF_ROUND_SECONDS / rerun.process_seconds), 1)
    waits = any(p.usage.blocked_ns > p.usage.cpu_ns / 100 for p in rerun.rounds[-1].processes)
    wrap = perf_record.recorded(repeats, waits)
    folders = rerun.play(wrap, rerun.manner, pinned=rerun.manner.at_once)
    for process in [perf_record.script(folder) for folder in folders.values()]:
        process.wait()
    texts = {side: read_output(folders[side] / "script") for side in SIDES}
    kept = [(f"perf.{side}.{number}.txt.gz", gzip.compress(texts[side], 1)) for side in SIDES]
    rerun.keep("perf", "host_profiler", kept)
    old, new = (
        _of_interest(
            rerun,
            perf_record.read_script(texts[s].decode(errors="replace"), rerun.root(s), repeats),
        )
        for s in SIDES
    )
    return old, new


def _of_interest(rerun: Rerun, whole: Profile) -> Profile:
    """For one benchmark of another harness, not the harness's own starting and reporting."""
    if rerun.row.benchmark is None or rerun.took_turns:
        return whole
    return {
        s: t for s, t in whole.items() if any(f.own and f.name != "<module>" for f in s)
    } or whole
