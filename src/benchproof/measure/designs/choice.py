"""Choosing a workload's design, and changing it if it turns out wrong."""

from collections.abc import Iterator

from benchproof.measure import guards
from benchproof.measure.designs import by_sample, lockstep, mixed, serial
from benchproof.measure.designs.design import Design, Pairing, Unfit
from benchproof.measure.warmup import Watched, warm_up
from benchproof.model.journal import PARALLEL, Choice, Event

DESIGNS: tuple[type[Design], ...] = (
    by_sample.BySample,
    mixed.Mixed,
    lockstep.Lockstep,
)
"""The first design that applies and has no objection is taken, and otherwise `Serial`."""


class Chooser:
    def __init__(self, pairing: Pairing, most_rounds: int | None) -> None:
        self.pairing, self._most_rounds = pairing, most_rounds
        self.design: Design = serial.Serial(pairing)

    def warm_up(self, watched: Watched) -> Iterator[Event]:
        """Run each side alone, then choose the design."""
        pairing, asked, objection = self.pairing, self.pairing.suite.runner.job.design, None
        pairing.warm = yield from warm_up(pairing.suite, watched)
        pairing.one_cpu = any(
            not guards.runs_in_parallel(last.usages, pairing.threshold)
            for last in pairing.warm.seen[-1:]
        )
        pairing.suite.runner.samples_memory = (
            pairing.warm.spreads_memory and not pairing.suite.runner.job.wrap
        )
        for design in (kind(pairing) for kind in DESIGNS if asked in ("auto", kind.style.name)):
            if design.applies():
                if (own := design.objection()) is None:
                    self.design = design
                    break
                objection = objection or own
        if self.design.style.at_once:
            pairing.find_jobs(pairing.warm.last, pairing.warm.last_started_ns)
        yield self._choice(Unfit(self.design.reason or objection or "asked for", blind=False))
        yield from self.design.begin()

    def follow(self, step: Iterator[Event]) -> Iterator[Event]:
        """Take one of the design's steps, and switch to another design if this one is unfit."""
        try:
            yield from step
        except Unfit as unfit:
            self.design = serial.Serial(self.pairing)
            if unfit.reason == PARALLEL:  # which the warm-up did not show
                other = mixed.Mixed(self.pairing)
                if other.applies() and other.objection() is None:
                    self.design, unfit.probes = other, 0
            yield self._choice(unfit)

    def _choice(self, why: Unfit) -> Choice:
        self.pairing.suite.start_again()
        return Choice(
            workload=self.pairing.suite.runner.job.name,
            design=self.design.style.name,
            reason=why.reason,
            kept_probes=min(why.probes, self._most_rounds or why.probes),
            blind=why.blind,
        )
