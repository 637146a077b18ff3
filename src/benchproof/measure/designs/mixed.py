"""For threads and workers: rounds on one CPU measure the work, and solo rounds watch the rest."""

import math
import time
from collections.abc import Iterator
from statistics import median

from benchproof.measure import collisions, guards
from benchproof.measure.designs.design import Design, Pairing, Unfit
from benchproof.measure.mishaps import excuse
from benchproof.measure.runner import Played, RoundStyle, Slot
from benchproof.model.journal import MIXED, PARALLEL, Event, Note
from benchproof.model.manifest import SIDES

_SOLO = RoundStyle(MIXED, at_once=False, clock="wall")
_FEWER_TASKS = 0.6
_BUSY_ROUNDS, _LEAST_CPUS = 6, 1.15


class Mixed(Design):
    style = RoundStyle(MIXED, at_once=True, clock="own")
    reason = PARALLEL

    def __init__(self, pairing: Pairing) -> None:
        super().__init__(pairing)
        self._warm = pairing.warm.seen[-1]
        self._pinned = 0
        self._solos: list[Played] = []
        self._variables = {side: self._job.programs[side].as_on_all_cpus for side in SIDES}

    def applies(self) -> bool:
        pairing, dispatcher = self._pairing, self._runner.dispatcher
        able = dispatcher.cpus and self._warm.round.usage("baseline").main_queue_ns is not None
        several = dispatcher.allowed_cpus > 1 and not pairing.one_cpu
        return bool(several and able and not self._warm.times_itself)

    def objection(self) -> str | None:
        found = collisions.collision(self._job, self._warm, self._pairing.warm.files)
        if not found and any(map(guards.mostly_idle, self._warm.usages)):
            return "it mostly waits, for something that the sides could share"
        return found

    @property
    def at_once(self) -> int:
        return self._pairing.jobs

    def measure(self, most: int) -> Iterator[Event]:
        needs = self._pairing.needs()
        behind = len(self._solos) < self._pinned
        if needs == "solo" or (needs != "work" and behind):
            yield from self._solo()
        else:
            yield from self._on_one_cpu(min(self.at_once, most))

    def steps_for(self, rounds: int) -> float:
        return math.ceil(rounds / self.at_once) + rounds

    def _on_one_cpu(self, count: int) -> Iterator[Event]:
        cpus = self._runner.draw_cpus(count)
        # The warm-up may have written what no round does, such as a runtime's counters.
        again, started_ns = self._pairing.jobs == 1 and not self._pinned, time.time_ns()
        slots = [Slot(cpu, True, again, variables=self._variables) for cpu in cpus]
        rounds = self._runner.play_all("measurement", self.style, slots)
        if any(one.failures or one.exit_codes != self._warm.exit_codes for one in rounds):
            yield from (played.discarded for played in rounds)
            yield from excuse(failure for played in rounds for failure in played.failures)
            if count == 1:  # if it fails alone too, the next round will say so
                raise Unfit("a side failed, or ended differently, while both ran on one CPU")
            self._pairing.jobs = 1
            return
        yield from (played.round for played in rounds)
        if again:
            self._pairing.find_jobs(rounds, started_ns)
        alone, here = (max(u.most_tasks or 1 for u in p.usages) for p in (self._warm, rounds[0]))
        if here < alone * _FEWER_TASKS and not self._pinned:
            message = (
                f"on one CPU it runs {here} of its {alone} threads and processes, so code that "
                "only the others run is known no better than contention"
            )
            yield Note(workload=self._job.name, kind="fewer_tasks", message=message)
        self._pinned += count

    def _solo(self) -> Iterator[Event]:
        self._solos.append(played := self._runner.play("measurement", _SOLO, watch=True))
        yield played.round
        if len(self._solos) == _BUSY_ROUNDS:
            usages = [usage for solo in self._solos for usage in solo.usages]
            wanted = median(usage.cpu_ns / (usage.free_time_ns or 1) for usage in usages)
            got = max(usage.cpu_ns / usage.wall_ns for usage in usages)
            if got < _LEAST_CPUS < wanted / _LEAST_CPUS:
                yield guards.one_free_cpu(self._job.name)
