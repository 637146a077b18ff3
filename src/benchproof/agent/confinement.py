"""Cutting a fork off from all but its own memory, so that it is safe to give it any input.

The kernel refuses every system call that is not listed here, so this holds for native code too.
"""

from __future__ import annotations

import ctypes
import os
import resource
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from errno import EPERM
from typing import Any

from .system import LINUX

MORE_MEMORY = 1 << 30
UNCONFINED = "this system cannot cut them off from its files"
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
ALLOWED = {
    "read": (0, 63),
    "write": (1, 64),
    "fstat": (5, 80),
    "lseek": (8, 62),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "brk": (12, 214),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "mremap": (25, 216),
    "madvise": (28, 233),
    "getpid": (39, 172),
    "getrusage": (98, 165),
    "gettid": (186, 178),
    "futex": (202, 98),
    "clock_gettime": (228, 113),
    "exit_group": (231, 94),
    "getrandom": (318, 278),
}
_LOAD, _IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _REFUSE = 0x7FFF0000, 0x50000 | EPERM
_NO_NEW_PRIVILEGES, _SECCOMP, _FILTER = 38, 22, 2


def is_possible() -> bool:
    return LINUX and os.uname().machine in _MACHINES and struct.calcsize("P") == 8


def column() -> int:
    """Return which of a system call's numbers is this machine's."""
    return _MACHINES[os.uname().machine][0]


def confine(*channels: int) -> bool:
    """Return whether it has worked. Of the open files, only the channels still lead anywhere."""
    if not is_possible():
        return False
    word = ctypes.c_ulong
    with suppress(OSError), filtering(ALLOWED, _REFUSE) as (libc, program):
        nowhere = os.open(os.devnull, os.O_RDWR)
        for number in {*map(int, os.listdir("/proc/self/fd"))} - {*channels, nowhere}:
            os.dup2(nowhere, number)
        for start, end in shared_regions(os.getpid()):
            libc.munmap(ctypes.c_void_p(start), ctypes.c_size_t(end - start))
        for limit, most in limits(os.getpid()):
            with suppress(ValueError):  # it is lower already
                resource.setrlimit(limit, (most, most))
        return bool(libc.prctl(_SECCOMP, word(_FILTER), program, word(0), word(0)) == 0)
    return False


def limits(pid: int) -> list[tuple[int, int]]:
    with open(f"/proc/{pid}/statm") as file:
        size = int(file.read().split()[0]) * resource.getpagesize()
    return [(resource.RLIMIT_AS, size + MORE_MEMORY), (resource.RLIMIT_CORE, 0)]


def shared_regions(pid: int) -> list[list[int]]:
    """Return the start and the end of each. What is written there needs no system call."""
    with open(f"/proc/{pid}/maps", "rb") as file:
        regions = [line.split() for line in file]
    shared = (one[0] for one in regions if one[1][1::2] == b"ws")
    return [[int(one, 16) for one in addresses.split(b"-")] for addresses in shared]


@contextmanager
def filtering(allowed: Mapping[str, tuple[int, int]], otherwise: int) -> Iterator[Any]:
    """Yield libc, and a filter that this thread may now install.

    Each step is an operation, the steps to skip if it holds and if it does not, and a value.
    """
    numbers = [both[column()] for both in allowed.values()]
    steps = [
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 0, len(numbers) + 1, _MACHINES[os.uname().machine][1]),
        (_LOAD, 0, 0, 0),
        *((_IF_EQUAL, len(numbers) - at, 0, number) for at, number in enumerate(numbers)),
        (_RETURN, 0, 0, otherwise),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc, word = ctypes.CDLL(None), ctypes.c_ulong
    libc.prctl(_NO_NEW_PRIVILEGES, word(1), word(0), word(0), word(0))
    yield libc, struct.pack("HP", len(steps), ctypes.addressof(code))
