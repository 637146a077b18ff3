"""One side of a stored invocation, which is what a *run* is."""

from collections import Counter
from copy import copy
from dataclasses import dataclass

from msgspec.structs import asdict, replace

from benchproof.analysis.run_state import RunState
from benchproof.analysis.workload_state import WorkloadState
from benchproof.model.analysis import FailureRow
from benchproof.model.manifest import Manifest, Side
from benchproof.model.metric import is_speed
from benchproof.model.wire.acquisition import INTERLEAVED, Acquisition
from benchproof.model.wire.findings import RunSummary
from benchproof.model.wire.host import Host


@dataclass(frozen=True)
class Run:
    run_state: RunState
    side: Side

    @property
    def manifest(self) -> Manifest:
        return self.run_state.manifest

    @property
    def workloads(self) -> dict[str, WorkloadState]:
        return self.run_state.workloads

    @property
    def imported(self) -> bool:
        return self.manifest.kind == "import"

    def hosts(self) -> list[tuple[Host, str | None]]:
        """Return the hosts, each with its build mode. Imported files may each have another."""
        mode = None if self.manifest.optimize == "default" else self.manifest.optimize
        return [(one.host, one.optimize) for one in self.run_state.imports] or [
            (self.manifest.host, mode)
        ]

    def with_workloads(self, workloads: dict[str, WorkloadState]) -> "Run":
        run_state = copy(self.run_state)
        run_state.workloads = workloads
        return Run(run_state, self.side)

    def failures(self, role: Side) -> list[FailureRow]:
        """`role` is the side that this run plays in a comparison."""
        failures = (
            f for one in self.workloads.values() for f in (*one.failures, *one.failed_benchmarks)
        )
        return [FailureRow(**asdict(replace(failure, side=role))) for failure in failures]

    def summary(self) -> RunSummary:
        manifest, side, states = self.manifest, self.side, self.workloads.values()
        source = manifest.sources[side]
        failed = sum(any(f.side == side for f in state.failures) for state in states)
        passed = sum(state.processes(side) > 0 and not state.failures for state in states)
        units = Counter(
            [s.traits.unit for a in states for s in a.series.values() if side in s.latest]
        )
        speeds = sum(count for unit, count in units.items() if is_speed(unit))
        return RunSummary(
            run_id=manifest.run_id if side == "candidate" else f"{manifest.run_id}:baseline",
            ran=passed + failed,
            passed=passed,
            failed=failed,
            structured_metrics=speeds,
            memory_metrics=units.total() - speeds,
            label=manifest.label or source.label,
            commit=source.commit,
            uncommitted=source.uncommitted,
            host=manifest.host,
            optimize=manifest.optimize,
        )

    def acquisition(self, workload: str) -> Acquisition:
        schedule, state = self.manifest.schedule, self.workloads[workload]
        if self.imported:
            return Acquisition(method="imported")
        if schedule is None:
            return Acquisition(method=f"{state.choice.design if state.choice else 'serial'}_rounds")
        names = list(self.workloads)
        place = names.index(workload)
        if schedule.method == "blocked":
            return Acquisition(
                position=place + 1, workload_count=len(names), predecessors=names[:place]
            )
        passes = {"method": "fixed_passes" if self.side == "baseline" else "random_passes"}
        return Acquisition(
            **(INTERLEAVED if schedule.method == "random_interleaved" else passes),  # type: ignore[arg-type]
            seed=self.manifest.seed,
            repeat_count=schedule.repeat_count,
            workload_count=len(names),
            selected_workloads=names,
            positions=state.positions.get(self.side, []),
        )
