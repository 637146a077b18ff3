"""A run's journal, folded into the state of each workload."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import islice

from msgspec.structs import replace

from benchproof.analysis.process_noise import ProcessNoise
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model import tested
from benchproof.model.analysis import SET_ASIDE, UNTIL_A_RESUME
from benchproof.model.journal import (
    Audited,
    Choice,
    Counted,
    Doubt,
    End,
    Ending,
    Event,
    Failure,
    Family,
    Import,
    Note,
    OwnWay,
    Reach,
    Relayout,
    Resume,
    Round,
    SetAside,
    Tested,
)
from benchproof.model.manifest import Manifest, Side, name_matches
from benchproof.model.results import Reported, Results
from benchproof.model.series import Series
from benchproof.model.wire.host import Host
from benchproof.stats.methods import METHODS
from benchproof.stats.paired import Facts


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
        """The imported results, without their figures."""
        self.family = self._counts = 0
        """How many comparisons share the error rate: the noisy ones, and the counts."""
        self._noise = ProcessNoise(METHODS[manifest.method])
        self._shards: dict[str, RunState] = {}
        """Each workload's shard, in a run that is the whole of several."""

    @property
    def stopped(self) -> Ending:
        return self.end.reason if self.end else "interrupted"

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
        """Return where the workload was measured, if that was in a shard."""
        return self._shards[workload].manifest.host if workload in self._shards else None

    def add_import(self, event: Import, results: Results) -> None:
        self.workloads[event.workload].add_import(results)
        self.imports.append(replace(results, figures=[]))

    def add(self, event: Event, reported: Mapping[Side, Reported] | None = None) -> None:
        match event:
            case Round(purpose="discarded"):
                pass
            case Round():
                state = self.workloads[event.workload]
                known = len(state.series)
                paired = self.manifest.schedule is None
                measured = state.add(event, reported or {}, paired)
                self._noise.add(measured if paired else [])
                new = [*islice(state.series.values(), known, None)]
                new = [s for s in new if s.traits.gates or state.entry.format != tested.FORMAT]
                counts = sum(state.method.is_count(series.metric) for series in new)
                self._counts += counts
                if self.family:  # benchmarks that warm-up did not show take their share late
                    self.family += len(new) - counts
            case Choice():
                state = self.workloads[event.workload]
                state.start_again(event, state.method.fewest_rounds(*self.terms(state)))
            case Reach():
                self.workloads[event.workload].note_reach(event)
            case Relayout():
                self.workloads[event.workload].lay_out_anew(event.benchmarks)
            case Audited():
                state = self.workloads[event.workload]
                state.audited = (state.audited or set()).union(event.benchmarks)
            case OwnWay():
                self.workloads[event.workload].go_own_way(event)
            case SetAside():
                name, accepted = event.benchmark or event.workload, self.manifest.accepted
                intended = any(name_matches(name, pattern) for pattern in accepted)
                if not intended:
                    self.workloads[event.workload].set_aside(event.benchmark)
                message = f"{event.benchmark or 'it'} {event.reason}"
                kind = "accepted_difference" if intended else SET_ASIDE
                self.notes.append(Note(workload=event.workload, kind=kind, message=message))
            case Tested():
                self.workloads[event.workload].tested = event
            case Counted():
                figures = {(one.key, one.metric): one for one in event.figures}
                self.workloads[event.workload].counted |= figures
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
                self.notes = [note for note in self.notes if note.kind not in UNTIL_A_RESUME]
                for state in self.workloads.values():
                    state.forget_unused_warmups()
            case End():
                self.end = event

    def terms(self, state: WorkloadState, series: Series | None = None) -> tuple[float, Facts]:
        """Return the false-alarm rate and the facts for one comparison, by default of a time."""
        if shard := self._shards.get(state.entry.name):
            return shard.terms(state, series)
        method, whole = state.method, 1 - self.manifest.confidence_percent / 100
        count = bool(series and method.is_count(series.metric))
        # Fresh layouts can only withdraw a finding, but they give `unchanged` a second chance.
        again = bool(series and series.origin in state.relaid)
        last = len(method.attempt_shares) - 1
        restarted = min(state.restarted + bool(series and series.own_way), last)
        attempt = min(restarted + again, last)
        facts = Facts(whole * method.attempt_shares[attempt], count)
        if series:
            jumps, rate = partial(self._noise.jumps, series), series.traits.higher_is_better
            facts = facts._replace(jumps=jumps, means=series.means, higher_is_better=rate)
            if series.solo is not None:
                facts = facts._replace(solo=[math.log(new / old) for old, new in series.solo])
        whole /= self.manifest.shard.count if self.manifest.shard else 1
        return method.alpha(whole, self._counts if count else self.family, restarted, count), facts

    def rounds_to_decide(self, state: WorkloadState) -> int:
        return state.method.rounds_to_decide(self.terms(state)[0])
