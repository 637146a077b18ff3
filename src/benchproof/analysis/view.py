"""One side of a stored invocation, which is what a *run* is."""

from dataclasses import dataclass

from msgspec.structs import asdict, replace

from benchproof.analysis.ledger import Account, Ledger
from benchproof.model.acquisition import INTERLEAVED, Acquisition
from benchproof.model.analysis import FailureRow
from benchproof.model.findings import RunSummary
from benchproof.model.manifest import Manifest, Side


@dataclass(frozen=True)
class Run:
    ledger: Ledger
    side: Side

    @property
    def manifest(self) -> Manifest:
        return self.ledger.manifest

    @property
    def accounts(self) -> dict[str, Account]:
        return self.ledger.accounts

    def failures(self, role: Side) -> list[FailureRow]:
        """`role` is the side that this run plays in a comparison."""
        failures = (
            f for one in self.accounts.values() for f in (*one.failures, *one.failed_benchmarks)
        )
        return [FailureRow(**asdict(replace(failure, side=role))) for failure in failures]

    def summary(self) -> RunSummary:
        manifest, side, accounts = self.manifest, self.side, self.accounts.values()
        source = manifest.sources[side]
        failed = sum(any(f.side == side for f in account.failures) for account in accounts)
        passed = sum(account.processes(side) > 0 and not account.failures for account in accounts)
        units = [s.unit for a in accounts for s in a.series.values() if side in s.latest]
        return RunSummary(
            run_id=manifest.run_id if side == "candidate" else f"{manifest.run_id}:baseline",
            ran=passed + failed,
            passed=passed,
            failed=failed,
            structured_metrics=units.count("ns"),
            memory_metrics=len(units) - units.count("ns"),
            label=manifest.label or source.label,
            commit=source.commit,
            uncommitted=source.uncommitted,
            host=manifest.host,
            optimize=manifest.optimize,
        )

    def acquisition(self, workload: str) -> Acquisition:
        schedule, names, account = (
            self.manifest.schedule,
            list(self.accounts),
            self.accounts[workload],
        )
        if schedule is None:
            return Acquisition(
                method=f"{account.choice.design if account.choice else 'serial'}_rounds"
            )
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
            positions=account.positions.get(self.side, []),
        )
