"""A workload of ordinary tests, ready to be run in any version, with timers or without."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from benchproof.agent.policy import FRESH_LAYOUT, IN_MEMORY, ORDERS, QUERIES
from benchproof.change.change import change_of, is_of_the_tests
from benchproof.change.units import Unit
from benchproof.change.users import users
from benchproof.checking.prepare.other_builds import OtherBuilds
from benchproof.evidence.cases import SeenCase
from benchproof.evidence.memory import Memory
from benchproof.instruments.outline import last_name
from benchproof.instruments.timers import in_place
from benchproof.measure.checkout.workspace import digest
from benchproof.measure.command import display, plain_words
from benchproof.measure.job import Job
from benchproof.measure.kinds.tests import Tests
from benchproof.measure.launcher.messages import Advice, Direction
from benchproof.measure.program import Programs
from benchproof.measure.runner import ALONE, TOGETHER, Played, Slot
from benchproof.model.journal import Round
from benchproof.model.manifest import SIDES, Check, Side
from benchproof.model.tested import Observation, Orders, Timer
from benchproof.runs.session import Session
from benchproof.runtimes import table
from benchproof.runtimes.junit import ANY_RUNNER
from benchproof.runtimes.runtime import Stage

BASELINES, CANDIDATES, EACH_ITS_OWN = range(3)
"""Whose version of the edited tests the sides have."""
_MOST_SOURCES = 3000
_STOPPED = "it took far longer and was stopped, so its figures are too low. --strict lets it run"

Seen = tuple[dict[str, Observation], dict[str, Observation]]


class Way(NamedTuple):
    """How one pair of processes runs tests."""

    version: int
    timed: bool
    in_company: bool = False
    """All the tests run, once each and in their order."""
    larger: bool = False
    """Their calls are made again, with larger values."""


class Testing:
    def __init__(self, session: Session, job: Job, is_measured: Callable[[Unit], bool]) -> None:
        """The units that the benchmarks measure are left to them."""
        shown, known = job.programs["candidate"].shown, job.conventions
        test_runner = table.test_runner(shown) or ANY_RUNNER
        assert isinstance(job.kind, Tests)
        self.session, self.test_runner, self.kind = session, test_runner, job.kind
        self.state, self.runner = session.run_state.workloads[job.name], session.start(job).runner
        self.job, self.style = self.runner.job, ALONE if job.design == "serial" else TOGETHER
        self.shares_processes = test_runner.can_share_processes(plain_words(shown)[1])
        self.roots = roots = [job.programs[side].root for side in SIDES]
        changed = [file for file in job.changed if file not in job.foreign]
        home = os.path.relpath(job.programs["candidate"].cwd, roots[1])
        of_tests = partial(is_of_the_tests, command=display(shown), known=known, home=home)
        units, self.test_files = change_of(changed, roots, of_tests, known, table.SYNTAXES)
        self.edited_tests = {last_name(unit.name) for unit in units if unit.role == "test"}
        """These lie among the sources, so each side can only run its own."""
        self.units = [unit for unit in units if unit.role != "test" and not is_measured(unit)]
        if isinstance(asked := session.manifest.invocation, Check) and asked.variables:
            self.units.append(Unit("setting", "the candidate's variables"))
        files = job.origins.files if job.origins else ()
        sources = [file for file in files if file.endswith(test_runner.endings)]
        self.files_of_tests = set(filter(of_tests, sources))
        library = [file for file in sources if file not in self.files_of_tests]
        using = users(self.units, roots, library[:_MOST_SOURCES], table.SYNTAXES)
        functions = {unit.key: unit for unit in (*using, *self.units) if unit.kind == "function"}
        built = test_runner.extensions if job.origins and job.origins.setups else ()
        placed = (u for u in functions.values() if u.file.endswith((*test_runner.endings, *built)))
        self.timed = [unit for unit in placed if not unit.role]
        """The functions that have timers, in the order of those timers' numbers."""
        self._packages = sorted(
            set.intersection(*(test_runner.packages(r, library) for r in roots))
        )
        self._folder = Path(tempfile.mkdtemp(dir=session.scratch))
        self.memory, self.unreached = None, list[str]()
        """The files of tests that an earlier check has seen to run no edit."""
        if job.origins:
            name = digest(job.name, job.programs["baseline"].cwd)
            self.memory = Memory(job.origins.kept / f"tests-{name}", job.origins.baseline_key)
        if self.memory and session.settings.only_reached is not False:
            self.unreached = self.memory.unreached(self.units)
        self.overdue: dict[str, str] = {}
        """The tests that were stopped on the candidate, each with what that means."""
        if session.may_end_early and not session.manifest.accepted:
            self.kind.yardstick = self._folder / "yardstick"
        self._builds = OtherBuilds(job, session.dispatcher)
        self._prepared: dict[tuple[int, bool], tuple[Programs, dict[Path, bytes]]] = {}

    @property
    def timer_numbers(self) -> dict[str, int]:
        """They are keyed by their functions' keys."""
        return {unit.key: number for number, unit in enumerate(self.timed)}

    def timer(self, number: int) -> Timer:
        unit = self.timed[number]
        return Timer(number, only_marks=unit.pauses or bool(unit.only_on))

    def play(
        self,
        way: Way,
        orders: Orders,
        cases: Collection[SeenCase] = (),
        part: tuple[int, int] | None = None,
        at_once: int = 1,
        **options: Any,
    ) -> list[Played]:
        """Play and record so many rounds, which count if they are a `part` of so many.

        A failure of the tests' command is returned. Raises `Failed` if this way does not build.
        """
        job, runner, timers = self.job, self.runner, self._timers() if way.timed else {}
        orders = msgspec.structs.replace(
            orders,
            timers=timers,
            packages=self._packages,
            part=job.part,
            shares_processes=self.shares_processes,
        )
        folder, variables = Path(tempfile.mkdtemp(dir=self.session.scratch)), {}
        for side in SIDES:
            own = self._orders_of(side, way, orders, cases)
            (folder / side[0]).write_bytes(msgspec.json.encode(own))
            variables[side] = {ORDERS: str(folder / side[0])}
            variables[side] |= {QUERIES: IN_MEMORY} if orders.counts_queries else {}
        slots = [
            Slot(
                cpu=cpu if at_once > 1 else None,
                direction=self._direction(orders, cpu),
                variables=variables,
                **options,
            )
            for cpu in runner.draw_cpus(at_once)
        ]
        apart = not orders.repeats and (job.has_steps or job.jobs == 1)
        self.kind.latest.clear()
        self.session.share_done = (lambda: None) if orders.repeats else self.kind.share_done
        with self._arranged(way.version, timers, orders):
            rounds = runner.play_all(
                "measurement" if part else "warmup", ALONE if apart else self.style, slots
            )
        for one in (one for played in rounds for one in self._divided(played.round)):
            whole = msgspec.structs.replace(one, part=part[0], parts=part[1]) if part else one
            self.session.record(self.session.take_in(whole))
        self.overdue |= {name: _STOPPED for name, one in self.seen[1].items() if one.stopped}
        return rounds

    def _orders_of(
        self, side: Side, way: Way, orders: Orders, cases: Collection[SeenCase]
    ) -> Orders:
        own = msgspec.structs.replace(orders)
        if orders.repeats:
            loaded = {case.name: case.plain[SIDES.index(side)].modules for case in cases}
            own.modules = {name: modules for name, modules in loaded.items() if modules}
        if side == "candidate":
            own.coverage = None  # only the baseline's is kept
            if self.kind.yardstick and way.version == BASELINES:
                own.yardstick, own.overdue = str(self.kind.yardstick), sorted(self.overdue)
        return own

    def _divided(self, round: Round) -> Iterator[Round]:
        """Yield a round for each that its processes have played."""
        folders = [self.runner.folder(round.number, one.side) for one in round.processes]
        earlier = list(zip(*map(self.kind.earlier_rounds, folders), strict=False))
        yield round
        for outputs in earlier:
            another = self.runner.another(round)
            for process, output in zip(round.processes, outputs, strict=True):
                (self.runner.folder(another.number, process.side) / "output").write_bytes(output)
            yield another

    @property
    def seen(self) -> Seen:
        """What the sides have reported in the latest round."""
        old, new = (self.kind.latest.get(root, {}) for root in self.roots)
        return old, new

    def _timers(self) -> dict[str, dict[str, Timer]]:
        found: dict[str, dict[str, Timer]] = {}
        for number, unit in enumerate(self.timed):
            found.setdefault(unit.file, {})[unit.name] = self.timer(number)
        return found

    def _direction(self, orders: Orders, cpu: int | None) -> Direction:
        if not orders.repeats:
            return Direction(survey=True)
        advice = Advice(facts={FRESH_LAYOUT: int(bool(self.state.relaid))})
        tests = orders.tests or []
        return Direction(
            selection=tests, cpu=cpu, patience=self.job.timeout, advice=dict.fromkeys(tests, advice)
        )

    @contextmanager
    def _arranged(
        self, version: int, timers: dict[str, dict[str, Timer]], orders: Orders
    ) -> Iterator[None]:
        key, programs = (version, bool(timers)), self.job.programs
        with in_place(other := self._version(version)):
            if key not in self._prepared:
                driven, added = Programs(), dict[Path, bytes]()
                for side, program in programs.items():
                    (stage := self._stage(side, version, timers)).folder.mkdir(parents=True)
                    added |= self.test_runner.additions(program, stage)
                    driven[side] = self.test_runner.drive(program, stage)
                self._prepared[key] = driven, added
            driven, added = self._prepared[key]
            timed = [root / file for root in self.roots for file in timers]
            sources = [f for f in (*other, *timed) if f.name.endswith(self.test_runner.rebuilds)]
            with in_place(added), self._builds.of(key, sources, driven):
                listening = dict[Path, bytes]()
                if growing := orders.larger and self.test_runner.growing:
                    for side, program in programs.items():
                        stage = self._stage(side, version, timers)
                        listening |= growing.additions(program, stage, orders)
                    driven = {side: growing.drive(one, orders) for side, one in driven.items()}
                self.runner.job = replace(self.job, programs=driven)
                with in_place(listening):
                    yield

    def _stage(self, side: Side, version: int, timers: dict[str, dict[str, Timer]]) -> Stage:
        lasting, edited = self._folder / side[0], [unit.file for unit in self.units]
        return Stage(edited, timers, lasting / f"{version}/{bool(timers):d}", lasting)

    def _version(self, version: int) -> dict[Path, bytes | None]:
        """Return what the other side must be given, to have this version of the tests."""
        if version == EACH_ITS_OWN:
            return {}
        giver, taker = self.roots if version == BASELINES else self.roots[::-1]
        files = (f for f in self.test_files if not any((r / f).is_dir() for r in self.roots))
        return {
            taker / f: (giver / f).read_bytes() if (giver / f).is_file() else None for f in files
        }


def pair_of(seen: Seen, name: str) -> tuple[Observation, Observation]:
    old, new = (side.get(name) or Observation(test=name) for side in seen)
    return old, new
