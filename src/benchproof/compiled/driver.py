"""Runs one side of a compiled harness, benchmark by benchmark, in step with the other side.

Each benchmark gets a process of its own. If it only computes, both sides' processes share one CPU,
and `own_clock.c` charges each its own time. Otherwise the sides take turns, a process at a time.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from benchproof.agent.case import Case
from benchproof.agent.clock import pinned
from benchproof.agent.policy import MORE, PLENTY, WAITS, WHOLE_PROCESSES
from benchproof.agent.turns import Turns, selected_keys
from benchproof.compiled.dialects import CRITERION, DIALECTS, Length
from benchproof.compiled.harnesses import CompiledSuite
from benchproof.errors import UnreadableResults
from benchproof.importers.catalogue import format_named
from benchproof.importers.live import Live
from benchproof.measure.kinds.suite import RESULTS
from benchproof.measure.program import ROOT
from benchproof.model.results import Figure, Results

_SURVEY_NS, _AT_ONCE_NS, _USUAL_NS = 20e6, 60e6, 1e9
_COMPUTES, _THREADS = 0.8, 0.2
_PROCESS_NS = "process_ns"
_TAIL = 2000


class _Place(NamedTuple):
    target: int
    unit: str
    name: str
    """The benchmark's name as the harness gives it."""


class _Ran(NamedTuple):
    results: Results
    places: list[_Place]
    conduct: tuple[int, ...]
    """What `own_clock.c` has reported, which is nothing if it was not loaded."""


class _Broken(Exception):
    """A problem, and the process's last words."""


def main() -> None:
    side = _Side(msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=CompiledSuite), Turns())
    if (keys := selected_keys()) is not None:
        side.measure(keys)
    else:
        side.survey()
    Path(os.environ[RESULTS]).write_bytes(msgspec.json.encode(side.results))


class _Side:
    def __init__(self, order: CompiledSuite, turns: Turns) -> None:
        self._order, self._turns, self._dialect = order, turns, DIALECTS[order.format]
        self._format = format_named(order.format)
        self._index = Path(order.folder, "places.json")
        self._takes_no_fractions = Path(order.folder, "whole seconds")
        self.results = Results(format=order.format)

    def survey(self) -> None:
        """Run the whole suite in its order, and then each unit alone, to see what it is like."""
        places: dict[str, _Place] = {}
        for target in range(len(self._order.targets)):
            try:
                whole = self._all_of(target)
            except _Broken as broken:
                sys.exit("{1}\nthe harness {0}".format(*broken.args))
            self.results.failed |= whole.results.failed
            self.results.skipped += whole.results.skipped
            alone: dict[str, tuple[dict[str, int], bool]] = {}
            for place in whole.places:
                key = place.name if place.name not in places else f"{place.name} #{target + 1}"
                places[key] = place
                self._turns.announce(Case.named(key))
                try:
                    alone[place.unit] = alone.get(place.unit) or self._traits(place)
                except _Broken as broken:
                    self._turns.fail(Case.named(key), *broken.args)
                    continue
                times = [f.value for f in self._keep(whole, key, place) if f.metric == "time"]
                facts, parallel = alone[place.unit]
                self._turns.begin(1, math.ceil(min(times, default=1)), parallel, facts=facts)
        self._turns.running(None)
        self._index.write_text(json.dumps(places))
        if not (places or self.results.failed):
            sys.exit("no benchmark ran. To time the command as a whole, give --format none")

    def _all_of(self, target: int) -> _Ran:
        try:
            return self._run(target, None, Length(_SURVEY_NS, 0))
        except _Broken:
            if self._dialect is not CRITERION or self._takes_no_fractions.exists():
                raise
            self._takes_no_fractions.touch()
            return self._all_of(target)

    def _traits(self, place: _Place) -> tuple[dict[str, int], bool]:
        began = time.perf_counter_ns()
        ran = self._run(place.target, [place.unit], Length(_SURVEY_NS, 0))
        facts = {_PROCESS_NS: time.perf_counter_ns() - began}
        if not ran.conduct:
            return facts | {WAITS: 1}, True
        own, main_thread, all_threads = ran.conduct
        waits = main_thread < own * _COMPUTES or "/manual_time" in place.name
        facts |= {WAITS: int(waits)}
        return facts, all_threads - main_thread > all_threads * _THREADS

    def measure(self, keys: list[str]) -> None:
        places = {key: _Place(*one) for key, one in json.loads(self._index.read_text()).items()}
        turns, done = self._turns, dict[tuple[int, str], list[_Ran]]()
        for key, place in ((key, places[key]) for key in keys if key in places):
            turns.announce(Case.named(key))
            company = [unit for target, unit in done if target == place.target]
            try:
                if done.setdefault(place[:2], []):  # an earlier benchmark's process ran it too
                    turns.begin(1, turns.advice.get("call_ns", 1), False)
                elif turns.own_way and not turns.only_company:
                    before = company if turns.own_way["in_company"] else []
                    done[place[:2]] = [self._at_length(place, before)]
                elif not turns.own_way:
                    done[place[:2]] = self._briefly(place)
            except _Broken as broken:
                turns.fail(Case.named(key), *broken.args)
            for ran in done[place[:2]]:
                if problem := ran.results.failed.get(place.name):
                    turns.fail(Case.named(key), problem, "")
                self._keep(ran, key, place)
        turns.running(None)

    def _briefly(self, place: _Place) -> list[_Ran]:
        turns, facts = self._turns, self._turns.advice["facts"]
        call_ns, parallel = turns.advice["call_ns"], turns.advice["parallel"]
        computes = not (facts[WAITS] or parallel)
        with pinned(turns.begin(1, call_ns, parallel, at_once=computes)[2]):
            length = Length(_AT_ONCE_NS if turns.at_once else _SURVEY_NS, call_ns)
            runs = []
            for _ in range(1 if turns.at_once else WHOLE_PROCESSES.planned(facts[_PROCESS_NS])):
                turns.take(MORE)
                runs.append(self._run(place.target, [place.unit], length, computes))
            turns.take(PLENTY)
        return runs

    def _at_length(self, place: _Place, before: list[str]) -> _Ran:
        """Run the benchmark for the audit. After others, which may wait, it has the true time."""
        advice, share = self._turns.advice, (self._turns.own_way or {})["share"]
        length = Length(share * _USUAL_NS, advice.get("call_ns", 0))
        with self._turns.own_turn() as parallel:
            computes = not (before or parallel or advice.get("facts", {}).get(WAITS, 1))
            return self._run(place.target, [*before, place.unit], length, computes)

    def _keep(self, ran: _Ran, key: str, place: _Place) -> list[Figure]:
        its = (figure for figure in ran.results.figures if figure.benchmark == place.name)
        own = [replace(figure, benchmark=key, span=None) for figure in its]
        self.results.figures += own
        return own

    def _run(
        self, at: int, units: Sequence[str] | None, length: Length, computes: bool = False
    ) -> _Ran:
        target, dialect = self._order.targets[at], self._dialect
        clock = self._order.clock
        given = self._format.without_outputs(target.words[1:])
        length = length._replace(in_whole_seconds=self._takes_no_fractions.exists())
        flags = dialect.length(given, length)
        chosen = given if units is None else (*dialect.flags(given), *dialect.select(units))
        live, env = Live(self._format, 1), os.environ | target.variables
        with tempfile.TemporaryDirectory(dir=self._order.folder) as folder:
            output, printed, conduct = (Path(folder, name) for name in ("out", "printed", "clock"))
            words, added = live.direct((target.words[0], *chosen, *flags), env, output, None, ())
            if clock:
                added["LD_PRELOAD"] = f"{clock} {env.get('LD_PRELOAD', '')}"
                added["BENCHPROOF_CLOCK"] = f"{computes:d} {os.getpid()} {conduct}"
            with printed.open("wb") as file:
                status = subprocess.call(
                    words, cwd=target.cwd, env=env | added, stdout=file, stderr=file
                )
            said = printed.read_text(errors="replace")[-_TAIL:]
            ended = f"exited with status {status}" if status >= 0 else f"got signal {-status}"
            try:
                found = live.read("", output, printed, env.get(ROOT))
            except UnreadableResults as error:
                if status or units:
                    raise _Broken(ended if status else f"gave no result: {error}", said) from None
                found = Results()  # the user's filter may leave none in this program
            if status and not found.failed:
                raise _Broken(ended, said)
            names = dict.fromkeys(figure.benchmark for figure in found.figures)
            places = [_Place(at, dialect.unit_of(name, output), name) for name in names]
            seen = tuple(map(int, conduct.read_text().split())) if conduct.exists() else ()
        return _Ran(found, places, seen)
