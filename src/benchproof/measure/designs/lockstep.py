"""Both whole processes at once on one CPU, checked now and then against solo runs."""

import time
from collections.abc import Iterator
from functools import cached_property

from benchproof.errors import UsageError
from benchproof.measure import collisions, guards
from benchproof.measure.designs.design import Design, Pairing, Unfit
from benchproof.measure.dispatcher import Failed
from benchproof.measure.mishaps import excuse
from benchproof.measure.probe_log import ProbeLog
from benchproof.measure.runner import ALONE, TOGETHER, Played, Slot
from benchproof.model.journal import PARALLEL, Doubt, Event, Round

_STEPS_A_PROBE = 10
_BUDGET_MARGIN = 1.2
_SELF_TIMED = "it times itself by the wall clock, which would count the other side's turns"


class Lockstep(Design):
    style = TOGETHER
    sees_a_set_time = True

    def __init__(self, pairing: Pairing) -> None:
        super().__init__(pairing)
        self._solo = pairing.warm.seen[-1]
        self._log = ProbeLog(pairing.cpu_times if self._job.kind.reports_cpu_time else None)
        self._doubt: str | None = None
        self._watch = not self._solo.single_tasks
        safe = "each side uses one CPU at a time, and they share nothing"
        self.reason = "asked for" if self._forced else safe

    def objection(self) -> str | None:
        if reason := self._wall_clock(self._solo):
            return reason
        cpus = self._runner.dispatcher.cpus
        if not cpus or self._solo.round.usage("baseline").main_queue_ns is None:
            lack = "this system cannot pin processes to a CPU and tell how long they wait for it"
            if self._forced:
                raise UsageError(f"{lack}; use --design serial")
            return lack
        return None if self._forced else self._blind_spot(self._solo) or self._collision

    @cached_property
    def _collision(self) -> str | None:
        warm, solo = self._pairing.warm, self._solo
        found = collisions.collision(self._job, solo, warm.files)
        waits = all(any(map(guards.mostly_waits, played.usages)) for played in warm.seen)
        if waits and not (found or self._blind_spot(solo)):
            return "it mostly waits, for something that the sides could share"
        return found

    def begin(self) -> Iterator[Event]:
        self._log.note(self._solo.round)
        yield from self._despite(self._collision)
        if self._runner.dispatcher.allowed_cpus == 1 and not self._pairing.one_cpu:
            yield guards.one_free_cpu(self._job.name)
        if blind_spot := self._blind_spot(self._solo):
            yield from self._give_up(blind_spot)
        else:
            yield from self._set_doubt("lockstep has not been checked against solo runs yet")

    @property
    def at_once(self) -> int:
        return self._pairing.jobs

    def measure(self, most: int) -> Iterator[Event]:
        """Run rounds, but one at a time during a doubt, which the other rounds might cause."""
        cpus = self._runner.draw_cpus(1 if self._doubt else min(self.at_once, most))
        slots = [Slot(cpu, self._watch) for cpu in cpus]
        rounds = self._runner.play_all("measurement", self.style, slots)
        failures = next((played.failures for played in rounds if played.failures), ())
        odd = any(played.exit_codes != self._solo.exit_codes for played in rounds)
        if failures or (odd and not self._forced):
            yield from (played.discarded for played in rounds)
            if not self._forced or len(rounds) > 1:
                yield from excuse(failures)
            if len(rounds) > 1:
                self._pairing.jobs = 1
                return
            if self._forced:
                raise Failed(*failures)
            # If it fails alone too, the next round will say so.
            raise self._unfit(
                f"a side {'failed' if failures else 'ended differently'} while both ran at once"
            )
        for played in rounds:
            yield played.round
            self._log.note(played.round)
            self._log.lockstep.append(played.round)
            self._watch |= not played.single_tasks
        if reason := next(filter(None, map(self._wall_clock, rounds)), None):
            raise Unfit(reason)
        if not self._log.probes:
            self._log.probes = [guards.Probe(self._solo.round, rounds[0].round)]
        if not self.cannot_settle and (
            self._doubt or len(self._log.lockstep) % self._rounds_a_probe < len(rounds)
        ):
            yield from self._audit()

    def finish(self) -> Iterator[Event]:
        while self._doubt and not self.cannot_settle:
            yield from self._audit()

    def steps_for(self, rounds: int) -> float:
        single = min(guards.FEWEST_PROBES - 1, rounds) if self._doubt else 0
        return 2 * single + super().steps_for(rounds - single) + rounds // self._rounds_a_probe

    @property
    def _rounds_a_probe(self) -> int:
        """Return the rounds between probes. During a doubt, every round has a probe instead."""
        return _STEPS_A_PROBE * self.at_once

    def _audit(self) -> Iterator[Event]:
        rounds = [*(probe.solo for probe in self._log.probes), *self._log.lockstep]
        if self._watch and guards.waits_unseen(rounds, self._pairing.threshold):
            yield from self._give_up("a thread or a child process waits")
        else:
            yield from self._probe(self._log.lockstep[-1])

    def _probe(self, beside: Round) -> Iterator[Event]:
        # Only a tree of tasks can use a second CPU; one task is steadier on the same one.
        played = self._runner.play(
            "probe", ALONE, cpu=None if self._watch else beside.cpu, watch=True
        )
        yield played.round
        self._log.note(played.round)
        self._log.probes.append(guards.Probe(played.round, beside))
        if reason := self._blind_spot(played):
            self._pairing.one_cpu = False
            yield from self._give_up(reason)
        elif len(self._log.probes) >= guards.FEWEST_PROBES:
            found = self._log.disagreement(self._pairing.threshold)
            if found and (found.proved or self._last_chance(played)):
                yield from self._give_up(found.reason, found.blind)
            else:
                doubt = "it stopped while checking a doubt about lockstep ({})"
                yield from self._set_doubt(doubt.format(found.reason) if found else None)

    def _last_chance(self, probe: Played) -> bool:
        """Whether the budget allows a verdict in serial rounds, but not another vote first."""
        seconds = sum(usage.wall_ns for usage in probe.usages) / 1e9
        needed = (self._pairing.rounds_to_decide() - len(self._log.probes) + 1) * seconds
        left = self._runner.dispatcher.deadline - time.monotonic()
        return not self._forced and needed < left < needed * _BUDGET_MARGIN + 2 * seconds

    def _wall_clock(self, played: Played) -> str | None:
        """Say why the program's own figures would count the other side's turns, if they would."""
        if not self._job.kind.reports_cpu_time:
            return _SELF_TIMED if played.times_itself else None
        if not all(map(guards.only_computes, played.usages)):
            return "it waits or uses threads, so its CPU time is not what a user waits for"
        manual = any("/manual_time" in name for name in self._suite.names)
        return "a benchmark has a clock of its own" if manual else None

    def _blind_spot(self, played: Played) -> str | None:
        parallel = guards.runs_in_parallel(played.usages, self._pairing.threshold)
        return PARALLEL if parallel and self._runner.dispatcher.allowed_cpus > 1 else None

    def _give_up(self, reason: str, blind: bool = True) -> Iterator[Event]:
        if not self._forced:
            raise self._unfit(reason, blind)
        self.cannot_settle = True
        yield from self._set_doubt(f"{reason}; --design serial would measure it")

    def _unfit(self, reason: str, blind: bool = True) -> Unfit:
        """Give up lockstep. The first probe is not counted: as the last warm-up, it is unfair."""
        return Unfit(reason, max(len(self._log.probes) - 1, 0), blind)

    def _set_doubt(self, reason: str | None) -> Iterator[Event]:
        if reason != self._doubt:
            self._doubt = reason
            yield Doubt(workload=self._job.name, reason=reason)
