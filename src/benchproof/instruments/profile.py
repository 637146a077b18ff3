"""The differential profile: rounds under a profiler until the growth has been accounted for."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path

from msgspec.structs import replace

from benchproof.instruments import perf_record, stack_files
from benchproof.instruments.blame import FEWEST_ROUNDS, Anchor, Pair, blame, blended, merged, scaled
from benchproof.instruments.edits import edit_of, edited_lines
from benchproof.instruments.outline import TOP
from benchproof.instruments.rerun import Missing, Profiler, Rerun, Wrap
from benchproof.measure.dispatcher import OutOfTime
from benchproof.measure.runner import TOGETHER
from benchproof.model.evidence import FunctionChange, Unavailable
from benchproof.model.manifest import SIDES, Side
from benchproof.model.stacks import Profile

_PERF_ROUND_SECONDS = 0.25
_FIRST_LOOK_SECONDS = 2
_ACCOUNTED = 0.6
_LONGER = 1.5  # than any other instrument
_FEWEST_WHEN_CUT = 2
_SYMBOLS = "a build with debug information (-g) that is not stripped"


def profile(rerun: Rerun) -> None:
    """Profile with the runtime's profiler, or perf where the time or the edits are native code."""
    if rerun.row.metric == "instructions":
        raise Missing("it explains a time, and only instructions were counted")
    if rerun.time is None and not rerun.job.kind.is_its_process:
        raise Missing("it explains a request's time, and this figure is the whole server's")
    if rerun.time is None:
        raise Missing("it explains a time, and none was measured")
    if rerun.row.unit == "bytes" and rerun.time.verdict == "unchanged":
        raise Missing("")
    edited = {Path(file).suffix for file, _ in rerun.edits.values()}
    own = next((one for one in rerun.profilers if one.claims and one.claims(rerun)), None)
    if own := own or _fitting(rerun, edited):
        _measure(rerun, own.name, partial(_round, own, own.probed(rerun)))
    native = any(rerun.syntaxes[ending].native for ending in edited) and not (own and own.claims)
    if not own or (native and not any(f.blamed and f.edited for f in rerun.found.functions)):
        perf_record.check_perf()
        _measure(rerun, "perf", _perf_round)


def _fitting(rerun: Rerun, edited: set[str]) -> Profiler | None:
    """Choose a profiler from one round under all, preferring one whose language was edited."""
    profilers = [one for one in rerun.profilers if not one.claims]
    wraps = [one.probed(rerun) for one in profilers]
    folders = rerun.play(
        lambda launch, folder: reduce(lambda one, wrap: wrap(one, folder), wraps, launch),
        rerun.style,
    )
    if (
        rerun.row.benchmark
        and not rerun.took_turns
        and (rerun.reported("candidate") > 1 or rerun.unfiltered)
    ):
        raise Missing("its harness cannot be told to run one benchmark alone")
    least = 0 if rerun.row.benchmark else rerun.process_seconds * 0.25e9
    found = []
    for one in profilers:
        profiles = one.read(rerun, folders)
        rank = (bool(edited.intersection(one.endings)), sum(profiles["candidate"].values()))
        if all(profiles.values()) and (rank[0] or rank[1] > least):
            found.append((rank, one))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _measure(rerun: Rerun, profiler: str, play: Callable[[Rerun, int], Pair]) -> None:
    """Profile until the growth is explained or time is up, keeping what the budget allowed."""
    assert rerun.time
    started, look = time.monotonic(), FEWEST_ROUNDS
    growth = abs(rerun.time.candidate - rerun.time.baseline)
    taken: list[Pair] = []
    while True:
        try:
            pair = play(rerun, len(taken) + 1)
        except (OutOfTime, KeyboardInterrupt):
            if len(taken) >= _FEWEST_WHEN_CUT:
                _keep(rerun, profiler, *_judged(rerun, profiler, taken))
            raise
        if not all(pair):
            raise Missing(f"the {profiler} profiler took no sample")
        taken.append(pair)
        elapsed = time.monotonic() - started
        late = elapsed > rerun.seconds * _LONGER and len(taken) >= FEWEST_ROUNDS
        if late or (len(taken) >= look and elapsed > _FIRST_LOOK_SECONDS):
            rounds, functions = _judged(rerun, profiler, taken)
            blamed = abs(sum(one.growth_ns for one in functions if one.blamed))
            if late or (blamed and blamed >= _ACCOUNTED * growth):
                _keep(rerun, profiler, rounds, functions)
                return
            look = len(rounds) * 3 // 2


def _judged(
    rerun: Rerun, profiler: str, taken: list[Pair]
) -> tuple[list[Pair], list[FunctionChange]]:
    assert rerun.time
    # A harness runs until it has enough samples, and a serial round feels two speeds.
    own_clock = any(one.own_clock for one in rerun.profilers if one.name == profiler)
    absolute = rerun.style.at_once and (
        (profiler == "perf" and rerun.row.benchmark is None)
        or (own_clock and (rerun.row.benchmark is None or rerun.took_turns))
    )
    rounds = _mended(taken) if profiler == "perf" else taken
    sign = -1 if rerun.time.verdict == "improved" else 1
    anchor = None if absolute else _anchor(rerun)
    rounds = scaled(rounds, anchor, rerun.time.baseline)
    return rounds, blame(rounds, rerun.edits, anchor, rerun.time.threshold_percent / 200, sign)


def _keep(rerun: Rerun, profiler: str, rounds: list[Pair], functions: list[FunctionChange]) -> None:
    found = rerun.found
    means = {side: merged([pair[at] for pair in rounds]) for at, side in enumerate(SIDES)}
    share = _share(rerun, functions, means)
    if any(one.blamed for one in functions) or not found.functions:
        fitted = (_shrunk(one, share) for one in functions)
        found.functions = [_with_line(rerun, one, means["candidate"]) for one in fitted]
        found.profiler, found.design, found.rounds = profiler, rerun.style.name, len(rounds)
    seen = {frame.key for mean in means.values() for stack in mean for frame in stack}
    if {name for _, name in rerun.edits} - {TOP} and seen.isdisjoint(rerun.edits):
        reason = f"{profiler} saw none of the edited functions run"
        remedy = _SYMBOLS if profiler == "perf" else None
        found.unavailable.append(Unavailable(instrument="edits", reason=reason, remedy=remedy))
    drawn = means | {"candidate": blended(means["baseline"], means["candidate"], share)}
    files = [(f"{profiler}.{side}.folded", stack_files.folded(drawn[side])) for side in SIDES]
    files.append((f"{profiler}.speedscope.json", stack_files.speedscope(rerun.job.name, means)))
    rerun.keep(profiler, files)


def _share(rerun: Rerun, functions: list[FunctionChange], means: dict[Side, Profile]) -> float:
    """Return how much of the profiles' change to show, in the table as in the flame graph.

    A profiler may magnify a change, and a cause must not be larger than what it explains.
    """
    assert rerun.time
    old, new = (sum(means[side].values()) for side in SIDES)
    seen = max(new - old, sum(one.growth_ns for one in functions if one.blamed))
    share = (rerun.time.candidate - rerun.time.baseline) / seen if seen > 0 else 1
    return share if rerun.time.verdict == "regressed" and 0 < share < 1 else 1


def _shrunk(one: FunctionChange, share: float) -> FunctionChange:
    growth, noise = one.growth_ns * share, one.noise_ns * share
    return replace(one, candidate_ns=one.baseline_ns + growth, growth_ns=growth, noise_ns=noise)


def _with_line(rerun: Rerun, function: FunctionChange, candidate: Profile) -> FunctionChange:
    if not function.edited:
        return function
    old, new = (rerun.root(side) / function.file for side in SIDES)
    edited = edited_lines(old, new)
    times: Counter[int] = Counter()
    for stack, spent in candidate.items():
        lines = {frame.at for frame in stack if frame.key == (function.file, function.function)}
        times.update(dict.fromkeys(edited & lines, round(spent)))
    return replace(
        function,
        hottest_line=max(times, key=times.__getitem__, default=None),
        edited_lines=edit_of(old, new, function.line or 0, rerun.syntaxes),
    )


def _mended(rounds: list[Pair]) -> list[Pair]:
    old, new = (
        perf_record.stitched(list(side), merged(side)) for side in zip(*rounds, strict=True)
    )
    return list(zip(old, new, strict=True))


def _anchor(rerun: Rerun) -> Anchor:
    row = rerun.time
    assert row
    # The verdict's interval is some four standard errors to each side. Only the end that is nearer
    # to no change can put a growth in doubt.
    change = row.percent_change or 0
    end = row.high_percent if change < 0 else row.low_percent
    return Anchor(row.baseline, row.candidate, row.baseline * abs(change - (end or 0)) / 400)


def _round(profiler: Profiler, wrap: Wrap, rerun: Rerun, _number: int) -> Pair:
    """Profile one round. Without `own_clock` it gives only shares, so needs no shared CPU."""
    style = TOGETHER if profiler.claims else rerun.style
    folders = rerun.play(wrap, style, pinned=profiler.own_clock and style.at_once)
    profiles = profiler.read(rerun, folders)
    old, new = (_of_interest(rerun, profiles[side]) for side in SIDES)
    return old, new


def _perf_round(rerun: Rerun, number: int) -> Pair:
    programs = rerun.job.programs.values()
    once = rerun.row.benchmark or any(p.stdin or p.prepare or p.conclude for p in programs)
    repeats = 1 if once else max(round(_PERF_ROUND_SECONDS / rerun.process_seconds), 1)
    waits = rerun.job.kind.is_its_process and any(
        p.usage.blocked_ns > p.usage.cpu_ns / 100 for p in rerun.rounds[-1].processes
    )
    wrap = perf_record.recorded(repeats, waits)
    folders = rerun.play(wrap, rerun.style, pinned=rerun.style.at_once)
    texts = perf_record.script(rerun, folders)
    kept = [(f"perf.{s}.{number}.txt.gz", texts[s].encode()) for s in SIDES]
    rerun.keep("perf", kept)
    old, new = (
        _of_interest(rerun, perf_record.read_script(texts[s], rerun.root(s), repeats))
        for s in SIDES
    )
    return old, new


def _of_interest(rerun: Rerun, whole: Profile) -> Profile:
    """Drop a foreign harness's own starting and reporting from the profile of one benchmark."""
    if rerun.row.benchmark is None or rerun.took_turns:
        return whole
    return {s: t for s, t in whole.items() if any(f.own and f.name != TOP for f in s)} or whole
