"""`evidence.json`: what instruments showed of a run's workloads. None of it feeds a verdict."""

from msgspec import Struct

from benchproof.model.wire.findings import CounterShift, EnergyShift, MemoryRegression
from benchproof.model.wire.receipt import Domain
from benchproof.units import format_quantity

TRACED = "process|alloc"
"""How the key of a finding starts if it is of the allocations that `explain` traced."""


class FunctionChange(Struct, frozen=True, kw_only=True):
    """A function's time with that of what it calls, unless another function is charged with it."""

    function: str
    file: str = ""
    line: int | None = None
    baseline_ns: float = 0
    candidate_ns: float = 0
    growth_ns: float = 0
    noise_ns: float = 0
    """The standard error of the growth."""
    blamed: bool = False
    """The growth is too large for chance."""
    edited: bool = False
    mostly_in: str | None = None
    hottest_line: int | None = None
    """The edited line that took the most time."""
    edited_lines: list[str] = []
    """The edited lines, each as `+` or `-`, the line's number on that side, and its text."""


class Site(Struct, frozen=True, kw_only=True):
    function: str
    file: str = ""
    line: int | None = None
    baseline_count: float = 0
    candidate_count: float = 0
    baseline_bytes: float = 0
    candidate_bytes: float = 0
    edited: bool = False


class Holder(Struct, frozen=True, kw_only=True):
    """What keeps memory alive: a variable, a function's cache, or an attribute in a cycle."""

    name: str
    file: str = ""
    is_cycle: bool = False
    baseline_bytes: float = 0
    candidate_bytes: float = 0
    objects: int = 0
    edit: str | None = None
    """The edited place that uses it."""

    @property
    def words(self) -> str:
        size = format_quantity(self.candidate_bytes - self.baseline_bytes, "bytes")
        what = f"a cycle through {self.name}" if self.is_cycle else self.name
        since = f", since the edit at {self.edit}" if self.edit else ""
        return f"{what} in {self.file} keeps {size} more alive{since}"


class Counter(Struct, frozen=True, kw_only=True):
    event: str
    source: str = ""
    baseline: float = 0
    candidate: float = 0
    running_percent: float = 100
    """Below 100, the counter was shared with others and its values are scaled estimates."""


class Zone(Struct, frozen=True, kw_only=True):
    zone: str
    baseline_ns: float = 0
    candidate_ns: float = 0
    baseline_count: int = 0
    candidate_count: int = 0


class CozSupport(Struct, frozen=True, kw_only=True):
    status: str
    speedup_point_count: int = 0
    experiment_count: int = 0
    baseline_experiment_count: int = 0
    minimum_experiments_per_point: int = 0


class CozResult(Struct, frozen=True, kw_only=True):
    workload: str
    kind: str = "throughput"
    file: str = ""
    line: int = 0
    progress_point: str = ""
    min_program_speedup: float = 0
    max_program_speedup: float = 0
    slope: float = 0
    total_selected_samples: int = 0
    support: CozSupport
    curve: list[list[float]] = []
    """The line's speed-up and the program's, as fractions."""


REPEATED_CURVE = "within_run_repeated_curve"


OUT_OF_TIME, INTERRUPTED = "the budget ran out", "it was interrupted"


class Unavailable(Struct, frozen=True, kw_only=True):
    instrument: str
    reason: str = ""
    remedy: str | None = None


class Capture(Struct, frozen=True, kw_only=True):
    instrument: str
    domain: Domain
    files: list[str] = []
    """Their paths in the run folder."""


class Explanation(Struct, kw_only=True):
    workload: str
    benchmark: str | None = None
    metric: str = ""
    profiler: str | None = None
    design: str | None = None
    rounds: int = 0
    functions: list[FunctionChange] = []
    allocation_sites: list[Site] = []
    holders: list[Holder] = []
    counters: list[Counter] = []
    zones: list[Zone] = []
    unavailable: list[Unavailable] = []
    captures: list[Capture] = []


class Evidence(Struct, kw_only=True):
    explanations: list[Explanation] = []
    counter_shifts: list[CounterShift] = []
    energy_shifts: list[EnergyShift] = []
    memory_regressions: list[MemoryRegression] = []
    coz_results: list[CozResult] = []
    remarks: list[str] = []
