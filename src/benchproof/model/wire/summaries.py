"""Summary records: phases, memory and compiler passes that a pipeline has summed up itself."""

import re
from functools import partial
from itertools import pairwise, takewhile
from typing import Any

import msgspec

from benchproof import errors
from benchproof.model.lines import numbered, required_object
from benchproof.model.metric import METRICS, SMALLEST, Metric, Reading
from benchproof.stats.samples import LARGEST

MOST_SUMMARIES = 4096
_NAMES = ("benchmark", "summary", "name")
_RISING = ("min", "median", "p95", "p99", "max")
_FIGURE = re.compile(r"(min|median|mean|p95|p99|max|total)(_ns)?|mean_.*|pass_ir_sizes")
_PASS_SIZES = ("mean_pass_choir_ops_before", "mean_pass_choir_ops_after")
_PASS_ALLOCATIONS = ("mean_alloc_count", "mean_free_count", "mean_alloc_bytes")


def parse_summaries(content: bytes, name: str) -> list[Reading]:
    readings: dict[str, list[Reading]] = {}
    for number, line in numbered(content):
        try:
            found = _readings(required_object(line, errors.InvalidBenchmarkProtocol))
            if found[0].key in readings:
                raise errors.DuplicateBenchmarkRow(f"{found[0].benchmark} is there twice")
            if len(readings) == MOST_SUMMARIES:
                raise errors.TooManyBenchmarks(
                    f"a file may hold at most {MOST_SUMMARIES} summaries"
                )
        except errors.FormatError as error:
            raise type(error)(f"{name}:{number}: {error}") from None
        readings[found[0].key] = found
    return [reading for found in readings.values() for reading in found]


def _readings(record: dict[str, Any]) -> list[Reading]:
    if record.get("kind") != "summary":
        raise errors.InvalidBenchmarkProtocol("`kind` must be summary")
    for field in _NAMES:
        if not isinstance(record.get(field), str) or not record[field]:
            raise errors.UnverifiedBenchmarkRow(f"`{field}` must be a name")
    samples, kind = record.get("samples"), record["summary"]
    if type(samples) is not int or samples < 1:
        raise errors.UnverifiedBenchmarkRow("`samples` must be a whole number above 0")
    unit = record.get("unit") if kind == "value" and "median_ns" not in record else None
    suffix = "" if kind == "memory" or isinstance(unit, str) else "_ns"
    needed = [figure + suffix for figure in (*_RISING, "mean", "total")]
    # A producer without the means to count allocations writes null for all three.
    counted = kind == "pass" and any(record.get(f, 0) is not None for f in _PASS_ALLOCATIONS)
    needed += [*(_PASS_SIZES if kind == "pass" else ()), *(_PASS_ALLOCATIONS if counted else ())]
    for field in needed:
        if type(record.get(field)) not in (int, float) or not 0 <= record[field] <= LARGEST:
            raise errors.UnverifiedBenchmarkRow(f"`{field}` must be a number, and not below 0")
        if 0 < record[field] < SMALLEST:
            raise errors.UnverifiedBenchmarkRow(f"`{field}` must be 0, or at least {SMALLEST}")
    for lower, upper in pairwise(figure + suffix for figure in _RISING):
        if record[lower] > record[upper]:
            raise errors.UnverifiedBenchmarkRow(f"`{lower}` is above `{upper}`")

    # Whatever else stands before the figures is the caller's: it tells records of one name apart.
    head = takewhile(lambda field: not _FIGURE.fullmatch(field), record)
    identity = {f: record[f] for f in sorted(head) if f not in ("kind", "samples", *_NAMES)}
    names = [record[field] for field in _NAMES]
    key = msgspec.json.encode([*names, identity]).decode()
    label = "/".join(names) + "".join(f" {field}={value}" for field, value in identity.items())
    span = (record[f"min{suffix}"], record[f"max{suffix}"]) if samples > 1 else None
    metric = "memory" if kind == "memory" else "time"
    reading = partial(Reading, key, label, method="summary", pipeline=record["benchmark"])
    if isinstance(unit, str):
        traits = METRICS["memory"] if unit == "bytes" else Metric(unit, gates=True)
        own = "memory" if unit == "bytes" else "value"
        name = record["benchmark"]
        return [Reading(key, name, own, record["median"], unit, pipeline=name, traits=traits)]
    readings = [reading(metric, record[f"median{suffix}"], span=span)]
    if counted:
        readings.append(reading("allocations", record["mean_alloc_count"]))
        readings.append(reading("allocated_bytes", record["mean_alloc_bytes"]))
    return readings
