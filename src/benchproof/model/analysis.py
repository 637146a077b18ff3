"""`analysis.json`: everything that is derived from a run's raw figures."""

from typing import Literal

from msgspec import Struct, field

from benchproof.model.bisection import Bisection
from benchproof.model.counts import Piece
from benchproof.model.evidence import CozResult, Explanation
from benchproof.model.journal import Basis
from benchproof.model.manifest import covers
from benchproof.model.tested import LargerInput
from benchproof.model.wire.acquisition import Acquisition
from benchproof.model.wire.findings import (
    CounterShift,
    EnergyShift,
    MemoryRegression,
    MetricRegression,
    OrderEffects,
    Priority,
    ProcessRegression,
    RunSummary,
    Skip,
    Support,
)
from benchproof.model.wire.host import Host
from benchproof.stats.paired import Needs, Verdict

SCHEMA = "tiny.profiling.analysis/v1"
# The kinds of note that bear on the outcome.
EMPTY_SHARD = "empty_shard"
NOTHING_IN_COMMON = "no_common_benchmark"
SHORT_BUDGET = "budget_too_short"
TIME_WITHHELD = "time_withheld"
WIDE_OPEN = "wide_open"
NOT_COMPARED = "not_compared"
UNMEASURED_EDITS = "unmeasured_edits"
ONE_SUITE = "one_suite"
ANSWER_DIFFERS = "answer_differs"
SET_ASIDE = "set_aside"
NOT_AUDITED = "not_audited"
NOT_MEASURED = "not_measured"
FIXED_ROUNDS = "fixed_rounds_cut_short"
UNTIL_A_RESUME = (SHORT_BUDGET, FIXED_ROUNDS, WIDE_OPEN, SET_ASIDE, NOT_AUDITED, NOT_MEASURED)


class Parts(Struct, frozen=True, kw_only=True):
    """What the time of a program with threads or workers is made of."""

    work_percent: float = 0
    """The change in CPU time on one CPU."""
    baseline_cpus: float = 0
    candidate_cpus: float = 0
    """How many CPUs a side's work can keep busy."""
    solo_rounds: int = 0
    solo_percent: float | None = None
    solo_low_percent: float | None = None
    solo_high_percent: float | None = None
    """The change in time with every CPU, which alone shows contention."""
    needs: Needs | None = None


class Comparison(Struct, frozen=True, kw_only=True, gc=False):
    """One metric of one workload, or of one benchmark inside it, changed or not."""

    workload: str
    benchmark: str | None = None
    key: str | None = None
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
    at_most_percent: float | None = None
    """Its cost has grown by no more than this. Only if it is open, or was judged coarsely."""
    wide_open: bool = False
    """It is inconclusive, and too large a change is still possible for that to pass."""
    rests_on: Basis | None = None
    """Why it is `unchanged`, if not by rounds. Its change is then 0, and it has no interval."""
    look_percent: float | None = None
    """The change that a short look at such a row showed."""
    group: str | None = None
    higher_is_better: bool = False
    accepted: bool = False
    """A regression that is intended, and so leaves the exit status alone."""
    parts: Parts | None = None
    tests: tuple[str, ...] = ()
    """If it was measured in ordinary tests: those that show its verdict."""
    calls_percent: float | None = None
    """The change in how often they call the function."""
    pieces: tuple[Piece, ...] = ()
    """Of a count or a size that has risen: the parts that have grown most."""


def fails(row: Comparison) -> bool:
    """It is a regression that counts."""
    return row.gates and row.verdict == "regressed" and not row.accepted


def looks_unchanged(row: Comparison) -> bool:
    """Its estimates lie within the threshold, whatever is proved so far."""
    estimates = (row.percent_change, row.mean_percent_change)
    return all(one is not None and abs(one) < row.threshold_percent for one in estimates)


class Overall(Struct, frozen=True, kw_only=True):
    """The geometric mean of the changes in time of a workload's matched benchmarks."""

    workload: str
    benchmarks: int = 0
    percent_change: float = 0
    low_percent: float | None = None
    high_percent: float | None = None


class WorkloadSummary(Struct, frozen=True, kw_only=True):
    workload: str
    design: str | None = None
    design_reason: str = ""
    rounds: int = 0
    acquisition: Acquisition = field(default_factory=Acquisition)
    host: Host | None = None
    """Where it was measured, if the run was spread over machines."""


class Measurement(Struct, frozen=True, kw_only=True):
    """One metric of a run that has nothing to be compared with yet, over its processes."""

    workload: str
    benchmark: str | None = None
    metric: str
    unit: str = ""
    higher_is_better: bool | None = None
    """Formats before v4 do not say."""
    processes: int = 0
    mean: float = 0
    median: float = 0
    min: float = 0
    max: float = 0


class Unmatched(Struct, frozen=True, kw_only=True):
    """A workload or a benchmark that only one side has."""

    workload: str
    benchmark: str | None = None
    change: Literal["added", "removed"]


class NotReached(Struct, frozen=True, kw_only=True):
    """A benchmark, or a whole workload, that runs the same code on both sides."""

    workload: str
    benchmark: str | None = None


class TestedRow(Struct, frozen=True, kw_only=True):
    """A workload of ordinary tests."""

    workload: str
    tests: int = 0
    reaching: int = 0
    """Those that run edited code."""
    timed: int = 0
    left_out: dict[str, int] = {}
    untimed: list[str] = []
    unloaded: dict[str, str] = {}
    larger: list[LargerInput] = []


class Unmeasured(Struct, frozen=True, kw_only=True):
    """An edit that a test may run, and that has no figure."""

    workload: str
    edit: str
    reason: str
    accepted: bool = False


class FailureRow(Struct, frozen=True, kw_only=True):
    workload: str
    benchmark: str | None = None
    side: str = ""
    step: str = ""
    command: str = ""
    exit_code: int | None = None
    problem: str = ""
    error_output: str = ""
    error: str | None = None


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
    overall: list[Overall] = []
    measurements: list[Measurement] = []
    unmatched: list[Unmatched] = []
    fail_on_removed: bool = False
    not_reached: list[NotReached] = []
    unmeasured_edits: list[str] = []
    """The edits that no benchmark or test runs."""
    unaccounted: list[Unmeasured] = []
    tested: list[TestedRow] = []
    workloads: list[WorkloadSummary] = []
    failures: list[FailureRow] = []
    notes: list[NoteRow] = []
    regressions: list[ProcessRegression] = []
    metric_regressions: list[MetricRegression] = []
    memory_regressions: list[MemoryRegression] = []
    counter_shifts: list[CounterShift] = []
    energy_shifts: list[EnergyShift] = []
    coz_results: list[CozResult] = []
    explanations: list[Explanation] = []
    workload_comparison_skips: list[Skip] = []
    priority: Priority = field(default_factory=Priority)
    order_effects: OrderEffects | None = None
    first_bad: str | None = None
    bisection: Bisection | None = None


def added_or_removed(analysis: Analysis) -> list[Unmatched]:
    """A failed benchmark is unmatched too, if its failure has a shorter name than its figures.

    Go leaves out the number of CPUs there, and the sub-benchmarks that it has not come to.
    """
    failed = [(one.workload, one.benchmark) for one in analysis.failures if one.benchmark]
    return [
        row
        for row in analysis.unmatched
        if not any(row.workload == w and covers(name, row.benchmark or "") for w, name in failed)
    ]
