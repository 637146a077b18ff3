"""A run's journal, folded into the series and the state of each workload."""

from dataclasses import dataclass, field

from benchproof.model.journal import Choice, Doubt, End, Event, Failure, Family, Note, Round
from benchproof.model.manifest import Design, Manifest, WorkloadEntry
from benchproof.model.process import Usage
from benchproof.model.series import METRICS, Series

# A workload that changes design is tested twice, so the two tests divide its error rate.
_ATTEMPT_SHARES = (0.9, 0.1)


@dataclass
class Account:
    """What is known of one workload."""

    entry: WorkloadEntry
    series: dict[tuple[str | None, str], Series] = field(default_factory=dict)
    choice: Choice | None = None
    rounds: int = 0
    restarted: bool = False
    doubt: str | None = None
    failures: list[Failure] = field(default_factory=list)

    def start(self) -> None:
        self.rounds, self.doubt = 0, None
        self.series = {
            (None, name): Series(
                workload=self.entry.name, benchmark=None, metric=name, **m._asdict()
            )
            for name, m in METRICS.items()
        }

    @property
    def gating(self) -> int:
        return sum(series.threshold(self.entry.rules)[1] for series in self.series.values())


class Ledger:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.accounts = {entry.name: Account(entry) for entry in manifest.workloads}
        self.notes: list[Note] = []
        self.end: End | None = None
        self._family = 1
        for account in self.accounts.values():
            account.start()

    def add(self, event: Event) -> None:
        match event:
            case Round(purpose="measurement"):
                account = self.accounts[event.workload]
                account.rounds += 1
                for process in event.processes:
                    for metric, value in _metrics(process.usage, event.design).items():
                        account.series[None, metric].values[process.side].append(value)
            case Choice():
                account = self.accounts[event.workload]
                account.restarted |= account.rounds > 0
                account.choice = event
                account.start()
            case Doubt():
                self.accounts[event.workload].doubt = event.reason
            case Failure():
                self.accounts[event.workload].failures.append(event)
            case Family():
                self._family = max(event.comparisons, 1)
            case Note():
                self.notes.append(event)
            case End():
                self.end = event

    def alpha(self, account: Account) -> float:
        """The chance of error allowed to each of a workload's comparisons."""
        whole = 1 - self.manifest.confidence_percent / 100
        return whole / self._family * _ATTEMPT_SHARES[account.restarted]


def _metrics(usage: Usage, design: Design) -> dict[str, int]:
    return {
        "time": usage.own_time_ns if design == "lockstep" else usage.wall_ns,
        "cpu_time": usage.cpu_ns,
        "peak_memory": usage.max_rss_kib * 1024,
    }
