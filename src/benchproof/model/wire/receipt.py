"""A receipt: many processes reduced to one value each, with the digests of their files."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct
from msgspec.structs import astuple

from benchproof.errors import InvalidBenchmarkReductionDomain
from benchproof.stats.bootstrap import ACROSS_PROCESSES, Bootstrap
from benchproof.stats.samples import LARGEST, figures

MOST_PROCESSES = 100
MOST_BENCHMARKS = 256
MOST_SAMPLES = 10_000

Unsigned = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Text = Annotated[str, Meta(min_length=1)]
Attribution = Literal["none", "sample_call", "prepare_owner"]


def benchmark_key(suite: str, id: str) -> str:
    return f"{len(suite.encode())}:{suite}{len(id.encode())}:{id}"


class Domain(Struct, frozen=True, kw_only=True):
    """How a workload ran. Timings taken under an instrument are never reduced."""

    benchmark_surface: bool = True
    direct_execution: bool = True
    host_profiler: bool = False
    tracy: bool = False
    causal: bool = False
    allocation_trace: bool = False
    capture_control: bool = False

    def __post_init__(self) -> None:
        for flag, value in zip(self.__struct_fields__, astuple(self), strict=True):
            if not isinstance(value, bool):
                raise InvalidBenchmarkReductionDomain(f"`{flag}` must be true or false")

    @classmethod
    def parse(cls, flags: object) -> Self:
        """Read the flags from a JSON object, which must have all seven."""
        given = flags if isinstance(flags, Mapping) else {}
        return cls(**{flag: given.get(flag) for flag in cls.__struct_fields__})  # type: ignore[arg-type]

    @property
    def direct(self) -> bool:
        return self == DIRECT


DIRECT = Domain()


class Allocations(Struct, frozen=True):
    alloc_count: Unsigned | None
    free_count: Unsigned | None
    alloc_bytes: Unsigned | None
    alloc_count_per_eval: Unsigned | None
    free_count_per_eval: Unsigned | None
    alloc_bytes_per_eval: Unsigned | None

    def fit(self, attribution: Attribution) -> bool:
        values = astuple(self)
        if attribution == "none":
            return values.count(None) == len(values)
        return None not in values and max(values) <= LARGEST


class Digest(Struct, frozen=True, kw_only=True):
    path: Text
    bytes: Unsigned
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-fA-F]{64}\Z")]


class SourceFiles(Struct, frozen=True, kw_only=True):
    execution_index: Positive
    acquisition_position: Positive | None
    structured_bench_path: Text
    bench_jsonl: Digest
    structured: Digest


class Interval(Struct, frozen=True, kw_only=True):
    low_ns: int
    high_ns: int


class Statistics(Struct, frozen=True, kw_only=True):
    min_ns: int
    max_ns: int
    mean_ns: float
    median_ns: int
    p75_ns: int
    p95_ns: int
    p99_ns: int
    total_ns: int
    median_interval_95: Interval

    @classmethod
    def of(cls, samples: list[int]) -> Self:
        ordered = sorted(samples)
        low, high = Bootstrap(ACROSS_PROCESSES).percentile_interval(ordered, 50)
        return cls(
            **figures(ordered)._asdict(),
            mean_ns=sum(ordered) / len(ordered),
            median_interval_95=Interval(low_ns=low, high_ns=high),
        )


class Benchmark(Struct, frozen=True, kw_only=True):
    key: str
    suite: Text
    id: Text
    allocation_attribution: Attribution
    sample_ns: list[Unsigned]
    """One median a process, in the order that they ran."""
    inner_sample_count: list[Annotated[int, Meta(ge=1, le=MOST_SAMPLES)]]
    statistics: Statistics
    allocation_maxima: Allocations


class Complete(Struct, frozen=True, kw_only=True, tag_field="state", tag="complete"):
    process_count: Annotated[int, Meta(ge=2, le=MOST_PROCESSES)]
    sources: list[SourceFiles]
    benchmarks: Annotated[list[Benchmark], Meta(min_length=1, max_length=MOST_BENCHMARKS)]


class NotApplicable(Struct, frozen=True, kw_only=True, tag_field="state", tag="not_applicable"):
    process_count: Annotated[int, Meta(ge=0, le=MOST_PROCESSES)]
    reason: Literal["fewer_than_two_executions", "outside_direct_benchmark_domain"]


Receipt = Complete | NotApplicable
