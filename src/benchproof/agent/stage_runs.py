"""Running a pipeline again and again, and summing up its stages."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter_ns

from . import records
from .allocations import Tally, steadily
from .case import Case
from .clock import Clock
from .harness import Harness, examine
from .pipeline import Stages
from .sampling import Sampler
from .work import Undisturbed, settle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .clock import Meter
    from .records import Counts, Record
    from .work import Arguments


class StageRuns:
    def __init__(self, case: Case, arguments: Arguments) -> None:
        self._case, self._arguments = case, arguments
        self._runs: list[Stages] = []
        self._allocations: dict[str, Counts] = {}

    def measure(self, harness: Harness, count: bool) -> None:
        case = self._case
        sampler = Sampler(self._sample, harness.turns)
        sampler.measure(case.warmup, harness.least_ns(case), repeatable=False)
        del self._runs[: -len(sampler.totals)]
        if not self._runs[-1]._figures:
            raise ValueError("the pipeline recorded no stage")
        examined = examine(lambda: self._run(Stages(sampler.clock.twin, None)), 1)
        if count and not examined and self._runs[-1]._sizes:
            harness.pending.append((case, self._count))

    def summaries(self) -> list[Record]:
        found = []
        for kind, name in dict.fromkeys(key for run in self._runs for key in run._figures):
            runs = [run for run in self._runs if (kind, name) in run._figures]
            samples = [sum(run._figures[kind, name]) for run in runs]
            sizes = None
            if kind == "pass" and self._case.size:
                before, after = (sum(run._sizes[name][at] for run in runs) for at in (0, 1))
                sizes = (before / len(runs), after / len(runs))
            units, counts = runs[-1]._units, self._allocations.get(name)
            found.append(records.summary(self._case, kind, name, samples, units, sizes, counts))
        return found

    def _run(self, stages: Stages) -> Stages:
        args, kwargs = self._arguments
        with Undisturbed(self._case.gc):
            settle(self._case.function(stages, *args, **kwargs))
        return stages

    def _sample(self, _evals: int, clock: Clock) -> int:
        started = perf_counter_ns()
        self._runs.append(self._run(Stages(clock.twin, self._case.size)))
        return perf_counter_ns() - started

    def _count(self, tally: Tally) -> Callable[[], None]:
        def meter() -> Meter:
            return tally

        def run() -> tuple[Stages, Stages]:
            stages, nothing = Stages(meter, None), Stages(meter, None)
            stages._timing_phases = False
            self._run(stages)
            nothing.run_pass("empty", lambda _: None, None)
            return stages, nothing

        stages, nothing = steadily(run)

        def finish() -> None:
            [empty] = nothing._figures["pass", "empty"]
            for name in stages._sizes:
                counts = [tally.count(span, empty) for span in stages._figures["pass", name]]
                if known := [one for one in counts if one]:
                    made, freed, size = map(sum, zip(*known))
                    self._allocations[name] = (made, freed, size)

        return finish
