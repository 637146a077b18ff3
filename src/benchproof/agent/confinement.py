"""Cutting a fork off from all but its own memory, so that it is safe to give it any input.

The kernel refuses every system call that is not listed here, so this holds for native code too.
"""

from __future__ import annotations

import ctypes
import os
import resource
import struct
from contextlib import suppress
from errno import EPERM

from .system import LINUX

MORE_MEMORY = 1 << 30
UNCONFINED = "this system cannot cut them off from its files"
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_ALLOWED = {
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


def confine(*channels: int) -> bool:
    """Return whether it has worked. Of the open files, only the channels still lead anywhere."""
    if not LINUX or os.uname().machine not in _MACHINES or struct.calcsize("P") != 8:
        return False
    libc, word = ctypes.CDLL(None), ctypes.c_ulong
    try:
        _drop_what_is_open(libc, channels)
        with open("/proc/self/statm") as file:
            size = int(file.read().split()[0]) * resource.getpagesize() + MORE_MEMORY
    except OSError:
        return False
    for limit, most in ((resource.RLIMIT_AS, size), (resource.RLIMIT_CORE, 0)):
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(limit, (most, most))
    steps = _filter(*_MACHINES[os.uname().machine])
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc.prctl(_NO_NEW_PRIVILEGES, word(1), word(0), word(0), word(0))
    return bool(libc.prctl(_SECCOMP, word(_FILTER), program, word(0), word(0)) == 0)


def _drop_what_is_open(libc: ctypes.CDLL, channels: tuple[int, ...]) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for number in {*map(int, os.listdir("/proc/self/fd"))} - {*channels, nowhere}:
        os.dup2(nowhere, number)
    with open("/proc/self/maps", "rb") as file:
        regions = [line.split()[:2] for line in file]
    for addresses in (addresses for addresses, rights in regions if rights[1::2] == b"ws"):
        start, end = (int(one, 16) for one in addresses.split(b"-"))
        libc.munmap(ctypes.c_void_p(start), ctypes.c_size_t(end - start))


def _filter(column: int, machine: int) -> list[tuple[int, int, int, int]]:
    """Each step is an operation, the steps to skip if it holds and if it does not, and a value."""
    numbers = [both[column] for both in _ALLOWED.values()]
    return [
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 0, len(numbers) + 1, machine),
        (_LOAD, 0, 0, 0),
        *((_IF_EQUAL, len(numbers) - at, 0, number) for at, number in enumerate(numbers)),
        (_RETURN, 0, 0, _REFUSE),
        (_RETURN, 0, 0, _ALLOW),
    ]
