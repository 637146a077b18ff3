"""What wrk prints."""

import re

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.importers.quantities import REQUESTS, scale_of, standard

_START = re.compile(r"(?m)^[ \t]*Running \S+ test @ (\S+)")
_TIME = r"([\d.]+)(us|ms|s|m|h)\b"
_FAILURES = re.compile(r"(?m)^\s*(Non-2xx or 3xx responses: \d+|Socket errors: .*)")


def _read(document: Document, out: Collector) -> None:
    starts = list(_START.finditer(document.text))
    for start, end in zip(starts, [*(one.start() for one in starts[1:]), None], strict=True):
        text, name = document.text[start.end() : end], _name(start[1])
        mean = re.search(rf"(?m)^\s*Latency +{_TIME}", text)
        count = re.search(r"(?m)^\s*(\d+) requests in ", text)
        rate = re.search(r"(?m)^\s*Requests/sec: +([\d.]+)\s*\n\s*Transfer", text)
        if not (mean and count and rate):
            line = document.text.count("\n", 0, start.end()) + 1
            raise document.error(f"wrk's results for {name} are cut short", line)
        if failed := _FAILURES.search(text):
            out.fail(name, f"wrk reports: {failed[1].strip()}")
        slow = re.search(rf"(?m)^\s*99(?:\.000)?% +{_TIME}", text)
        for metric, found in (("time", mean), ("p99", slow)):
            if found:
                out.add(name, standard(metric, scale_of(found[2])), found[1])
        out.add(name, standard("throughput"), rate[1])
        out.add(name, REQUESTS, count[1])


def _name(url: str) -> str:
    """Return the URL without the host and the port, which differ from side to side."""
    path = re.sub(r"^\w+://[^/]*", "", url)
    return path or "/"


FORMAT = Format(name="wrk", recognises=lambda document: _START.search(document.text), read=_read)
