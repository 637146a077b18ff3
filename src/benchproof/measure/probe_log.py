"""The rounds by which lockstep is checked, whole or benchmark by benchmark."""

from collections.abc import Callable, Iterator

from benchproof.measure import guards
from benchproof.model.journal import Round

CpuTimes = Callable[[], dict[str, tuple[float, float]]]
"""A function that gives each benchmark's latest CPU times, on the baseline and the candidate."""


class ProbeLog:
    def __init__(self, cpu_times: CpuTimes | None) -> None:
        """A harness runs until it has enough samples, so it is judged by its `cpu_times`."""
        self.probes: list[guards.Probe] = []
        self.lockstep: list[Round] = []
        self._cpu_times = cpu_times
        self._latest: dict[str, tuple[float, float]] = {}
        self._times: dict[int, dict[str, tuple[float, float]]] = {}

    def note(self, round: Round) -> None:
        """Note a recorded round's CPU times, skipping the old ones of benchmarks not run."""
        if self._cpu_times:
            before, self._latest = self._latest, self._cpu_times()
            self._times[round.number] = {
                n: t for n, t in self._latest.items() if before.get(n) != t
            }

    def disagreement(self, threshold: float) -> guards.Suspicion | None:
        found = (guards.disagreement(*view, threshold) for view in self._views())
        return max(filter(None, found), key=lambda suspicion: suspicion.proved, default=None)

    def _views(self) -> Iterator[tuple[list[guards.Probe], list[Round]]]:
        if self._cpu_times is None:
            yield self.probes, self.lockstep
            return
        rounds = [*self.lockstep, *(probe.solo for probe in self.probes)]
        for name in self._times[self.probes[-1].solo.number]:
            own = {
                r.number: guards.seen_as(r, self._times[r.number][name])
                for r in rounds
                if name in self._times[r.number]
            }
            probes = [
                guards.Probe(own[probe.solo.number], own[probe.beside.number])
                for probe in self.probes
                if probe.solo.number in own and probe.beside.number in own
            ]
            if probes:
                yield probes, [own[r.number] for r in self.lockstep if r.number in own]
