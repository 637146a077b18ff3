"""`bench.suite/v1`: the benchmarks that a process reports, checked against their own samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from benchproof import errors
from benchproof.model.lines import NOT_JSON, numbered, required_object
from benchproof.model.metric import SMALLEST, Reading, own_figure
from benchproof.model.wire.receipt import (
    MOST_BENCHMARKS,
    MOST_SAMPLES,
    Allocations,
    Attribution,
    Text,
    Unsigned,
    benchmark_key,
)
from benchproof.stats.samples import LARGEST, figures

PROTOCOL = "bench.suite/v1"


class _Sequence(Struct):
    order: Literal["measured_acquisition_order"]
    index_origin: Literal[0]
    pairing: Literal["same_index"]
    paired_fields: tuple[Literal["sample_ns"], Literal["sample_total_ns"]]
    timestamps: Literal["not_recorded"]


class _Repetition(Struct):
    process: Literal["in_process_samples"]


class _Evidence(Struct):
    schema: Literal["tiny.profile-evidence/v1"]
    primary_user: Literal["agent"]
    runner: Literal["lib.bench"]
    decision_state: Literal["distribution_measurement"]
    bias_repetition: _Repetition


class _BenchEnd(Allocations, frozen=True):
    event: Literal["bench_end"]
    schema: Literal["tiny.profiling.metric/v1"]
    family: Literal["timing"]
    metric: Literal["duration_ns"]
    unit: Literal["ns"]
    aggregation: Literal["sample_distribution"]
    suite: str
    path: str
    id: Text
    name: str
    sample_ns: Annotated[list[Unsigned], Meta(min_length=1)]
    samples: int
    evals: Annotated[int, Meta(ge=1, le=2**32 - 1)]
    sample_total_ns: list[Unsigned]
    min_ns: int
    max_ns: int
    median_ns: int
    p75_ns: int
    p95_ns: int
    p99_ns: int
    total_ns: int
    sample_sequence: _Sequence
    agent_evidence: _Evidence
    allocation_attribution: Attribution
    group: Any = None
    paired_samples: Any = None
    first_call_ns: Any = None
    device_peak_bytes: Any = None
    own_figures: Any = None


_decode_row = msgspec.json.Decoder(_BenchEnd).decode


FIELDS = frozenset(
    name for part in (_BenchEnd, _Sequence, _Evidence) for name in part.__struct_fields__
) | {"benchmarks", "definitions", "mean_ns"}
"""The keys that the format prescribes."""


class Row(NamedTuple):
    """What one process says of one benchmark."""

    line: int
    key: str
    suite: str
    id: str
    median_ns: int
    sample_count: int
    attribution: Attribution
    allocations: Allocations
    samples: Sequence[int]
    """The sorted samples, kept only if asked for, since a run's need not fit in memory."""
    turns: Sequence[float] = ()
    """The time of one call in each sample, in order; empty unless asked for."""
    group: str | None = None
    at_once: bool = False
    further: Sequence[tuple[str, int]] = ()
    own: Sequence[tuple[str, float]] = ()
    """The numbers that its test has recorded, by name."""

    def readings(self) -> list[Reading]:
        reading = partial(Reading, self.key, f"{self.suite}/{self.id}", group=self.group)
        # Whole nanoseconds are too coarse for a call that takes only tens of them.
        time = median(self.turns) if self.turns else self.median_ns
        readings = [
            reading("time", time, "suite", self.samples, turns=self.turns, at_once=self.at_once)
        ]
        count, size = self.allocations.alloc_count_per_eval, self.allocations.alloc_bytes_per_eval
        if count is not None and size is not None:
            readings.append(reading("allocations", count, self.attribution))
            readings.append(reading("allocated_bytes", size, self.attribution))
        for name, value in self.own:
            metric, traits = own_figure(name)
            readings.append(reading(metric, value, "suite", traits=traits))
        return readings + [reading(metric, value, "suite") for metric, value in self.further]


@dataclass
class _Group:
    suite: str
    expected: int
    seen: int = 0


def parse_suite(
    content: bytes, name: str, keep_samples: bool = False, keep_turns: bool = False
) -> list[Row]:
    rows: list[Row] = []
    group: _Group | None = None
    number = 0
    try:
        for number, line in numbered(content):
            record = _decode(line)
            if isinstance(record, dict):
                group = _boundary(record, group)
                continue
            if group is None or group.seen == group.expected:
                raise errors.InvalidBenchmarkProtocol("a bench_end that no run_start announced")
            if len(rows) == MOST_BENCHMARKS:
                raise errors.TooManyBenchmarks(
                    f"a file may hold at most {MOST_BENCHMARKS} benchmarks"
                )
            if isinstance(record, str):
                raise errors.UnverifiedBenchmarkRow(record)
            rows.append(_checked(record, group.suite, number, keep_samples, keep_turns))
            group.seen += 1
        if group:
            raise errors.InvalidBenchmarkProtocol(f"the file ends inside suite {group.suite!r}")
    except errors.FormatError as error:
        raise type(error)(f"{name}:{number}: {error}") from None
    if not rows:
        raise errors.EmptyBenchmarkProtocol(f"{name}: it holds no benchmark")
    return rows


def _decode(line: bytes) -> _BenchEnd | dict[str, Any] | str:
    """Return a well-typed row, another event, or what is wrong with a row."""
    try:
        return _decode_row(line)
    except NOT_JSON as error:
        record = required_object(line, errors.InvalidBenchmarkProtocol)
        return str(error) if record.get("event") == "bench_end" else record


def _boundary(record: dict[str, Any], group: _Group | None) -> _Group | None:
    def count(field: str) -> int:
        value = record.get(field)
        if type(value) is not int or not 0 <= value <= LARGEST:
            raise errors.InvalidBenchmarkProtocol(f"`{field}` must be an unsigned integer")
        return value

    event = record.get("event")
    if event == "run_start" and group is None:
        if record.get("protocol") != PROTOCOL:
            raise errors.UnverifiedBenchmarkRow(f"`protocol` must be {PROTOCOL}")
        suite = record.get("suite")
        if not isinstance(suite, str) or not suite:
            raise errors.InvalidBenchmarkProtocol("`suite` must be a name")
        if count("benchmarks") > min(count("definitions"), MOST_BENCHMARKS):
            raise errors.InvalidBenchmarkProtocol(
                f"`benchmarks` may be at most `definitions`, and at most {MOST_BENCHMARKS}"
            )
        return _Group(suite, count("benchmarks"))
    if event == "run_end" and group is not None:
        if not group.seen == group.expected == count("benches"):
            raise errors.InvalidBenchmarkProtocol(
                f"{group.expected} benchmarks were announced, {group.seen} written, "
                f"and `benches` is {record.get('benches')}"
            )
        if count("errors"):
            raise errors.FailedBenchmarkProtocol(
                f"suite {group.suite!r} reports {count('errors')} errors"
            )
        return None
    known = event in ("run_start", "run_end")
    raise errors.InvalidBenchmarkProtocol(
        f"event {event!r:.80} is {'out of turn' if known else 'unknown'}"
    )


def _checked(row: _BenchEnd, suite: str, line: int, keep_samples: bool, keep_turns: bool) -> Row:
    def refuse(problem: str) -> errors.FormatError:
        return errors.UnverifiedBenchmarkRow(f"{row.id}: {problem}")

    if not row.suite == row.path == suite:
        raise refuse(f"`suite` and `path` must both be {suite!r}")
    if row.id != row.name:
        raise refuse("`id` and `name` must be equal")
    samples, totals, evals = row.sample_ns, row.sample_total_ns, row.evals
    if len(samples) > MOST_SAMPLES:
        raise errors.TooManyInnerSamples(f"{row.id}: a row may hold at most {MOST_SAMPLES} samples")
    if row.samples != len(samples):
        raise refuse(f"`samples` is {row.samples}, but there are {len(samples)}")
    if samples != (totals if evals == 1 else [total // evals for total in totals]):
        raise refuse("`sample_ns` is not `sample_total_ns` divided by `evals`")
    samples.sort()
    if (samples[-1] + 1) * evals > LARGEST and max(totals) > LARGEST:
        raise refuse("a sample does not fit in 64 bits")
    actual = figures(samples)
    for field, truth in actual._asdict().items():
        if (said := getattr(row, field)) != truth:
            raise refuse(f"`{field}` is {said}, but the samples give {truth}")
    allocations = Allocations(*msgspec.structs.astuple(row)[:6])
    if not allocations.fit(row.allocation_attribution):
        raise refuse(
            "the six allocation fields must be null for `none`, and unsigned integers otherwise"
        )
    further = (("first_call", row.first_call_ns), ("device_memory", row.device_peak_bytes))
    return Row(
        line,
        benchmark_key(suite, row.id),
        suite,
        row.id,
        actual.median_ns,
        len(samples),
        row.allocation_attribution,
        allocations,
        samples if keep_samples else (),
        [total / evals for total in totals] if keep_turns else (),
        row.group if isinstance(row.group, str) else None,
        row.paired_samples == "at_once",
        tuple((metric, n) for metric, n in further if type(n) is int and 0 < n <= LARGEST),
        tuple(
            (name, n)
            for name, n in (row.own_figures.items() if isinstance(row.own_figures, dict) else ())
            if type(n) in (int, float) and (n == 0 or SMALLEST <= n <= LARGEST)
        ),
    )
