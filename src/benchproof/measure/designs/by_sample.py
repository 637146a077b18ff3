"""Lockstep by sample, for benchmarks that can hand over to the other side after each one."""

from collections.abc import Iterator
from functools import cached_property

from benchproof import host
from benchproof.measure import collisions
from benchproof.measure.designs.design import Design, Unfit
from benchproof.measure.dispatcher import Failed
from benchproof.measure.runner import TOGETHER
from benchproof.model.journal import Event

# A side that keeps the other waiting for so many warm-up rounds, and seconds more, is taken to be
# waiting for it in turn, as on a lock.
_PATIENCE_ROUNDS, _PATIENCE_SECONDS = 3, 5


class BySample(Design):
    """The samples never overlap, so the blind spots of whole processes in lockstep do not apply."""

    manner = TOGETHER
    reason = "the sides hand over after every sample"

    def applies(self) -> bool:
        return self._suite.takes_turns

    def objection(self) -> str | None:
        return None if self._forced else self._collision

    def begin(self) -> Iterator[Event]:
        return self._despite(self._collision)

    @cached_property
    def _collision(self) -> str | None:
        job, warm, free_kib = self._job, self._trial.warm, host.available_memory_kib()
        reasons = (
            collisions.collision(job, part, free_kib) or collisions.rewritten_file(warm.files, part)
            for part in warm.last
        )
        return next(filter(None, reasons), None)

    def measure(self) -> Iterator[Event]:
        suite, cpu = self._suite, self._runner.draw_cpu()
        patience = self._trial.warm.seconds_a_round * _PATIENCE_ROUNDS + _PATIENCE_SECONDS
        try:
            if not (yield from suite.attempt("measurement", self.manner, patience, cpu=cpu)):
                raise Unfit(suite.trouble)
        except Failed as failed:
            if failed.round is None or any(f.exit_code is None for f in failed.failures):
                raise
            yield failed.round
            # If it fails alone too, the next round will say so.
            raise Unfit("a side failed while both ran at once") from None
