"""Choosing a workload's design, and changing it if it turns out wrong."""

from collections.abc import Iterator

from benchproof.measure import guards
from benchproof.measure.designs import by_sample, lockstep, mixed, serial
from benchproof.measure.designs.design import Design, Trial, Unfit
from benchproof.measure.warmup import Watched, warm_up
from benchproof.model.journal import PARALLEL, Choice, Event

DESIGNS: tuple[type[Design], ...] = (
    by_sample.BySample,
    mixed.Mixed,
    lockstep.Lockstep,
)
"""The first that applies and has no objection is taken, and else `Serial`."""


class Chooser:
    def __init__(self, trial: Trial, most_rounds: int | None) -> None:
        self.trial, self._most_rounds = trial, most_rounds
        self.design: Design = serial.Serial(trial)

    def warm_up(self, watched: Watched) -> Iterator[Event]:
        """Run each side alone, then choose."""
        trial, asked, objection = self.trial, self.trial.suite.runner.job.design, None
        trial.warm = yield from warm_up(trial.suite, watched)
        trial.one_cpu = any(
            not guards.runs_in_parallel(last.usages, trial.threshold)
            for last in trial.warm.seen[-1:]
        )
        trial.suite.runner.samples_memory = (
            trial.warm.spreads_memory and not trial.suite.runner.job.wrap
        )
        for design in (kind(trial) for kind in DESIGNS if asked in ("auto", kind.style.name)):
            if design.applies():
                if (own := design.objection()) is None:
                    self.design = design
                    break
                objection = objection or own
        if self.design.style.at_once:
            trial.find_jobs(trial.warm.last, trial.warm.last_started_ns)
        yield self._choice(Unfit(self.design.reason or objection or "asked for", blind=False))
        yield from self.design.begin()

    def follow(self, step: Iterator[Event]) -> Iterator[Event]:
        """One of the design's steps."""
        try:
            yield from step
        except Unfit as unfit:
            self.design = serial.Serial(self.trial)
            if unfit.reason == PARALLEL:  # which the warm-up did not show
                other = mixed.Mixed(self.trial)
                if other.applies() and other.objection() is None:
                    self.design, unfit.probes = other, 0
            yield self._choice(unfit)

    def _choice(self, why: Unfit) -> Choice:
        self.trial.suite.start_again()
        return Choice(
            workload=self.trial.suite.runner.job.name,
            design=self.design.style.name,
            reason=why.reason,
            kept_probes=min(why.probes, self._most_rounds or why.probes),
            blind=why.blind,
        )
