"""The benchmarks inside a workload's processes: which there are, and which a round runs."""

from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from benchproof.bench.allocations import LONGEST_COUNTED_NS
from benchproof.measure.command import display
from benchproof.measure.dispatcher import Failed
from benchproof.measure.launcher.messages import Direction, Fault, Report
from benchproof.measure.runner import Manner, Played, Runner
from benchproof.model.journal import Event, Failure, Note, Purpose
from benchproof.model.manifest import Side
from benchproof.model.wire.receipt import MOST_BENCHMARKS

_VANISHED = "it ran in one process and not in the next; its name and its presence must not vary"
_UNSELECTED = "ran benchmarks that BENCH_SELECT leaves out, or ran one twice"

Rounds = Generator[Event, None, list[Played]]
"""Yields what happens, and returns a round's parts."""


@dataclass
class _Member:
    name: str
    call_ns: int = 0
    sides: set[Side] = field(default_factory=set)
    worth_counting: dict[Side, bool] = field(default_factory=dict)
    """Fixed at first sight, or a call near the limit would be counted only now and then."""


class SuiteRunner:
    def __init__(
        self,
        runner: Runner,
        reported: Callable[[], dict[str, str | None]],
        counts: Callable[[str], bool | None],
    ) -> None:
        """`reported` gives the names that have had results, each with its key unless they were
        summary records. `counts` tells whether a benchmark's allocations are wanted,
        if the thresholds say.
        """
        self.runner, self._reported, self._counts = runner, reported, counts
        self._members: dict[str, _Member] = {}
        self._failed: set[str] = set()
        self._remarks: set[str] = set()
        self._timed: set[str] | None = None
        self._counted: set[str] | None = None
        self.trouble = ""
        """Why the last attempt gave no round."""

    @property
    def uses_library(self) -> bool:
        """Its benchmarks come from `benchproof.bench`."""
        return bool(self._members or self._failed)

    @property
    def exhausted(self) -> bool:
        return bool(self._failed) and not self._members

    @property
    def takes_turns(self) -> bool:
        """No benchmark of another producer runs beside them."""
        ours = {member.name for member in self._members.values()}
        return self.uses_library and ours >= self._reported().keys()

    @property
    def names(self) -> Collection[str]:
        return self._reported().keys()

    @property
    def dropping(self) -> bool:
        """`keep` has chosen among the benchmarks."""
        return self._counted is not None

    def start_again(self) -> None:
        """With all but those of one side alone: they are noted, and would skew peak memory."""
        self._timed, self._counted = None, None
        self.runner.wanted, self.runner.dropped = None, []
        if self.takes_turns:
            self._timed = {m.name for m in self._members.values() if len(m.sides) > 1} or None

    def keep(self, timed: set[str], counted: set[str]) -> None:
        """Drop the others from later rounds."""
        self._timed, self._counted = timed, counted
        self.runner.wanted = sorted(timed)
        self.runner.dropped = sorted(self._reported().keys() - timed)

    def play(self, purpose: Purpose, manner: Manner, **options: Any) -> Rounds:
        """A benchmark that fails is reported and left out, and the round is played again."""
        while not self.exhausted:
            before = (len(self._members), len(self._failed))
            if parts := (yield from self.attempt(purpose, manner, **options)):
                return parts
            if before == (len(self._members), len(self._failed)):
                raise Failed(self._failure("candidate", Fault("", _UNSELECTED, "")))
        raise Failed

    def attempt(
        self, purpose: Purpose, manner: Manner, patience: float = 0, **options: Any
    ) -> Rounds:
        """No parts if the round had to be discarded. In lockstep, no benchmark is blamed."""
        known, cpu = self.uses_library, options.pop("cpu", None)
        selections, parts = self._selections(), []
        faults: list[tuple[Side, str, Fault]] = []
        self.trouble = ""
        for part, keys in enumerate(selections, 1):
            direction = Direction(
                selection=keys,
                counted=frozenset(filter(self._is_counted, keys or ())),
                call_ns={key: member.call_ns for key, member in self._members.items()},
                cpu=cpu if known else None,
                patience=patience,
            )
            played = self.runner.play(
                purpose, manner, cpu=None if known else cpu, direction=direction, **options
            )
            round = replace(played.round, part=part, parts=len(selections), subset=self.dropping)
            parts.append(Played(round, played.outcomes))
            faults += self._faults(played, keys)
        reports = [(s, o.report) for p in parts for s, o in p.outcomes.items() if o.report]
        for side, report in reports:
            self._enrol(side, report)
            crowd = "there are too many benchmarks for one process" if report.turned_away else ""
            self.trouble = self.trouble or report.out_of_step or crowd
        if faults:
            self.trouble = "a benchmark failed while both sides ran at once"
        elif self.uses_library and not known and purpose == "measurement":
            self.trouble = "the benchmarks were not known yet"
        for played in parts:
            yield replace(played.round, purpose="discarded") if self.trouble else played.round
        if not manner.at_once:
            yield from self._blame(faults)
        for _, report in reports:
            yield from self._remark(report.remarks)
        return [] if self.trouble else parts

    def _selections(self) -> list[list[str] | None]:
        if self.runner.job.harness or not (self.uses_library or self.dropping):
            return [None]
        names = {key: member.name for key, member in self._members.items()}
        names |= {key: name for name, key in self._reported().items() if key}
        keys = [key for key in names if key not in self._failed]
        # With none at all, a producer of suites might write an empty file.
        keys = [k for k in keys if self._timed is None or names[k] in self._timed] or keys[:1]
        parts = [keys[at : at + MOST_BENCHMARKS] for at in range(0, len(keys), MOST_BENCHMARKS)]
        return [*parts] or [None]

    def _is_counted(self, key: str) -> bool:
        member = self._members.get(key)
        if member is None or self.dropping:
            return member is not None and member.name in (self._counted or ())
        wish = self._counts(member.name)
        return any(member.worth_counting.values()) if wish is None else wish

    def _enrol(self, side: Side, report: Report) -> None:
        for key, name in report.turned_away.items():
            self._members.setdefault(key, _Member(name)).sides.add(side)
        for key, begun in report.begun.items():
            member = self._members.setdefault(key, _Member(begun.name))
            member.sides.add(side)
            member.call_ns = min(member.call_ns or begun.call_ns, begun.call_ns)
            member.worth_counting.setdefault(
                side, begun.insists or begun.call_ns <= LONGEST_COUNTED_NS
            )

    def _faults(self, played: Played, keys: list[str] | None) -> Iterator[tuple[Side, str, Fault]]:
        for side, outcome in played.outcomes.items():
            report = outcome.report or Report()
            yield from ((side, key, fault) for key, fault in report.failed.items())
            heard_of = report.begun.keys() | report.failed.keys()
            for key in keys or ():
                member = self._members.get(key)
                if member and side in member.sides and key not in heard_of:
                    yield side, key, Fault(member.name, _VANISHED, "")

    def _blame(self, faults: list[tuple[Side, str, Fault]]) -> Iterator[Failure]:
        for side, key, fault in sorted(faults, key=lambda found: found[0]):
            self._failed.add(key)
            self._members.pop(key, None)
            yield self._failure(side, fault)

    def _failure(self, side: Side, fault: Fault) -> Failure:
        return Failure(
            workload=self.runner.job.name,
            benchmark=fault.name or None,
            side=side,
            step="command",
            command=display(self.runner.job.programs[side].command),
            exit_code=None,
            problem=fault.problem,
            error_output=fault.details,
        )

    def _remark(self, remarks: dict[str, str]) -> Iterator[Note]:
        for kind in remarks.keys() - self._remarks:
            self._remarks.add(kind)
            yield Note(workload=self.runner.job.name, kind=kind, message=remarks[kind])
