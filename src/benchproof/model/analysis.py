"""`analysis.json`: everything that is derived from a run's raw figures."""

from msgspec import Struct, field

from benchproof.model.findings import (
    CounterShift,
    EnergyShift,
    MemoryRegression,
    MetricRegression,
    Priority,
    ProcessRegression,
    RunSummary,
    Skip,
    Support,
)
from benchproof.stats.paired import Verdict

SCHEMA = "tiny.profiling.analysis/v1"


class Comparison(Struct, frozen=True, kw_only=True):
    """One metric of one workload, or of one benchmark inside it, changed or not."""

    workload: str
    benchmark: str | None = None
    metric: str
    unit: str = ""
    baseline: float = 0
    candidate: float = 0
    percent_change: float | None = None
    low_percent: float | None = None
    high_percent: float | None = None
    verdict: Verdict
    rounds: int = 0
    design: str = ""
    threshold_percent: float = 0
    gates: bool = True
    mean_percent_change: float | None = None
    tail: bool = False
    more_rounds: int | None = None


class WorkloadSummary(Struct, frozen=True, kw_only=True):
    workload: str
    design: str | None = None
    design_reason: str = ""
    rounds: int = 0


class FailureRow(Struct, frozen=True, kw_only=True):
    workload: str
    side: str = ""
    step: str = ""
    command: str = ""
    exit_code: int | None = None
    problem: str = ""
    error_output: str = ""


class NoteRow(Struct, frozen=True, kw_only=True):
    workload: str | None = None
    kind: str = ""
    message: str


class Analysis(Struct, frozen=True, kw_only=True):
    """What `--json` prints."""

    schema: str = SCHEMA
    kind: str = ""
    candidate: RunSummary
    baseline: RunSummary | None = None
    comparison_support: Support | None = None
    confidence_percent: float = 0
    stopped: str = ""
    elapsed_seconds: float = 0
    comparisons: list[Comparison] = []
    workloads: list[WorkloadSummary] = []
    failures: list[FailureRow] = []
    notes: list[NoteRow] = []
    regressions: list[ProcessRegression] = []
    metric_regressions: list[MetricRegression] = []
    memory_regressions: list[MemoryRegression] = []
    counter_shifts: list[CounterShift] = []
    energy_shifts: list[EnergyShift] = []
    workload_comparison_skips: list[Skip] = []
    priority: Priority = field(default_factory=Priority)
