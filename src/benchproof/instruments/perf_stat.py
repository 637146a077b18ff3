"""Running `perf stat`, and reading the CSV that it writes."""

import re
from pathlib import Path
from typing import NamedTuple

from benchproof.instruments.rerun import Wrap
from benchproof.measure.launcher.messages import Launch

_NUMBER = re.compile(r"\d{1,30}(?:\.\d{0,30})?")
_HYBRID = re.compile(r"(?:cpu_\w+|armv\w+|apple_\w+)/([^/:]+)(?::\w+)?/\w*")


class EventCount(NamedTuple):
    value: float
    running_percent: float


def counting(*options: str) -> Wrap:
    """Writes CSV to the file `stat`, with a decimal point whatever the locale."""

    def wrap(launch: Launch, folder: Path) -> Launch:
        output = ("-x,", "-o", folder / "stat", "--")
        if everything := launch.env.get("LC_ALL"):  # it would win, and the program still needs it
            launch = launch.under("env", f"LC_ALL={everything}")
        return launch.under("env", "LC_ALL=", "LC_NUMERIC=C", "perf", "stat", *options, *output)

    return wrap


def parse_stat(text: str) -> dict[str, EventCount]:
    """Read each event that was counted. A hybrid CPU has a count for each kind of core."""
    parts: dict[str, list[EventCount]] = {}
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.split(",")]
        if len(cells) < 5:
            continue
        value, _, event, _, running, *_ = cells
        running = running or "100"
        if not (event and _NUMBER.fullmatch(value) and _NUMBER.fullmatch(running)):
            continue  # a comment, a derived figure, or an event that was not counted
        hybrid = _HYBRID.fullmatch(event)
        name = hybrid[1] if hybrid else event if "/" in event else event.partition(":")[0]
        parts.setdefault(name, []).append(EventCount(float(value), float(running)))
    return {name: _together(counts) for name, counts in parts.items()}


def _together(counts: list[EventCount]) -> EventCount:
    shares = sum(running for _, running in counts)
    if len(counts) == 1 or shares > 100 * len(counts) - 1:
        return EventCount(sum(value for value, _ in counts), min(running for _, running in counts))
    # A process ran on each kind of core for part of the time, and perf has scaled each part up to
    # the whole. So the parts are weighted, not added.
    return EventCount(
        sum(value * running for value, running in counts) / (shares or 1), min(shares, 100)
    )
