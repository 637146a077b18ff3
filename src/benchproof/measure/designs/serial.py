"""One side after the other, by the wall clock. It is always right, and the noisiest."""

from collections.abc import Iterator

from benchproof.measure.designs.design import Design
from benchproof.measure.runner import ALONE
from benchproof.model.journal import Event


class Serial(Design):
    style = ALONE

    def measure(self, most: int) -> Iterator[Event]:
        pinned = self._pairing.one_cpu or (self._suite.takes_turns and not self._forced)
        cpu = self._runner.draw_cpu() if pinned else None
        yield from self._suite.play("measurement", ALONE, cpu=cpu)
