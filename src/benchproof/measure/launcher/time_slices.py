"""Making processes that share a CPU take short turns.

Left alone, the kernel switches between them at its timer tick, often 4 ms, and a virtual CPU can
change speed within that. So the launcher joins them on their CPU and wakes every millisecond: each
wake-up is a chance to switch, and a short time slice (Linux 6.12 and later) makes the kernel take
it.
"""

import ctypes
import os
import platform
import struct
from collections.abc import Iterator
from contextlib import contextmanager

_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274, "riscv64": 274}.get(platform.machine())
_TURN_NS = 300_000
_LAUNCHER_TURN_NS = 100_000  # shorter than theirs, so that waking up preempts them
_KERNEL_DEFAULT = 0
_LIBC = ctypes.CDLL(None)


@contextmanager
def short_turns(cpu: int, pids: list[int]) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {cpu})
    _ask_for_slice(0, _LAUNCHER_TURN_NS)
    for pid in pids:
        _ask_for_slice(pid, _TURN_NS)
    try:
        yield
    finally:
        _ask_for_slice(0, _KERNEL_DEFAULT)
        os.sched_setaffinity(0, allowed)


def _ask_for_slice(pid: int, slice_ns: int) -> None:
    """A refusal costs only precision, so it is ignored."""
    if _SCHED_SETATTR and os.sched_getscheduler(pid) == os.SCHED_OTHER:
        nice = os.getpriority(os.PRIO_PROCESS, pid)
        attributes = struct.pack("IIQiIQQQ", 48, os.SCHED_OTHER, 0, nice, 0, slice_ns, 0, 0)
        _LIBC.syscall(_SCHED_SETATTR, pid, attributes, 0)
