"""Stacks of JVM processes, from the JDK's flight recorder."""

import re
import shutil
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from benchproof.instruments.places import Places
from benchproof.instruments.rerun import Missing, Profiler, Rerun, Wrap
from benchproof.measure.launcher.messages import Launch
from benchproof.model.manifest import Side
from benchproof.model.stacks import Frame, Profile

_INTERVAL_NS = 1_000_000
_SETTINGS = """<?xml version="1.0" encoding="UTF-8"?>
<configuration version="2.0"><event name="jdk.ExecutionSample">
<setting name="enabled">true</setting><setting name="period">1 ms</setting>
</event><event name="jdk.NativeMethodSample">
<setting name="enabled">true</setting><setting name="period">1 ms</setting>
</event></configuration>
"""
# Without the first two, inlined code is charged to the nearest safepoint.
_OPTIONS = "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"
_EVENT = re.compile(r"jdk\.(?:Execution|NativeMethod)Sample")
_FRAME = re.compile(r"(?m)^ +(\S+)\.([^\s.(]+)\(.*\)(?: +line: +(\d+))?")


def probed(rerun: Rerun) -> Wrap:
    (settings := rerun.scratch / "samples.jfc").write_text(_SETTINGS)

    def wrap(launch: Launch, folder: Path) -> Launch:
        recording = f'"-XX:StartFlightRecording=settings={settings},filename={folder}"'
        options = f"{launch.env.get('JAVA_TOOL_OPTIONS', '')} {_OPTIONS} {recording}"
        return replace(launch, env=launch.env | {"JAVA_TOOL_OPTIONS": options})

    return wrap


def read_stacks(rerun: Rerun, folders: dict[Side, Path]) -> dict[Side, Profile]:
    recordings = {side: sorted(folder.glob("*.jfr")) for side, folder in folders.items()}
    if not all(recordings.values()):
        return {side: {} for side in folders}
    # Each process has a recording of its own, and `jfr` cannot read them as one.
    events = "jdk.ExecutionSample,jdk.NativeMethodSample"
    printing = ("-J-XX:TieredStopAtLevel=1", "print", "--events", events, "--stack-depth", "64")
    texts = dict.fromkeys(folders, "")
    for at in range(max(map(len, recordings.values()))):
        own = {side: files[at] for side, files in recordings.items() if files[at:]}
        for file in own.values():
            file.replace(file.with_name("next.jfr"))
        printed = rerun.convert((_jfr(rerun), *printing, "next.jfr"), {s: folders[s] for s in own})
        texts |= {side: texts[side] + text for side, text in printed.items()}
    found = {side: parse(text, rerun.places[side]) for side, text in texts.items()}
    # A thread that waits in a native method is sampled too, as those of a harness's host do.
    return {side: _in_own_code(one) if rerun.row.benchmark else one for side, one in found.items()}


def _in_own_code(whole: Profile) -> Profile:
    return {stack: time for stack, time in whole.items() if any(f.own for f in stack)} or whole


def parse(text: str, places: Places) -> Profile:
    stacks = Counter(one.partition("stackTrace = [")[2] for one in _EVENT.split(text))
    sources: dict[str, list[Path]] = {}
    for file in sorted(places.root.rglob("*.java")):
        sources.setdefault(file.stem, []).append(file)
    profile: Counter[tuple[Frame, ...]] = Counter()
    for listed, count in stacks.items():
        stack = tuple(_frame(places, sources, *found) for found in reversed(_FRAME.findall(listed)))
        if stack and not any(frame.name.startswith("jdk.jfr.") for frame in stack):
            profile[stack] += count * _INTERVAL_NS
    return dict(profile)


def _frame(
    places: Places, sources: dict[str, list[Path]], kind: str, method: str, line: str
) -> Frame:
    *package, name = kind.partition("$")[0].split(".")
    ending = "/".join(["", *package, f"{name}.java"])
    # A source need not lie in its package's folder.
    declared = f"package {'.'.join(package)};".encode()
    named = sources.get(name, ())
    fitting = (f for f in named if str(f).endswith(ending) or declared in f.read_bytes())
    if not (file := str(next(fitting, ""))):
        return Frame(("", f"{kind}.{method}"), "", None, own=False)
    return places.frame(method, file, int(line or 0), int(line or 0) or None)


def _jfr(rerun: Rerun) -> str:
    env = rerun.job.programs["candidate"].env
    java = shutil.which("java", path=env.get("PATH")) or ""
    folders = (f"{env.get('JAVA_HOME')}/bin", str(Path(java).resolve().parent), env.get("PATH", ""))
    if found := shutil.which("jfr", path=":".join(folders)):
        return found
    raise Missing("the JDK's `jfr` is not installed", "sudo apt-get install default-jdk-headless")


PROFILER = Profiler("jfr", [".java"], probed, read_stacks)
