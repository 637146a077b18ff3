"""A receipt as JSON. Neither direction lets an impossible one through."""

from itertools import pairwise

import msgspec

from benchproof.errors import InvalidBenchmarkReduction
from benchproof.model.lines import required_object, same_json
from benchproof.model.wire.receipt import Benchmark, Complete, Receipt, Statistics, benchmark_key
from benchproof.stats.bootstrap import ACROSS_PROCESSES
from benchproof.stats.samples import LARGEST

_HEAD = {"schema": "tiny.profiling.benchmark-process-reduction/v1"}
_COMPLETE_HEAD = _HEAD | {
    "state": "complete",
    "method": "median_of_successful_process_medians",
    "sample_sequence": {
        "order": "measured_process_acquisition_order",
        "index_origin": 0,
        "value": "per_process_lib_bench_median_ns",
    },
    "bootstrap": {
        "method": "percentile_bootstrap",
        "confidence_per_mille": 950,
        "iterations": 1000,
        "seed": ACROSS_PROCESSES,
    },
    "semantic_verification": {
        "process_exit": "zero",
        "runner": "lib.bench",
        "inner_median": "recomputed_with_lib_bench",
        "structured_wrapper": "exact_bench_jsonl_rows",
    },
}


def write_receipt(receipt: Receipt) -> bytes:
    head = _COMPLETE_HEAD if isinstance(receipt, Complete) else _HEAD
    content = msgspec.json.encode(head | msgspec.to_builtins(receipt)) + b"\n"
    parse_receipt(content)
    return content


def parse_receipt(content: bytes | str) -> Receipt:
    """Read a receipt, and recompute its statistics from its values."""
    content = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    record = required_object(content, InvalidBenchmarkReduction)
    _match(record, _COMPLETE_HEAD if record.get("state") == "complete" else _HEAD, "")
    try:
        receipt: Receipt = msgspec.convert(record, Receipt)
    except msgspec.ValidationError as error:
        raise InvalidBenchmarkReduction(str(error)) from None
    if isinstance(receipt, Complete):
        _check_sources(receipt)
        if len({benchmark.key for benchmark in receipt.benchmarks}) < len(receipt.benchmarks):
            raise InvalidBenchmarkReduction("a benchmark is there twice")
        for benchmark in receipt.benchmarks:
            if problem := _problem(benchmark, receipt.process_count):
                raise InvalidBenchmarkReduction(f"{benchmark.key}: {problem}")
    elif receipt.reason == "fewer_than_two_executions" and receipt.process_count >= 2:
        raise InvalidBenchmarkReduction(
            f"{receipt.process_count} executions are not fewer than two"
        )
    return receipt


def _match(found: object, constant: object, place: str) -> None:
    """Extra fields are allowed anywhere."""
    if isinstance(constant, dict) and isinstance(found, dict):
        for key, value in constant.items():
            _match(found.get(key), value, f"{place}.{key}")
    elif not same_json(found, constant):
        raise InvalidBenchmarkReduction(f"`{place[1:]}` must be {constant}")


def _check_sources(receipt: Complete) -> None:
    indices = [source.execution_index for source in receipt.sources]
    if sorted(indices) != list(range(1, receipt.process_count + 1)):
        raise InvalidBenchmarkReduction(
            f"the sources must be 1 to {receipt.process_count}, each once"
        )
    positions = [p for source in receipt.sources if (p := source.acquisition_position) is not None]
    if len(positions) not in (0, len(indices)):
        raise InvalidBenchmarkReduction("only some sources have a position")
    if any(earlier >= later for earlier, later in pairwise(positions or indices)):
        raise InvalidBenchmarkReduction("the sources are not in the order that they ran")


def _problem(benchmark: Benchmark, count: int) -> str | None:
    if benchmark.key != benchmark_key(benchmark.suite, benchmark.id):
        return "the key is not that of its suite and id"
    if not len(benchmark.sample_ns) == len(benchmark.inner_sample_count) == count:
        return f"each list must have {count} values"
    if max(benchmark.sample_ns) > LARGEST:
        return "a value does not fit in 64 bits"
    if not benchmark.allocation_maxima.fit(benchmark.allocation_attribution):
        return "the allocation maxima must be null exactly when the attribution is `none`"
    if benchmark.statistics != Statistics.of(benchmark.sample_ns):
        return "the statistics are not those of `sample_ns`"
    return None
