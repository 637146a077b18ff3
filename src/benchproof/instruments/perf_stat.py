"""Running `perf stat`, and reading its output as CSV (`-x,`) or as JSON lines."""

import re
from pathlib import Path
from typing import NamedTuple

from benchproof.instruments.rerun import Wrap
from benchproof.measure.launcher.messages import Launch
from benchproof.model.lines import json_object

_NUMBER = re.compile(r"\d{1,30}(?:\.\d{0,30})?")
_HYBRID = re.compile(r"(?:cpu_\w+|armv\w+|apple_\w+)/([^/:]+)(?::\w+)?/\w*")


class EventCount(NamedTuple):
    value: float | None
    """This is None if the event is not supported, or was never counted."""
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
    """Read each event's count. A hybrid CPU has one for each kind of core, and they are added."""
    parts: dict[str, list[EventCount]] = {}
    for line in text.removeprefix("\ufeff").splitlines():
        if (record := json_object(line.encode())) is not None:
            cells = [
                str(record.get(f, ""))
                for f in ("counter-value", "unit", "event", "", "pcnt-running")
            ]
        else:
            cells = [cell.strip() for cell in line.split(",")]
        # With -r, the spread of the runs comes before the running time.
        if len(cells) > 5 and cells[3].endswith("%"):
            del cells[3]
        if len(cells) < 5:
            continue
        value, _, event, _, running, *_ = cells
        counted, running = _NUMBER.fullmatch(value), running or "100"
        if not (event and (counted or value.startswith("<not ")) and _NUMBER.fullmatch(running)):
            continue  # a comment, the program's own output, or a derived figure
        hybrid = _HYBRID.fullmatch(event)
        name = hybrid[1] if hybrid else event if "/" in event else event.partition(":")[0]
        parts.setdefault(name, []).append(
            EventCount(float(value) if counted else None, float(running))
        )
    return {name: _together(counts) for name, counts in parts.items()}


def _together(counts: list[EventCount]) -> EventCount:
    counted = [(c.value, c.running_percent) for c in counts if c.value is not None]
    if not counted:
        return EventCount(None, 0)
    shares = sum(running for _, running in counted)
    if len(counted) == 1 or shares > 100 * len(counted) - 1:
        return EventCount(
            sum(value for value, _ in counted), min(running for _, running in counted)
        )
    # A process ran on each kind of core for part of the time, and perf has scaled each part up to
    # the whole. So the parts are weighted, not added.
    return EventCount(
        sum(value * running for value, running in counted) / (shares or 1), min(shares, 100)
    )
