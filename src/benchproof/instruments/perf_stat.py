"""Running `perf stat`, and reading its output as CSV (`-x,`) or as JSON lines."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchproof.instruments.lab import Wrap, prefixed
from benchproof.measure.launcher.messages import Launch
from benchproof.model.lines import json_object

_HYBRID = re.compile(r"(?:cpu_\w+|armv\w+|apple_\w+)/([^/:]+)(?::\w+)?/\w*")


class Count(NamedTuple):
    value: float | None
    """None if the event is not supported, or was never counted."""
    running_percent: float


def counting(*options: str) -> Wrap:
    """Writes CSV to the file `stat`, with a decimal point whatever the locale."""

    def wrap(launch: Launch, folder: Path) -> Launch:
        output = ("-x,", "-o", folder / "stat", "--")
        return prefixed(launch, "env", "LC_NUMERIC=C", "perf", "stat", *options, *output)

    return wrap


def parse_stat(text: str) -> dict[str, Count]:
    """By event. A hybrid CPU counts an event once for each kind of core, and those are added up."""
    parts: dict[str, list[Count]] = {}
    for line in text.removeprefix("\ufeff").splitlines():
        if (record := json_object(line.encode())) is not None:
            cells = [
                str(record.get(f, ""))
                for f in ("counter-value", "unit", "event", "", "pcnt-running")
            ]
        else:
            cells = [cell.strip() for cell in line.split(",")]
        if len(cells) < 5 or not cells[2] or not re.fullmatch(r"[\d.]+|<not \w+>", cells[0]):
            continue  # a comment, the program's own output, or a derived figure
        # With -r, the spread of the runs comes before the running time.
        value, _, event, _, running, *_ = (
            (cell for cell in cells if not cell.endswith("%")) if len(cells) > 5 else cells
        )
        hybrid = _HYBRID.fullmatch(event)
        name = hybrid[1] if hybrid else event if "/" in event else event.partition(":")[0]
        with suppress(ValueError):
            count = Count(None if value.startswith("<") else float(value), float(running or 100))
            parts.setdefault(name, []).append(count)
    return {name: _together(counts) for name, counts in parts.items()}


def _together(counts: list[Count]) -> Count:
    counted = [(c.value, c.running_percent) for c in counts if c.value is not None]
    if not counted:
        return Count(None, 0)
    shares = sum(running for _, running in counted)
    if len(counted) == 1 or shares > 100 * len(counted) - 1:
        return Count(sum(value for value, _ in counted), min(running for _, running in counted))
    # A process ran on each kind of core for part of the time, and perf has scaled each part up to
    # the whole. So the parts are weighted, not added.
    return Count(
        sum(value * running for value, running in counted) / (shares or 1), min(shares, 100)
    )
