"""A run's journal, folded into the state of each workload."""

from collections.abc import Mapping

from msgspec.structs import replace

from benchproof.analysis.workload_state import WorkloadState
from benchproof.model.analysis import FIXED_ROUNDS, SHORT_BUDGET
from benchproof.model.journal import (
    Choice,
    Doubt,
    End,
    Event,
    Failure,
    Family,
    Import,
    Note,
    Resume,
    Round,
)
from benchproof.model.manifest import Manifest, Side
from benchproof.model.metric import Reading
from benchproof.model.results import Results
from benchproof.model.wire.host import Host
from benchproof.stats.methods import METHODS


class RunState:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.workloads = {
            entry.name: WorkloadState(entry, METHODS[manifest.method])
            for entry in manifest.workloads
        }
        self.notes: list[Note] = []
        self.end: End | None = None
        self.imports: list[Results] = []
        """Without their figures."""
        self.family = 0
        self._shards: dict[str, RunState] = {}
        """By workload, in a run that is the whole of several."""

    def join(self, shards: list["RunState"]) -> None:
        """Each shard's comparisons keep the error rate that they were measured with."""
        for shard in shards:
            self.workloads |= shard.workloads
            self._shards |= dict.fromkeys(shard.workloads, shard)
        self.notes = list(dict.fromkeys(note for shard in shards for note in shard.notes))
        ends = [shard.end for shard in shards if shard.end]
        reasons = {end.reason for end in (*ends, self.end) if end}
        if self.end:
            worst = min(reasons, key=("interrupted", "budget", "finished").index)
            self.end = End(reason=worst, elapsed_ns=sum(end.elapsed_ns for end in ends))

    def host(self, workload: str) -> Host | None:
        """Where it was measured, if in a shard."""
        return self._shards[workload].manifest.host if workload in self._shards else None

    def add_import(self, event: Import, results: Results) -> None:
        self.workloads[event.workload].add_import(results)
        self.imports.append(replace(results, figures=[]))

    def add(
        self, event: Event, readings: Mapping[Side, list[Reading] | Results] | None = None
    ) -> None:
        match event:
            case Round(purpose="discarded"):
                pass
            case Round():
                state = self.workloads[event.workload]
                known = len(state.series)
                own: dict[Side, list[Reading]] = {}
                for side, found in (readings or {}).items():
                    if isinstance(found, Results):
                        state.note_results(side, found)
                        found = found.as_one_process(by_cpu_time=event.own_clock)
                    own[side] = found
                state.add(event, own, paired=self.manifest.schedule is None)
                if self.family:  # benchmarks that warm-up did not show take their share late
                    self.family += len(state.series) - known
            case Choice():
                state = self.workloads[event.workload]
                state.start_again(event, self.rounds_to_decide(state))
            case Doubt():
                self.workloads[event.workload].doubt = event.reason
            case Failure():
                self.workloads[event.workload].fail(event)
            case Family():
                self.family = max(event.comparisons, 1)
            case Note():
                self.notes.append(event)
            case Resume():
                self.end = None
                self.notes = [n for n in self.notes if n.kind not in (SHORT_BUDGET, FIXED_ROUNDS)]
                for state in self.workloads.values():
                    state.forget_unused_warmups()
            case End():
                self.end = event

    def alpha(self, state: WorkloadState) -> float:
        """The chance of error allowed to each of a workload's comparisons."""
        if shard := self._shards.get(state.entry.name):
            return shard.alpha(state)
        whole = 1 - self.manifest.confidence_percent / 100
        whole /= self.manifest.shard.count if self.manifest.shard else 1
        return state.method.alpha(whole, self.family, state.restarted)

    def rounds_to_decide(self, state: WorkloadState) -> int:
        return state.method.rounds_to_decide(self.alpha(state))
