"""Lockstep by sample, for benchmarks that can hand over to the other side after each one."""

import time
from collections.abc import Iterator
from functools import cached_property

from benchproof.measure import collisions
from benchproof.measure.designs.design import Design, Unfit
from benchproof.measure.dispatcher import Failed
from benchproof.measure.launcher.messages import Direction
from benchproof.measure.mishaps import excuse
from benchproof.measure.runner import TOGETHER, Slot
from benchproof.measure.suite_runner import FAILED
from benchproof.model.journal import Event

# A side that keeps the other waiting for so many warm-up rounds, and seconds more, is taken to be
# waiting for it in turn, as on a lock.
_PATIENCE_ROUNDS, _PATIENCE_SECONDS = 3, 5


class BySample(Design):
    """Only long calls that just compute overlap, so sleeps and threads count in full."""

    style = TOGETHER
    reason = "the sides hand over after every sample"
    _watched = False

    def applies(self) -> bool:
        return self._suite.takes_turns

    def objection(self) -> str | None:
        return None if self._forced else self._collision

    def begin(self) -> Iterator[Event]:
        return self._despite(self._collision)

    @cached_property
    def _collision(self) -> str | None:
        warm = self._pairing.warm
        reasons = (collisions.collision(self._job, part, warm.files) for part in warm.last)
        return next(filter(None, reasons), None)

    @property
    def at_once(self) -> int:
        return self._pairing.jobs

    def measure(self, most: int) -> Iterator[Event]:
        patience = self._pairing.warm.seconds_a_round * _PATIENCE_ROUNDS + _PATIENCE_SECONDS
        cpus = self._runner.draw_cpus(min(self.at_once, most))
        # The warm-up may have written what no round does, such as a report of coverage.
        watch = self._pairing.jobs == 1 and not (self._watched or self._job.jobs)
        self._watched, started_ns = True, time.time_ns()
        slots = [Slot(cpu, watch, watch, direction=Direction(patience=patience)) for cpu in cpus]
        try:
            done = yield from self._suite.attempt("measurement", self.style, slots)
            if done and watch:
                self._pairing.find_jobs(done, started_ns)
            trouble = None if done else self._suite.trouble
        except Failed as failed:
            if any(f.exit_code is None or f.step != "command" for f in failed.failures):
                raise
            yield from excuse(failed.failures)
            # If it fails alone too, the next round will say so.
            trouble = "a side failed while both ran at once"
        if trouble == FAILED and not self._job.kind.failures_recur:
            return
        if trouble and len(slots) == 1:
            raise Unfit(trouble)
        if trouble:
            self._pairing.jobs = 1
