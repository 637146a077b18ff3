"""perf for one benchmark of Catch2, which can run no less than a whole test case.

Its calibration and its other benchmarks would take their share of any growth. So only the stretch
of time in which this one ran is read.
"""

import re
from pathlib import Path

from msgspec.structs import replace

from benchproof.compiled.dialects import CATCH2, Length
from benchproof.importers.format import unless_given
from benchproof.instruments import perf_record
from benchproof.instruments.rerun import Missing, Profiler, Rerun, Wrap
from benchproof.measure.command import display
from benchproof.measure.launcher.messages import Launch
from benchproof.model.manifest import Side
from benchproof.model.stacks import Profile

_TIMES_AND_SYMBOLS = ("perf", "script", "-i", "data", "-F", "time,ip,sym", "--ns", "--no-inline")
_BRIEF = {"--benchmark-resamples --benchmark-no-analysis": "10", "--benchmark-warmup-time": "1"}
_SAMPLE = re.compile(r"(?m)^ *(\d+\.\d+):.*((?:\n\t.*)*)")
_BODY = re.compile(r"BenchmarkFunction::model<.*")
"""Each `BENCHMARK` has a function of its own by this name."""


def stretches(script: str) -> list[tuple[str, str]]:
    """Return when each benchmark began and ended, in the order in which they ran."""
    found: dict[str, tuple[str, str]] = {}
    for time, stack in _SAMPLE.findall(script):
        if body := _BODY.search(stack):
            name = body[0].rpartition(">")[0]
            found[name] = found.get(name, (time,))[0], time
    return list(found.values())


def _probed(rerun: Rerun) -> Wrap:
    perf_record.check_perf()
    assert rerun.time
    length, recorded = Length(0, rerun.time.baseline), perf_record.recorded(1, False)

    def wrap(launch: Launch, folder: Path) -> Launch:
        typed = tuple((line := display(launch.command)).split())
        brief = unless_given(typed, _BRIEF)
        flags = (*brief, *CATCH2.length((*typed, *brief), length))
        return recorded(replace(launch, command=" ".join((line, *flags))), folder)

    return wrap


def _read(rerun: Rerun, folders: dict[Side, Path]) -> dict[Side, Profile]:
    profiles = {}
    for side, script in rerun.convert(_TIMES_AND_SYMBOLS, folders).items():
        [own] = rerun.scratch.glob(f"own/*{side[0]}")
        results = rerun.job.kind.read(own, rerun.job.programs[side])
        assert results
        names, spans = [figure.benchmark for figure in results.figures], stretches(script)
        if len(spans) != len(names) or rerun.row.benchmark not in names:
            raise Missing(
                "the benchmarks of its test case could not be told apart",
                "give it a test case of its own, in a build that is not stripped",
            )
        span = ",".join(spans[names.index(rerun.row.benchmark)])
        text = perf_record.script(rerun, {side: folders[side]}, "--time", span)[side]
        profiles[side] = perf_record.read_script(text, rerun.root(side), 1)
    return profiles


PROFILER = Profiler(
    name="perf",
    endings=(),
    probed=_probed,
    read=_read,
    claims=lambda rerun: rerun.job.kind.format == CATCH2.format and bool(rerun.row.benchmark),
)
