"""Python's instruments."""

from functools import partial

from benchproof.instruments.rerun import Profiler
from benchproof.runtimes.python.allocations import allocations
from benchproof.runtimes.python.probing import probed, read_stacks

PROFILER = Profiler(
    "python",
    [".py"],
    partial(probed, kind="time"),
    read_stacks,
    own_clock=True,
    instruments={"allocations": allocations},
)
