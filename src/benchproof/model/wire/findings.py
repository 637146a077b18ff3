"""The rows of `analysis.json` that the `tiny.profiling.analysis/v1` format fixes.

A field without a default is one that a row must have; a default is what the tolerant reader takes.
"""

from msgspec import Struct, field

from benchproof.model.wire.acquisition import Acquisition
from benchproof.model.wire.host import Host


class RunSummary(Struct, frozen=True, kw_only=True):
    run_id: str
    ran: int = 0
    passed: int = 0
    failed: int = 0
    structured_metrics: int = 0
    memory_metrics: int = 0
    label: str = ""
    commit: str | None = None
    uncommitted: bool = False
    host: Host | None = None
    optimize: str | None = None


class Support(Struct, frozen=True, kw_only=True):
    """Whether two runs may be compared, and if not, the first field that stands in the way."""

    state: str
    supported: bool
    field: str | None = None
    baseline_value: str | int | None = None
    candidate_value: str | int | None = None
    overridden: bool = False

    @property
    def usable(self) -> bool:
        return self.supported or self.overridden


class ProcessRegression(Struct, frozen=True, kw_only=True):
    workload: str
    kind: str = "wall"
    wall_status: str = "legacy_unclassified"
    baseline_wall_ns: float | None = None
    candidate_wall_ns: float | None = None
    wall_percent_change: float | None = None
    wall_threshold_percent: float = 0
    baseline_wall_samples: int = 0
    candidate_wall_samples: int = 0
    baseline_wall_distribution: str = "unknown"
    candidate_wall_distribution: str = "unknown"
    wall_effect_low_percent: float | None = None
    wall_effect_high_percent: float | None = None
    wall_effect_method: str | None = None
    wall_effect_confidence_per_mille: int | None = None
    baseline_max_rss_kib: float | None = None
    candidate_max_rss_kib: float | None = None
    rss_percent_change: float | None = None
    rss_threshold_percent: float = 0


class MetricRegression(Struct, frozen=True, kw_only=True):
    workload: str
    key: str = ""
    label: str
    status: str = "regressed"
    baseline_ns: float
    candidate_ns: float
    percent_change: float = 0
    threshold_percent: float = 0
    baseline_samples: int = 0
    candidate_samples: int = 0
    baseline_distribution: str = ""
    candidate_distribution: str = ""
    effect_low_percent: float | None = None
    effect_high_percent: float | None = None


class MemoryRegression(Struct, frozen=True, kw_only=True):
    workload: str
    key: str = ""
    label: str
    status: str = "regressed"
    unit: str = ""
    baseline_value: float
    candidate_value: float
    percent_change: float = 0
    threshold_percent: float = 0
    baseline_samples: int = 1
    candidate_samples: int = 1
    baseline_distribution: str = "point_estimate"
    candidate_distribution: str = "point_estimate"
    effect_low_percent: float | None = None
    effect_high_percent: float | None = None


class CounterShift(Struct, frozen=True, kw_only=True):
    workload: str
    event: str
    baseline_value: float = 0
    candidate_value: float = 0
    percent_change: float = 0
    threshold_percent: float = 0
    status: str = ""


class EnergyShift(Struct, frozen=True, kw_only=True):
    workload: str
    event: str
    baseline_joules: float
    candidate_joules: float
    energy_percent_change: float
    status: str
    baseline_watts: float | None = None
    candidate_watts: float | None = None
    power_percent_change: float | None = None
    baseline_energy_range_percent: float | None = None
    candidate_energy_range_percent: float | None = None
    baseline_power_range_percent: float | None = None
    candidate_power_range_percent: float | None = None
    threshold_percent: float = 0


class Skip(Struct, frozen=True, kw_only=True):
    """A workload that the two runs measured too differently to compare."""

    workload: str
    state: str
    reason: str
    baseline_acquisition: Acquisition = field(default_factory=Acquisition)
    candidate_acquisition: Acquisition = field(default_factory=Acquisition)
    baseline_execution_count: int = 0
    candidate_execution_count: int = 0
    baseline_warmup_count: int = 0
    candidate_warmup_count: int = 0


class PriorityItem(Struct, frozen=True, kw_only=True):
    rank: int = 0
    score: float = 0
    reason: str = ""
    kind: str = ""
    workload: str
    package: str = ""
    component: str = ""
    label: str = ""
    key: str = ""
    evidence: str = ""
    confidence: float | str = ""
    workload_weight: float = 0
    percent_change: float | None = None
    threshold_percent: float = 0
    absolute_change: float | None = None
    unit: str = ""
    causal_max_program_speedup: float | None = None
    cause: str | None = None
    """A sentence about the cause, once `explain` has found one."""


class PriorityComponent(Struct, frozen=True, kw_only=True):
    rank: int = 0
    component: str
    score: float = 0
    affected_workloads: int = 0
    issue_count: int = 0
    strongest_workload: str = ""
    strongest_label: str = ""
    strongest_score: float = 0
    reason: str = ""


class Priority(Struct, frozen=True, kw_only=True):
    items: list[PriorityItem] = []
    components: list[PriorityComponent] = []


class OrderRow(Struct, frozen=True, kw_only=True):
    workload: str
    benchmark: str | None = None
    """The benchmark that order mattered most to, for a workload that reports its own."""
    fixed_acquisition: Acquisition = field(default_factory=Acquisition)
    random_acquisition: Acquisition = field(default_factory=Acquisition)
    fixed_count: int = 0
    random_count: int = 0
    fixed_mean_ns: float | None = None
    random_mean_ns: float | None = None
    mean_percent_change: float | None = None
    effect_low_percent: float | None = None
    effect_high_percent: float | None = None
    p_value: float | None = None
    classification: str = "insufficient_repetitions"


class OrderEffects(Struct, frozen=True, kw_only=True):
    support: Support
    status: str = "unsupported"
    fixed_run_id: str
    random_run_id: str
    fixed_is_baseline: bool = False
    supports_ordersage_test: bool = False
    reset_policy: str = "none_recorded"
    effect_method: str = ""
    effect_confidence_per_mille: int = 0
    order_sensitive_workloads: int = 0
    limits: list[str] = []
    rows: list[OrderRow]
