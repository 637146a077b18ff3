"""Stacks of native code from `perf record`, by its cpu-clock event, which needs no hardware."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from benchproof.instruments.rerun import Missing, Rerun, TooSlow, Wrap, require
from benchproof.measure.launcher.messages import Launch
from benchproof.model.evidence import Unavailable
from benchproof.model.manifest import Side
from benchproof.model.stacks import Frame, Key, Profile

_PERIOD_NS, _INLINE_SECONDS = 500_000, 8
# The work grows with the square of each.
_MOST_FRAMES, _MOST_BRACKET_LEVELS = 2048, 256
_REPEAT = 'n=$1; shift; while [ "$n" -gt 0 ]; do "$@" || exit; n=$((n - 1)); done'
_HEAD = re.compile(r"\s*(\d+)\s+(\d{1,20}(?:\.\d+)?):\s+(.*)")
_FRAME = re.compile(r"(?=.*\)$)\s+([0-9a-f]+) (.*) \((.*)\)")
_CLONE = re.compile(
    r"(\.(isra|constprop|part|cold|lto_priv|llvm)(\.\d+)?){1,20}$|::h[0-9a-f]{16}$|@.*$|\.abi0$"
)
_KERNEL, _ASLEEP = (Frame(("", name), "", None, own=False) for name in ("[kernel]", "[asleep]"))
_BRACKETS = re.compile(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
# What Go, and C++ for a lambda, add to the name of the function around a closure.
_CLOSURE = re.compile(r"(\.(func|gowrap|deferwrap)\d+(\.\d+)*)+$|-(fm|range\d+)$|::::operator$")
_WAITS_FOR_A_CHILD = re.compile(r"(?<![a-z])(wait(4|id|pid)|sigsuspend|vfork)")


def check_perf() -> None:
    require("perf", "sudo apt-get install linux-perf")
    if not _permitted("cpu-clock"):
        raise Missing("perf is not permitted here", "sudo sysctl kernel.perf_event_paranoid=1")


def _permitted(event: str) -> bool:
    command = ["perf", "stat", "-e", event, "true"]
    return not subprocess.run(command, capture_output=True, check=False).returncode


def recorded(repeats: int, waits: bool) -> Wrap:
    """Run a short program `repeats` times under one perf. With `waits`, follow sleeps too."""
    # By default only root may see the kernel, and asking for its frames is then refused outright.
    only_ours = [] if _permitted("cpu-clock:k") else ["--user-callchains"]
    options = ["-q", "-B", "-N", "--no-bpf-event", *only_ours, "--call-graph=dwarf,4096"]
    events = ["-e", f"cpu-clock/period={_PERIOD_NS}/"]
    if waits:
        events += ["-e", "context-switches/period=1/", "--switch-events"]

    def wrap(launch: Launch, folder: Path) -> Launch:
        repeated = launch.under("/bin/sh", "-c", _REPEAT, "sh", repeats)
        return repeated.under("perf", "record", *options, "-o", folder / "data", *events, "--")

    return wrap


def script(rerun: Rerun, folders: dict[Side, Path], *flags: str) -> dict[Side, str]:
    """Convert perf's data to text. Only that is kept, since the data holds stack memory."""
    fields = "tid,time,event,ip,sym,dso"
    command: tuple[str, ...]
    command = ("perf", "script", "-i", "data", "-F", fields, "--ns", "--show-switch-events")
    command += flags
    if rerun.inlines:
        with suppress(TooSlow):
            return rerun.convert(command, folders, _INLINE_SECONDS)
        rerun.inlines = False
        reason = "inlined functions count as their callers, since looking them up took too long"
        rerun.found.unavailable.append(Unavailable(instrument="profile", reason=reason))
    return rerun.convert((*command, "--no-inline"), folders)


def read_script(text: str, root: Path, repeats: int) -> Profile:
    profile: Profile = defaultdict(float)
    last: dict[str, tuple[Frame, ...]] = {}
    asleep: dict[str, float] = {}
    for thread, time, event, stack in _events(text, str(root)):
        if event.startswith("cpu-clock") and stack:
            profile[stack] += _PERIOD_NS / repeats
        elif event.startswith("context-switches"):
            last[thread] = stack
        elif event.startswith("PERF_RECORD_SWITCH OUT") and "preempt" not in event:
            asleep[thread] = time
        elif event.startswith("PERF_RECORD_SWITCH IN") and thread in asleep:
            since, stack = asleep.pop(thread), last.get(thread, ())
            if time > since and (callers := tuple(frame for frame in stack if frame != _KERNEL)):
                profile[*callers, _ASLEEP] += (time - since) * 1e9 / repeats
    return profile


def without_waits_for_children(profile: Profile) -> Profile:
    """Drop the waits for children, which would count the children's time again."""
    return {
        stack: time
        for stack, time in profile.items()
        if stack[-1] != _ASLEEP or not any(_WAITS_FOR_A_CHILD.search(f.name) for f in stack)
    }


def stitched(profiles: list[Profile], pooled: Profile) -> list[Profile]:
    """Add callers to the stacks that perf could not unwind out of a library. That befalls whole
    processes, depending on their addresses. Such a stack's time is shared among the ways in which
    the other processes reached the same function."""
    ways: dict[Key, Profile] = defaultdict(lambda: defaultdict(float))
    for stack, time in pooled.items():
        first_own = next((at for at, frame in enumerate(stack) if frame.own), len(stack))
        for at in range(first_own + 1, len(stack)):
            if not stack[at].own and stack[at] != _KERNEL:
                ways[stack[at].key][stack[:at]] += time
    mended = []
    for profile in profiles:
        whole: Profile = defaultdict(float)
        for stack, time in profile.items():
            own = any(frame.own for frame in stack)
            if not own and (callers := ways.get(stack[0].key)):
                total = sum(callers.values())
                for caller, share in callers.items():
                    whole[caller + stack] += time * share / total
            elif own or stack[-1] != _ASLEEP:  # a shell's wait would count the program's time again
                whole[stack] += time
        mended.append(whole)
    return mended


def _events(text: str, root: str) -> Iterator[tuple[str, float, str, tuple[Frame, ...]]]:
    head, lines = None, list[str]()
    for line in (*text.split("\n"), "0 0: end"):
        if line.startswith("\t"):
            lines.append(line)
        elif found := _HEAD.match(line):
            if head:
                yield head[1], float(head[2]), head[3], _stack(tuple(lines[:_MOST_FRAMES]), root)
            head, lines = found, []


@lru_cache(maxsize=65536)
def _stack(lines: tuple[str, ...], root: str) -> tuple[Frame, ...]:
    rows = [found.groups() for found in map(_FRAME.fullmatch, reversed(lines)) if found]
    # An inlined function is listed at the address of the one that holds it.
    binaries = {address: binary for address, _, binary in rows if binary != "inlined"}
    frames: list[Frame] = []
    for address, symbol, _ in rows:
        binary = binaries.get(address, "")
        if binary.startswith("[kernel"):
            frames.append(_KERNEL)
            break
        file = Path(binary).name
        if symbol != "[unknown]" or not frames:
            name = f"[{file}]" if symbol == "[unknown]" else _function(symbol)
            # Go links its runtime into the program, and that has idle threads of its own.
            own = binary.startswith(f"{root}/") and not symbol.startswith("runtime.")
            frames.append(Frame(("", name), file, None, own))
    return tuple(frames)


def _function(symbol: str) -> str:
    """Return the name in the source, without namespaces, arguments or the compiler's suffixes."""
    name = _CLONE.sub("", symbol)
    for _ in range(_MOST_BRACKET_LEVELS):
        name, removed = _BRACKETS.subn("", name)
        if not removed:
            break
    parts = re.split(r"::|\.", _CLOSURE.sub("", name.removesuffix(" const")))
    return next(filter(None, map(str.strip, reversed(parts))), symbol)
