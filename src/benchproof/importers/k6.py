"""k6's summary: as it prints it, from `--summary-export`, or as `handleSummary` gets it."""

import re
from typing import Any

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.importers.quantities import REQUESTS, number, scale_of, standard

Metrics = dict[str, dict[str, Any]]
_DURATIONS = {"http_req_duration": "http_reqs", "iteration_duration": "iterations"}
"""k6's metrics of duration, each with the metric that counts what was timed."""
_LINE = re.compile(r"(?m)^[ \t✓✗]*(\w+)\.{2,}: +(.*)")
_SOME = re.compile(r"(?m)^[ \t✓✗]*iteration_duration\.{2,}: +avg=")


def _summaries(document: Document) -> list[object]:
    found = (one["metrics"] for one in document.objects("metrics"))
    return [one for one in found if isinstance(one, dict) and "iteration_duration" in one]


def _read(document: Document, out: Collector) -> None:
    summaries = [document.typed(one, Metrics) for one in _summaries(document)]
    for summary in summaries or _printed(document.text):
        metrics = {
            n: document.typed(m.get("values", m), dict[str, Any]) for n, m in summary.items()
        }
        failure = _failure(metrics)
        for name, counter in _DURATIONS.items():
            times, counts = metrics.get(name), metrics.get(counter, {})
            if times is None or (name != "http_req_duration" and "http_req_duration" in metrics):
                continue
            if failure:
                out.fail(name, failure)
            out.add(name, standard("time", 1e6), times.get("avg"))
            if "p(99)" in times:
                out.add(name, standard("p99", 1e6), times["p(99)"])
            if "count" not in counts:
                raise document.error(f"k6's summary is cut short before `{counter}`")
            out.add(name, standard("throughput"), counts.get("rate"))
            out.add(name, REQUESTS, counts["count"])


def _failure(metrics: Metrics) -> str | None:
    failed, checks = metrics.get("http_req_failed", {}), metrics.get("checks", {})
    if number(failed.get("passes")):  # for this metric, to pass is to be a failure
        return f"k6 reports {failed['passes']} failed requests"
    return f"k6 reports {checks['fails']} failed checks" if number(checks.get("fails")) else None


def _printed(text: str) -> list[Metrics]:
    """Read the printed summary into the shape of the JSON. A repeated metric starts a new run."""
    runs: list[Metrics] = [{}]
    for name, rest in _LINE.findall(text):
        fields: dict[str, Any] = {k: _milliseconds(v) for k, v in re.findall(r"(\S+)=(\S+)", rest)}
        if counted := re.match(r"(\d+) +([\d.]+)/s", rest):
            fields = {"count": counted[1], "rate": counted[2]}
        elif share := re.match(r"[\d.]+% +(?:✓ )?(\d+) +(out of|✗) (\d+)", rest):
            passes, other = int(share[1][:18]), int(share[3][:18])
            fields = {"passes": share[1], "fails": other if share[2] == "✗" else other - passes}
        name = "checks" if name == "checks_succeeded" else name
        if name in runs[-1]:
            runs.append({})
        runs[-1][name] = fields
    return runs


def _milliseconds(text: str) -> float:
    parts = re.findall(r"([\d.]+)([^\d.]+)", text)
    return sum((number(n) or 0) * scale_of(u) / 1e6 for n, u in parts)


FORMAT = Format(
    name="k6",
    recognises=lambda document: _summaries(document) or _SOME.search(document.text),
    read=_read,
)
