"""Stacks of one Go benchmark, from Go's own profiler."""

import json
import math
import re
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from benchproof.importers.go import QUALIFIED
from benchproof.instruments.places import Places
from benchproof.instruments.rerun import Profiler, Rerun, Wrap
from benchproof.measure.launcher.messages import Launch
from benchproof.model.manifest import SIDES, Side
from benchproof.model.stacks import Frame, Profile
from benchproof.runtimes.go.binary import GoTest, cpus_of, filter_of
from benchproof.runtimes.go.command import order_of

_ROUND_NS = 700e6
# The testing package asks for 100 samples a second, unless a rate has been set before.
_FASTER = 'package {}\nimport "runtime"\nfunc init() {{ runtime.SetCPUProfileRate(1000) }}\n'
_SAMPLE = re.compile(r"(?m)^ +\d+ +(\d+): ([\d ]+)$")
_PLACE = re.compile(r"(?m)^ +(?:(\d+): 0x\w+ (?:M=\d+ )?)?(\S.*?) (/.*?|\S+?):(\d+)(?::\d+)? s=")
_TIMED = ("testing.(*B).runN", "testing.(*B).RunParallel")


def applies(rerun: Rerun) -> bool:
    return bool(rerun.row.benchmark and order_of(rerun.job.programs["candidate"], rerun.scratch))


def probed(rerun: Rerun) -> Wrap:
    """Build each side's test binary for profiling. Both make the same number of calls."""
    order = order_of(rerun.job.programs["candidate"], rerun.scratch)
    named = QUALIFIED.fullmatch(rerun.row.benchmark or "")
    assert order and named and rerun.time
    package, name = named.groups()
    homes = {side: _build(rerun, order, package, side) for side in SIDES}
    flags = [*order.test_flags, "-test.run=^$", f"-test.bench={filter_of(name)}"]
    flags += [f"-test.cpu={cpus_of(order, name)}", "-test.count=1"]
    flags.append(f"-test.benchtime={math.ceil(_ROUND_NS / rerun.time.baseline)}x")

    def wrap(launch: Launch, folder: Path) -> Launch:
        binary = f"{rerun.scratch}/{folder.name}.test"
        command = (binary, *flags, f"-test.cpuprofile={folder}/cpu")
        return replace(launch, command=command, cwd=homes[SIDES[folder.name == "c"]])

    return wrap


def read_stacks(rerun: Rerun, folders: dict[Side, Path]) -> dict[Side, Profile]:
    order = order_of(rerun.job.programs["candidate"], rerun.scratch)
    assert order
    texts = rerun.convert((order.go, "tool", "pprof", "-symbolize=none", "-raw", "cpu"), folders)
    return {side: parse(text, rerun.places[side]) for side, text in texts.items()}


def parse(text: str, places: Places) -> Profile:
    samples, _, listed = text.partition("\nLocations\n")
    locations: dict[str, list[Frame]] = {}
    frames: list[Frame] = []
    for number, name, file, line in _PLACE.findall(listed):
        if number:  # the lines after it are the functions that it was inlined into
            frames = locations[number] = []
        frames.append(places.frame(name, file, int(line), int(line)))
    profile: Profile = defaultdict(float)
    for time, numbers in _SAMPLE.findall(samples):
        stack = [frame for number in numbers.split() for frame in locations.get(number, ())]
        inside = next((at for at, f in enumerate(stack) if f.name.startswith(_TIMED)), len(stack))
        if inside:
            profile[tuple(reversed(stack[:inside]))] += int(time)
    return profile


def _build(rerun: Rerun, order: GoTest, package: str, side: Side) -> str:
    """Build the side's test binary, and return the package's folder."""
    place = {side: rerun.job.programs[side].cwd}
    flags = [flag for flag in order.build_flags if flag != "-trimpath"]
    listing = (order.go, "list", *flags, "-f", "{{.Name}} {{.Dir}}", package)
    name, _, home = rerun.convert(listing, place)[side].strip().partition(" ")
    (source := rerun.scratch / "rate.go").write_text(_FASTER.format(name))
    overlay = rerun.scratch / "overlay.json"
    overlay.write_text(json.dumps({"Replace": {f"{home}/benchproof_test.go": str(source)}}))
    binary = f"{rerun.scratch}/{side[0]}.test"
    build = (
        order.go,
        "test",
        "-c",
        "-vet=off",
        "-o",
        binary,
        f"-overlay={overlay}",
        *flags,
        package,
    )
    rerun.convert(build, place, seconds=rerun.job.timeout)
    return home


PROFILER = Profiler("pprof", [".go"], probed, read_stacks, claims=applies)
