"""Instruction counts from valgrind, which needs no hardware counter."""

import re
from pathlib import Path

from benchproof.measure.launcher.messages import Launch

REMEDY = "sudo apt-get install valgrind"

_SUMMARY = re.compile(rb"^(?:summary|totals):\s*(\d+)", re.MULTILINE)
_END_BYTES = 200


def counted(launch: Launch, folder: Path) -> Launch:
    stem = f"{str(folder).replace('%', '%%')}/%p"
    output, log = f"--callgrind-out-file={stem}.out", f"--log-file={stem}.log"
    # A forked child inherits its parent's count. Callgrind, unlike cachegrind, can write the count
    # down just before, and start again from 0.
    forks = (f"--dump-before={name}" for name in ("fork", "__fork", "__libc_fork", "_Fork"))
    options = ("--tool=callgrind", "--trace-children=yes", "-q", *forks, output, log)
    return launch.under("valgrind", *options)


def total(folder: Path) -> int | None:
    """Sum the instructions of all the processes that wrote to the folder."""
    found = [_SUMMARY.search(_end(path)) for path in folder.glob("*.out*")]
    return sum(int(one[1]) for one in found if one) if found and all(found) else None


def _end(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        return file.read(_END_BYTES)
