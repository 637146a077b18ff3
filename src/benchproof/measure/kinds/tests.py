"""A project's ordinary tests, which report their own times and those of the timers."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import msgspec

from benchproof.agent.policy import COUNT, FINISHED, NEXT_ROUND, OBSERVATIONS
from benchproof.errors import UnreadableResults
from benchproof.measure.kinds.kind import Kind, Subset
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.program import Program
from benchproof.model import tested
from benchproof.model.metric import Metric, own_figure
from benchproof.model.results import Figure, Results
from benchproof.model.tested import Observation, Timer

_TIME, _BESIDE = Metric("ns", gates=True), Metric("ns", gates=False)


class Subject(NamedTuple):
    """What gets a row: a whole case, or one function in it."""

    name: str
    """What its runner calls the case."""
    case: str
    first: bool = False
    """Its first run is judged, and not the later ones."""
    function: str = ""
    label: str = ""
    timer: Timer | None = None


class Tests(Kind):
    format = tested.FORMAT

    def __init__(self) -> None:
        self.subjects: Sequence[Subject] = ()
        self.latest: dict[Path, dict[str, Observation]] = {}
        """By a side's root, what its latest process has reported."""
        self._output = Path()
        self.yardstick: Path | None = None
        """This is to become another name of the baseline's first output."""

    def launch(self, launch: Launch, folder: Path, subset: Subset | None) -> Launch:
        self._output = folder / "output"
        self._output.touch()
        if self.yardstick and folder.name.endswith("b") and not self.yardstick.exists():
            self.yardstick.hardlink_to(self._output)
        env, printed = launch.env | {OBSERVATIONS: f"{folder}/output"}, f"{folder}/printed"
        return msgspec.structs.replace(launch, env=env, output_file=printed)

    def share_done(self) -> float | None:
        """Return how far the latest process has come, if it has said how many tests it has."""
        with suppress(OSError, ValueError, ZeroDivisionError):
            count = int(self._output.with_suffix(COUNT).read_text())
            return min(self._output.read_bytes().count(b"\n") / count, 1)
        return None

    def earlier_rounds(self, folder: Path) -> list[bytes]:
        """Take the rounds before its last one out of a process's output."""
        between = rb'(?m)^\{"test": ?"%s"\}\n' % NEXT_ROUND.encode()
        *earlier, last = re.split(between, (folder / "output").read_bytes())
        if earlier:
            (folder / "output").write_bytes(last)
        return earlier

    def raw_files(self, folder: Path) -> dict[str, Path]:
        return {"output": folder / "output"}

    def excuses(self, folder: Path, program: Program) -> bool:
        return FINISHED in _observations(folder)

    def read(self, folder: Path, program: Program) -> Results:
        found = self.latest[program.root] = _observations(folder)
        seen = {name: one for name, one in found.items() if one.runs and not one.problem}
        figures = [f for s in self.subjects if s.name in seen for f in _times(s, seen[s.name])]
        for name, case in {s.name: s.case for s in self.subjects if s.name in seen}.items():
            key = tested.series_key("", case)
            for metric, size in seen[name].memory.items():
                traits = Metric("bytes", gates=metric != "garbage")
                figures.append(Figure(case, metric, traits, max(size, 0), key=key))
            figures += [
                Figure(case, *own_figure(n), v, key=key) for n, v in seen[name].figures.items()
            ]
        return Results(format=tested.FORMAT, figures=figures)


def _times(subject: Subject, one: Observation) -> Iterator[Figure]:
    key, runs = tested.series_key(subject.function, subject.case), one.chosen_runs(subject.first)
    label, method = subject.label or subject.case, tested.FIRST_RUN * (runs[0] is one.runs[0])

    def times(metric: str, values: Sequence[float], traits: Metric = _BESIDE) -> Figure:
        turns = tuple(max(value, 1) for value in values)
        return Figure(label, metric, traits, median(turns), key=key, turns=turns, method=method)

    if not (timer := subject.timer):
        is_beside = subject.first and one.runs[1:] and not subject.function
        metric = tested.FIRST_RUN if is_beside else "time"
        yield times(metric, [run.untimed for run in runs], _TIME)
        return
    if not all(timer.number in run.functions for run in runs):
        return
    if timer.only_marks:
        yield times("time", [run.untimed for run in runs], _TIME)
        return
    spent = [run.functions[timer.number] for run in runs]
    yield times("time", [one.time for one in spent], _TIME)
    yield times(tested.OWN_TIME, [one.own for one in spent])
    yield times(tested.TESTS_TIME, [run.time for run in runs])
    yield times(tested.EDITED_TIME, [run.edited for run in runs])
    yield times(tested.TIMERS_TIME, [run.timers_ns for run in runs])
    yield Figure(label, tested.CALLS, Metric("count", gates=False), spent[-1].calls, key=key)


def _observations(folder: Path) -> dict[str, Observation]:
    try:
        found = msgspec.json.Decoder(Observation).decode_lines((folder / "output").read_bytes())
    except msgspec.DecodeError as error:
        raise UnreadableResults(f"{folder}/output: {error}") from None
    return {one.test: one for one in found}
