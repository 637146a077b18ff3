"""The benchmarks inside a workload's processes: which there are, and which a round runs."""

from collections.abc import Callable, Collection, Generator, Iterator
from typing import Any

from msgspec.structs import replace

from benchproof.agent.policy import WAITS
from benchproof.measure.dispatcher import Failed
from benchproof.measure.kinds.kind import Subset
from benchproof.measure.launcher.messages import Direction, Fault, Report
from benchproof.measure.members import Member, Members
from benchproof.measure.mishaps import excuse
from benchproof.measure.runner import Played, RoundStyle, Runner, Slot
from benchproof.model.journal import Event, Failure, Note, Purpose
from benchproof.model.manifest import Side
from benchproof.model.wire.receipt import MOST_BENCHMARKS

FAILED = "a benchmark failed while both sides ran at once"
_VANISHED = "it ran in one process and not in the next; its name and its presence must not vary"
_CRASH = "allocations are no longer counted, since a process crashed and counting can cause that"
_UNSELECTED = "ran benchmarks that BENCH_SELECT leaves out, or ran one twice"

# A process is dear to start, so each benchmark in it is measured for longer if that adds little.
_SPARE_SHARE, _MOST_SPARE_NS = 0.5, 100_000_000

Rounds = Generator[Event, None, list[Played]]
"""A generator that yields events, and returns a round's parts."""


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
        self.members = Members()
        self._failed: set[str] = set()
        self._fatal: set[str] = set()
        """The keys of the benchmarks that took their process down with them."""
        self._cut_short = False
        """A benchmark ended its process before all the others were known."""
        self._remarks: set[str] = set()
        self._can_count = True
        self._timed: set[str] | None = None
        self.counts_settled: set[str] = set()
        """The names of the benchmarks whose allocations need no more counting."""
        self.left_out: set[str] = set()
        """The names of the benchmarks that are not to be measured at all."""
        self.process_ns = 0
        """What a process costs that makes hardly more than one call of each benchmark."""
        self.trouble = ""
        """Why the last attempt gave no round."""

    @property
    def uses_library(self) -> bool:
        """Its benchmarks come from `benchproof.bench`."""
        return bool(self.members or self._failed)

    @property
    def dropping(self) -> bool:
        """`keep` has chosen among the benchmarks."""
        return self.runner.subset is not None

    @property
    def exhausted(self) -> bool:
        return bool(self._failed) and not (self.members or self._cut_short)

    @property
    def takes_turns(self) -> bool:
        """No benchmark of another producer runs beside them."""
        ours = {member.name for member in self.members.values()}
        return self.uses_library and ours >= self._reported().keys()

    @property
    def names(self) -> Collection[str]:
        return self._reported().keys()

    def start_again(self) -> None:
        """Take up all benchmarks again but the one-sided: those are noted, and skew peak memory."""
        self._timed = self.runner.subset = None
        if self.takes_turns:
            both = {member.name for member in self.members.values() if len(member.sides) > 1}
            self._timed = both - self.left_out or None

    def keep(self, timed: set[str]) -> None:
        """Keep these benchmarks and those that they need, and drop the rest from later rounds."""
        self._timed = timed = self.runner.job.kind.needed(timed, {*self.names})
        self.runner.subset = Subset(sorted(timed), sorted({*self.names} - timed))

    def play(
        self, purpose: Purpose, style: RoundStyle, survey: bool = False, **options: Any
    ) -> Rounds:
        """A benchmark that fails is reported and left out, and the round is played again."""
        while not self.exhausted:
            before = (len(self.members), len(self._failed))
            slot = Slot(**options, direction=Direction(survey=survey))
            if parts := (yield from self.attempt(purpose, style, [slot])):
                return parts
            if options.pop("staggered", False) and not self._failed:
                self.members.clear()  # once more from the start, one after the other
                continue
            if before == (len(self.members), len(self._failed)):
                raise Failed(self._failure("candidate", Fault("", _UNSELECTED, "")))
        raise Failed

    def attempt(self, purpose: Purpose, style: RoundStyle, slots: list[Slot]) -> Rounds:
        """Play rounds at once, and return the last one's parts, or none if they were discarded.
        Nobody is blamed for what went wrong while anything else was running."""
        known, selections = self.uses_library, self._selections(apart=len(slots) > 1)
        rounds: list[list[Played]] = [[] for _ in slots]
        faults: list[tuple[Side, str, Fault]] = []
        for keys in selections:
            crowded = len(slots) > 1 and not self._is_parallel((keys or [""])[0])
            directed = [self._directed(slot, keys, known, crowded) for slot in slots]
            batches = [directed] if crowded else [[slot] for slot in directed]
            done = [one for batch in batches for one in self.runner.play_all(purpose, style, batch)]
            for parts, played in zip(rounds, done, strict=True):
                parts.append(played)
                faults += self._faults(played, keys)
                self.members.enrol(played)
                if keys is None and purpose == "warmup":
                    selections += _in_parts(played.turned_away)
            if any(parts[-1].failures for parts in rounds):
                break
        everything = [played for parts in rounds for played in parts]
        outcomes = [outcome for played in everything for outcome in played.outcomes.values()]
        reports = [outcome.report for outcome in outcomes if outcome.report]
        failed = next((played for played in everything if played.failures), None)
        self.trouble = next((report.out_of_step for report in reports if report.out_of_step), "")
        self._cut_short = bool(failed) and selections[0] is None
        if faults or failed or self.exhausted:
            self.trouble = FAILED
        elif self.uses_library and not known and purpose == "measurement":
            self.trouble = "the benchmarks were not known yet"
        for parts in rounds:
            for part, played in enumerate(parts, 1):
                round = played.discarded if self.trouble else played.round
                yield replace(round, part=part, parts=len(selections))
        counted = purpose == "measurement" and any(map(self._is_counted, self.members.values()))
        if counted and failed and any((one.exit_code or 0) < 0 for one in failed.failures):
            self._can_count = False
            yield Note(
                workload=self.runner.job.name, kind="allocations_not_counted", message=_CRASH
            )
            return (yield from self.attempt(purpose, style, slots))
        overlapped = any(outcome.overlapped for outcome in outcomes)
        in_company = (style.at_once or overlapped) and self.runner.job.kind.failures_recur
        if failed and (fatal := self._culprits(failed, alone=not in_company)):
            self._fatal.update(key for _, key, _ in fatal)
            yield from self._blame(fatal)
        elif failed and not (overlapped and all(f.exit_code is not None for f in failed.failures)):
            raise Failed(*failed.failures)
        if not in_company:
            yield from self._blame(faults)
        elif purpose == "measurement":
            yield from excuse(self._failure(side, fault) for side, _, fault in faults)
        for report in reports:
            yield from self._remark(report.remarks)
        return [] if self.trouble else rounds[-1]

    def _culprits(self, played: Played, alone: bool) -> list[tuple[Side, str, Fault]]:
        """Return the benchmark that each failed process was in, or none unless all are known."""
        found = []
        for failure in played.failures:
            running = (played.outcomes[failure.side].report or Report()).running
            hung = failure.exit_code is None
            if len(running) != 1 or not (alone or hung) or not self.runner.job.kind.is_its_process:
                return []
            [(key, name)] = running.items()
            if key in self._fatal:
                return []
            found.append((failure.side, key, Fault(name, failure.problem, failure.error_output)))
        return found

    def _directed(self, slot: Slot, keys: list[str] | None, known: bool, crowded: bool) -> Slot:
        """Benchmarks move to their CPU only for their samples, unless other rounds need theirs."""
        members = {key: self.members[key] for key in keys or () if key in self.members}
        direction = slot.direction or Direction()
        direction = replace(
            direction,
            selection=keys,
            left_out=frozenset(self._fatal),
            counted=frozenset(
                k for k, m in members.items() if self._is_counted(m) and not direction.survey
            ),
            advice={key: member.advice for key, member in members.items()},
            spare_ns=min(int(self.process_ns * _SPARE_SHARE / len(keys or [0])), _MOST_SPARE_NS),
            cpu=slot.cpu if known else None,
        )
        return slot._replace(direction=direction, cpu=None if known and not crowded else slot.cpu)

    def _is_parallel(self, key: str) -> bool:
        """Whether it uses many CPUs, or waits for what another round may use, as a database."""
        advice = self.members[key].advice if key in self.members else None
        return bool(advice and (advice.parallel or advice.facts.get(WAITS)))

    def _selections(self, apart: bool) -> list[list[str] | None]:
        """With `apart`, benchmarks that may use every CPU get processes of their own."""
        known = (self.uses_library or self.dropping) and not self._cut_short
        if not (self.runner.job.kind.asks_for_turns and known):
            return [None]
        names = {key: member.name for key, member in self.members.items()}
        names |= {key: name for name, key in self._reported().items() if key}
        keys = [key for key in names if key not in self._failed]
        # With none at all, a producer of suites might write an empty file.
        keys = [k for k in keys if self._timed is None or names[k] in self._timed] or keys[:1]
        wide = [key for key in keys if apart and self._is_parallel(key)]
        narrow = [key for key in keys if not (apart and self._is_parallel(key))]
        return [*_in_parts(narrow), *_in_parts(wide)] or [None]

    def _is_counted(self, member: Member) -> bool:
        if not self._can_count:
            return False
        wish = False if member.name in self.counts_settled else self._counts(member.name)
        return any(member.worth_counting.values()) if wish is None else wish

    def _faults(self, played: Played, keys: list[str] | None) -> Iterator[tuple[Side, str, Fault]]:
        for side, outcome in played.outcomes.items():
            report = outcome.report or Report()
            yield from ((side, key, fault) for key, fault in report.failed.items())
            heard_of = report.begun.keys() | report.failed.keys()
            for key in () if played.failures else keys or ():
                member = self.members.get(key)
                if member and side in member.sides and key not in heard_of:
                    yield side, key, Fault(member.name, _VANISHED, "")

    def _blame(self, faults: list[tuple[Side, str, Fault]]) -> Iterator[Failure]:
        for side, key, fault in sorted(faults, key=lambda found: found[0]):
            self._failed.add(key)
            self.members.pop(key, None)
            if not fault.name:  # the whole workload has failed
                self.members.clear()
            self._cut_short &= bool(fault.name)
            yield self._failure(side, fault)

    def _failure(self, side: Side, fault: Fault) -> Failure:
        failure = self.runner.job.failure(side, fault.problem)
        return replace(failure, benchmark=fault.name or None, error_output=fault.details)

    def _remark(self, remarks: dict[str, str]) -> Iterator[Note]:
        for kind in remarks.keys() - self._remarks:
            self._remarks.add(kind)
            yield Note(workload=self.runner.job.name, kind=kind, message=remarks[kind])


def _in_parts(keys: list[str]) -> list[list[str]]:
    return [keys[at : at + MOST_BENCHMARKS] for at in range(0, len(keys), MOST_BENCHMARKS)]
