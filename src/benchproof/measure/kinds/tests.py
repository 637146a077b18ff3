"""A project's ordinary tests, which report the times of the functions that have timers."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import msgspec

from benchproof.agent.policy import OBSERVATIONS
from benchproof.errors import UnreadableResults
from benchproof.measure.kinds.kind import Kind, Subset
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.program import Program
from benchproof.model import tested
from benchproof.model.metric import Metric, own_figure
from benchproof.model.results import Figure, Results
from benchproof.model.tested import Observation

_TIME, _BESIDE = Metric("ns", gates=True), Metric("ns", gates=False)


class Subject(NamedTuple):
    """A function, and the tests that show it."""

    key: str
    label: str
    timer: int | None
    """None if it is judged by those tests' whole time."""
    tests: Sequence[str]


class Tests(Kind):
    format = tested.FORMAT

    def __init__(self) -> None:
        self.subjects: Sequence[Subject] = ()
        self.latest: dict[Path, dict[str, Observation]] = {}
        """By a side's root, what its latest process has reported."""

    def launch(self, launch: Launch, folder: Path, subset: Subset | None) -> Launch:
        (folder / "output").touch()
        env, printed = launch.env | {OBSERVATIONS: f"{folder}/output"}, f"{folder}/printed"
        return msgspec.structs.replace(launch, env=env, output_file=printed)

    def raw_files(self, folder: Path) -> dict[str, Path]:
        return {"output": folder / "output"}

    def excuses(self, folder: Path, program: Program) -> bool:
        return any(one.times and not one.problem for one in _observations(folder).values())

    def read(self, folder: Path, program: Program) -> Results:
        found = self.latest[program.root] = _observations(folder)
        usable = {test: one for test, one in found.items() if one.times and not one.problem}
        return Results(format=tested.FORMAT, figures=list(self._figures(usable)))

    def _figures(self, seen: Mapping[str, Observation]) -> Iterator[Figure]:
        for subject in self.subjects:
            for one in (seen[test] for test in subject.tests if test in seen):
                yield from _of_a_function(subject, one)
        for test in dict.fromkeys(
            t for subject in self.subjects for t in subject.tests if t in seen
        ):
            for metric, size in seen[test].memory.items():
                traits, key = (
                    Metric("bytes", gates=metric != "garbage"),
                    tested.series_key("", test),
                )
                yield Figure(test, metric, traits, max(size, 0), key=key)
            for name, value in seen[test].figures.items():
                yield Figure(test, *own_figure(name), value, key=tested.series_key("", test))


def _of_a_function(subject: Subject, one: Observation) -> Iterator[Figure]:
    key = tested.series_key(subject.key, one.test)

    def times(metric: str, values: Sequence[float], traits: Metric = _BESIDE) -> Figure:
        turns = tuple(max(value, 1) for value in values)
        return Figure(subject.label, metric, traits, median(turns), key=key, turns=turns)

    if subject.timer is None:
        yield times("time", one.times, _TIME)
        return
    yield times("time", one.functions.get(subject.timer) or [0], _TIME)
    yield times(tested.OWN_TIME, one.own.get(subject.timer) or [0])
    yield times(tested.TESTS_TIME, one.times)
    yield times(tested.EDITED_TIME, one.edited)
    yield times(tested.TIMERS_TIME, [one.timers_ns])
    calls = one.calls.get(subject.timer, 0)
    yield Figure(subject.label, tested.CALLS, Metric("count", gates=False), calls, key=key)


def _observations(folder: Path) -> dict[str, Observation]:
    try:
        found = msgspec.json.Decoder(Observation).decode_lines((folder / "output").read_bytes())
    except msgspec.DecodeError as error:
        raise UnreadableResults(f"{folder}/output: {error}") from None
    return {one.test: one for one in found}
