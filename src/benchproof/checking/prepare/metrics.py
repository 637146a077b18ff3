"""Refusing, before anything is built, a metric that a workload cannot give."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchproof.errors import UsageError
from benchproof.model import service, tested
from benchproof.model.counts import SIZES
from benchproof.model.metric import CUSTOM
from benchproof.runtimes import table

_OF_A_SERVER = ("ready", "response_size")
_KNOWN = {
    service.FORMAT: (
        "a service",
        ("time", "cpu_time", "p99", "throughput", "total_memory", "queries", *_OF_A_SERVER),
    ),
    tested.FORMAT: ("a run of tests", ("time", "peak_memory", "queries", CUSTOM)),
}


class Offer(NamedTuple):
    format: str | None
    words: Sequence[str]
    has_sizes: bool


def refuse_impossible(metrics: Sequence[str], offers: Mapping[str, Offer]) -> None:
    """Require a workload for each metric, and a metric for each workload that runs."""
    lacks = {(name, m): _why_not(m, offer) for name, offer in offers.items() for m in metrics}
    for (name, metric), reason in lacks.items():
        idle = offers[name].format != SIZES and all(lacks[name, other] for other in metrics)
        if idle or all(lacks[other, metric] for other in offers):
            advice = "; --workload chooses among them" if len(offers) > 1 else ""
            raise UsageError(f"--metric {metric} cannot be had for {name}: {reason}{advice}")


def _why_not(metric: str, offer: Offer) -> str | None:
    if metric == "size":
        return None if offer.has_sizes else "name the files with --size"
    if offer.format == SIZES:
        return "it has only sizes, and runs nothing"
    named = table.named_in(offer.words)
    if metric == "queries" and named and not any(one.counts.queries for one in named):
        return "queries are counted in Python alone"
    if offer.format in _KNOWN:
        what, given = _KNOWN[offer.format]
        return None if metric.startswith(given) else f"{what} gives {', '.join(given)}"
    if metric in _OF_A_SERVER:
        return "only a service gives it; see --serve"
    if offer.format not in (None, "none"):
        return "its harness does not give that" if metric in ("queries", "instructions") else None
    return table.own_heap(offer.words) if metric == "allocations" else None
