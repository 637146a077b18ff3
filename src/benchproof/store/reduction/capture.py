"""From processes' files to a receipt."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import astuple

from benchproof import errors
from benchproof.model.wire import receipt
from benchproof.model.wire.receipt import DIRECT, MOST_PROCESSES, Digest, Domain, Receipt
from benchproof.model.wire.structured import KINDS, check_wrappers
from benchproof.model.wire.suite import Row, parse_suite
from benchproof.store.files import MIB, digest_of, read_bounded

MOST_RAW_BYTES = 256 * MIB


@dataclass(frozen=True, kw_only=True)
class Execution:
    """One measured process, and its two files."""

    index: int
    bench_jsonl: str | os.PathLike[str]
    structured: str | os.PathLike[str]
    exit_code: int = 0
    acquisition_position: int | None = None
    structured_bench_path: str | None = None
    """The raw file's path as the structured rows spell it, if that is not `bench_jsonl`."""

    @property
    def spelled(self) -> str:
        own = self.structured_bench_path
        return os.fspath(self.bench_jsonl) if own is None else own


@dataclass(frozen=True)
class ProcessFiles:
    raw: Digest
    structured: Digest
    rows: list[Row]


Reader = Callable[[Execution], ProcessFiles]


def capture(executions: Sequence[Execution], domain: Domain = DIRECT) -> Receipt:
    """Check the executions' files and reduce each process to one value a benchmark."""
    return capture_with(read_evidence, executions, domain)


def capture_with(read: Reader, executions: Sequence[Execution], domain: Domain) -> Receipt:
    count = len(executions)
    if count > MOST_PROCESSES:
        raise errors.TooManyProcesses(
            f"a receipt covers at most {MOST_PROCESSES} processes, not {count}"
        )
    if not domain.direct:
        return receipt.NotApplicable(process_count=count, reason="outside_direct_benchmark_domain")
    if count < 2:
        return receipt.NotApplicable(process_count=count, reason="fewer_than_two_executions")
    ordered = _in_order(executions)
    evidence = [read(execution) for execution in ordered]
    first = evidence[0]
    tables = [_matching(other, first) for other in evidence]
    return receipt.Complete(
        process_count=count,
        sources=[
            receipt.SourceFiles(
                execution_index=execution.index,
                acquisition_position=execution.acquisition_position,
                structured_bench_path=execution.spelled,
                bench_jsonl=files.raw,
                structured=files.structured,
            )
            for execution, files in zip(ordered, evidence, strict=True)
        ],
        benchmarks=[_benchmark([table[row.key] for table in tables]) for row in first.rows],
    )


def read_evidence(
    execution: Execution,
    keep_samples: bool = False,
    keep_turns: bool = False,
    parsed: tuple[bytes, list[Row]] | None = None,
) -> ProcessFiles:
    """`parsed` spares parsing the raw file again, if it still holds those bytes."""
    raw_path, wrapped_path = os.fspath(execution.bench_jsonl), os.fspath(execution.structured)
    refuse_failure(raw_path, execution.exit_code)
    if not (raw_path and wrapped_path and execution.spelled):
        raise errors.MissingBenchmarkArtifact(f"execution {execution.index} has an empty path")
    raw = read_raw(raw_path)
    known = parsed[1] if parsed and parsed[0] == raw else None
    rows = known or parse_suite(raw, raw_path, keep_samples, keep_turns)
    raw_digest = _steady_digest(raw_path, raw)
    wrapped = read_bounded(wrapped_path, 2 * MOST_RAW_BYTES, errors.InvalidStructuredBenchmarkRows)
    wrapped_digest = _steady_digest(wrapped_path, wrapped)
    required = [row.line for row in rows]
    check_wrappers(wrapped, wrapped_path, raw, execution.spelled, KINDS["suite"], required)
    return ProcessFiles(raw_digest, wrapped_digest, rows)


def read_raw(path: str) -> bytes:
    return read_bounded(path, MOST_RAW_BYTES, errors.InvalidBenchmarkProtocol)


def refuse_failure(path: str, exit_code: int) -> None:
    if exit_code:
        raise errors.FailedMeasuredProcess(f"{path}: its process exited with status {exit_code}")


def by_key(rows: list[Row], path: str) -> dict[str, Row]:
    table: dict[str, Row] = {}
    for row in rows:
        if table.setdefault(row.key, row) is not row:
            raise errors.DuplicateBenchmarkRow(
                f"{path}:{row.line}: {row.suite}/{row.id} is there twice"
            )
    return table


def _steady_digest(path: str, content: bytes) -> Digest:
    digest = digest_of(path, content)
    if digest != digest_of(path):
        raise errors.ArtifactChangedDuringReduction(f"{path}: it changed while it was being read")
    return digest


def _in_order(executions: Sequence[Execution]) -> list[Execution]:
    count = len(executions)
    if sorted(execution.index for execution in executions) != list(range(1, count + 1)):
        raise errors.InvalidExecutionOrder(f"the indices must be 1 to {count}, each once")
    positions = {execution.acquisition_position for execution in executions}
    if positions == {None}:
        return sorted(executions, key=lambda execution: execution.index)
    if len(positions) < count or any(position is None or position < 1 for position in positions):
        raise errors.InvalidExecutionOrder(
            "every execution needs a position of its own from 1, or none"
        )
    return sorted(executions, key=lambda execution: execution.acquisition_position or 0)


def _matching(evidence: ProcessFiles, first: ProcessFiles) -> dict[str, Row]:
    path, counts = evidence.raw.path, (len(evidence.rows), len(first.rows))
    if counts[0] != counts[1]:
        error = errors.MissingBenchmarkRow if counts[0] < counts[1] else errors.BenchmarkSetMismatch
        raise error(f"{path}: it has {counts[0]} rows, and {first.raw.path} has {counts[1]}")
    table = by_key(evidence.rows, path)
    attributions = {row.key: row.attribution for row in first.rows}
    for row in evidence.rows:
        if attributions.get(row.key) != row.attribution:
            where = f"{path}:{row.line}: {row.suite}/{row.id}"
            if row.key not in attributions:
                raise errors.BenchmarkSetMismatch(f"{where} is not in {first.raw.path}")
            raise errors.BenchmarkShapeMismatch(
                f"{where} has attribution {row.attribution}, and at first {attributions[row.key]}"
            )
    return table


def _benchmark(rows: list[Row]) -> receipt.Benchmark:
    first, medians = rows[0], [row.median_ns for row in rows]
    maxima = first.allocations
    if first.attribution != "none":
        maxima = receipt.Allocations(*map(max, *(astuple(row.allocations) for row in rows)))
    return receipt.Benchmark(
        key=first.key,
        suite=first.suite,
        id=first.id,
        allocation_attribution=first.attribution,
        sample_ns=medians,
        inner_sample_count=[row.sample_count for row in rows],
        statistics=receipt.Statistics.of(medians),
        allocation_maxima=maxima,
    )
