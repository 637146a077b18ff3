"""Checking a receipt against the files that it was made from."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import PurePath

from msgspec.structs import replace

from benchproof import errors
from benchproof.model.wire.receipt import (
    DIRECT,
    Complete,
    Digest,
    Domain,
    NotApplicable,
    Receipt,
    SourceFiles,
)
from benchproof.store.reduction.capture import Execution, Reader, capture_with, read_evidence


def verify_receipt(
    receipt: Receipt, executions: Sequence[Execution], domain: Domain = DIRECT
) -> None:
    """Raise unless capturing these executions again gives this receipt."""
    verify_with(read_evidence, receipt, executions, domain)


def verify_with(
    read: Reader, receipt: Receipt, executions: Sequence[Execution], domain: Domain
) -> None:
    count = len(executions)
    outside = (
        isinstance(receipt, NotApplicable) and receipt.reason == "outside_direct_benchmark_domain"
    )
    if outside == domain.direct or (outside and receipt.process_count != count):
        place = "inside" if domain.direct else "outside"
        raise errors.ReductionDomainMismatch(
            f"the receipt is not that of {count} processes {place} the direct benchmark domain"
        )
    if outside:
        return
    if receipt.process_count != count:
        raise errors.ReductionMismatch(
            f"the receipt covers {receipt.process_count} processes, not {count}"
        )
    if isinstance(receipt, Complete):
        spelled = {
            source.execution_index: source.structured_bench_path for source in receipt.sources
        }
        if sorted(spelled) != sorted(execution.index for execution in executions):
            raise errors.ReductionMismatch("the executions' indices are not the receipt's")
        executions = [
            dataclasses.replace(e, structured_bench_path=spelled[e.index]) for e in executions
        ]
    fresh = capture_with(read, executions, domain)
    if not (isinstance(receipt, Complete) and isinstance(fresh, Complete)):
        if fresh != receipt:
            raise errors.ReductionMismatch("the receipt's state is not that of its executions")
        return
    if len(fresh.benchmarks) != len(receipt.benchmarks):
        raise errors.ReductionMismatch(
            "the receipt and the files hold different numbers of benchmarks"
        )
    for recorded, actual in zip(receipt.sources, fresh.sources, strict=True):
        if _identity(recorded) != _identity(actual):
            raise errors.ReductionMismatch(
                f"{actual.bench_jsonl.path} is not where, or not in the order that, the "
                "receipt has it"
            )
        check_digest(recorded.bench_jsonl, actual.bench_jsonl)
        check_digest(recorded.structured, actual.structured)
    for said, found in zip(receipt.benchmarks, fresh.benchmarks, strict=True):
        if said != found:
            raise errors.ReductionMismatch(f"{said.key}: the figures are not those of the files")


def check_digest(recorded: Digest, actual: Digest) -> None:
    if (recorded.bytes, recorded.sha256.lower()) != (actual.bytes, actual.sha256):
        raise errors.ArtifactDigestMismatch(
            f"{actual.path}: recorded as {recorded.bytes} bytes with SHA-256 "
            f"{recorded.sha256[:12]}, "
            f"now {actual.bytes} bytes with {actual.sha256[:12]}"
        )


def relocate(
    receipt: Receipt, recorded_root: str | os.PathLike[str], actual_root: str | os.PathLike[str]
) -> Receipt:
    """Adapt a receipt to its moved folder. Paths that structured rows spell stay as they are."""

    def moved(digest: Digest) -> Digest:
        path = PurePath(digest.path)
        if not path.is_relative_to(recorded_root):
            return digest
        return replace(digest, path=str(actual_root / path.relative_to(recorded_root)))

    if not isinstance(receipt, Complete):
        return receipt
    sources = [
        replace(source, bench_jsonl=moved(source.bench_jsonl), structured=moved(source.structured))
        for source in receipt.sources
    ]
    return replace(receipt, sources=sources)


def _identity(source: SourceFiles) -> tuple[object, ...]:
    paths = (source.bench_jsonl.path, source.structured.path)
    return source.execution_index, source.acquisition_position, *paths
