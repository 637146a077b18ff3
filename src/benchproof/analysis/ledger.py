"""A run's journal, folded into the series and the state of each workload."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from benchproof.model.journal import Choice, Doubt, End, Event, Failure, Family, Note, Round
from benchproof.model.manifest import SIDES, Design, Manifest, Side, WorkloadEntry
from benchproof.model.process import Usage
from benchproof.model.series import METRICS, Reading, Series

# A workload that changes design is tested twice, so the two tests divide its error rate.
_ATTEMPT_SHARES = (0.9, 0.1)
_WHOLE_PROCESS = ("time", "cpu_time", "peak_memory")

Readings = Mapping[Side, list[Reading]]


@dataclass
class Account:
    """What is known of one workload."""

    entry: WorkloadEntry
    series: dict[tuple[str | None, str], Series] = field(default_factory=dict)
    choice: Choice | None = None
    rounds: int = 0
    warmups: Counter[Side] = field(default_factory=Counter)
    positions: dict[Side, list[int]] = field(default_factory=dict)
    restarted: bool = False
    doubt: str | None = None
    failures: list[Failure] = field(default_factory=list)

    def __post_init__(self) -> None:
        for metric in _WHOLE_PROCESS:
            self._series(None, None, metric)

    @property
    def gating(self) -> int:
        return sum(
            s.on_both_sides and s.threshold(self.entry.rules)[1] for s in self.series.values()
        )

    def processes(self, side: Side) -> int:
        return len(self.series[None, "time"].values[side])

    def start_again(self, choice: Choice) -> None:
        self.restarted |= self.rounds > 0
        self.choice, self.rounds, self.doubt = choice, 0, None
        for series in self.series.values():
            series.values = {side: [] for side in SIDES}

    def add(self, round: Round, readings: Readings, paired: bool) -> None:
        values: dict[tuple[str | None, str], dict[Side, float]] = {}
        for process in round.processes:
            side = process.side
            self.warmups[side] += round.purpose == "warmup"
            if round.position is not None and round.purpose == "measurement":
                self.positions.setdefault(side, []).append(round.position)
            for metric, value in _metrics(process.usage, round.design).items():
                values.setdefault((None, metric), {})[side] = value
            for reading in readings.get(side, ()):
                self._series(reading.key, reading.benchmark, reading.metric).latest[side] = reading
                values.setdefault((reading.key, reading.metric), {})[side] = reading.value
            if "suite" in process.wrote:
                # A harness runs until it has enough samples, so its own duration says nothing.
                self.series[None, "time"].gates = False
        if round.purpose != "measurement":
            return
        self.rounds += 1
        for name, by_side in values.items():
            series = self.series[name]
            if not paired or (len(by_side) == 2 and series.on_both_sides):
                for side, figure in by_side.items():
                    series.values[side].append(figure)

    def _series(self, key: str | None, benchmark: str | None, metric: str) -> Series:
        if (key, metric) not in self.series:
            self.series[key, metric] = Series(
                workload=self.entry.name,
                benchmark=benchmark,
                key=key,
                metric=metric,
                **METRICS[metric]._asdict(),
            )
        return self.series[key, metric]


class Ledger:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.accounts = {entry.name: Account(entry) for entry in manifest.workloads}
        self.notes: list[Note] = []
        self.end: End | None = None
        self._family = 0

    def add(self, event: Event, readings: Readings | None = None) -> None:
        match event:
            case Round(purpose="discarded"):
                pass
            case Round():
                account = self.accounts[event.workload]
                known = len(account.series)
                account.add(event, readings or {}, paired=self.manifest.schedule is None)
                if self._family:  # benchmarks that warm-up did not show take their share late
                    self._family += len(account.series) - known
            case Choice():
                self.accounts[event.workload].start_again(event)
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
        return whole / (self._family or 1) * _ATTEMPT_SHARES[account.restarted]


def _metrics(usage: Usage, design: Design) -> dict[str, int]:
    time = usage.time_ns(design == "lockstep")
    return dict(zip(_WHOLE_PROCESS, (time, usage.cpu_ns, usage.max_rss_kib * 1024), strict=True))
