"""Cutting a running program off from all but its own memory, in any language, and with no fork.

Linux asks us about each system call of the command that could reach something. All are let
through, until one of its processes is confined. From then on that one's are refused.
"""

import ctypes
import fcntl
import os
import queue
import resource
import select
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from errno import ENOSYS, EPERM
from functools import partial
from pathlib import Path

from benchproof.agent import confinement
from benchproof.agent.climbing import CannotReplay

# What a runtime with threads needs beside the calls of a fork, on x86-64 and on ARM.
_FOR_THREADS = {
    "close": (3, 57),
    "pread64": (17, 67),
    "sched_yield": (24, 124),
    "nanosleep": (35, 101),
    "exit": (60, 93),
    "sigaltstack": (131, 132),
    "sched_getaffinity": (204, 123),
    "restart_syscall": (219, 128),
    "clock_nanosleep": (230, 115),
    "set_robust_list": (273, 99),
    "epoll_pwait": (281, 22),
    "pkey_mprotect": (329, 288),
    "rseq": (334, 293),
}
_SECCOMP, _CLONE, _CLONE3, _TGKILL = (317, 277), (56, 220), (435, 435), (234, 131)
_IO_URING, _A_THREAD, _EVENT = 425, 0x10000, "anon_inode:[eventfd]"
_WITH_A_FILTER, _WITH_A_LISTENER, _ASK, _LET_THROUGH = 1, 8, 0x7FC00000, 1
_RECEIVE, _QUESTION = 0xC0502100, struct.Struct("QIIiIQ6Q")
_SEND, _ANSWER = 0xC0182101, struct.Struct("QqiI")


class Gate:
    def __init__(self, command: Sequence[str], cwd: str, env: Mapping[str, str]) -> None:
        """Start the command. Raises `CannotReplay`."""
        if not confinement.is_possible():
            raise CannotReplay(confinement.UNCONFINED)
        self._confined, self._channel, self._column = 0, -1, confinement.column()
        ours, theirs = socket.socketpair()
        threading.Thread(target=self._answer_all, args=[ours], daemon=True).start()
        try:
            self.process = subprocess.Popen(
                command, cwd=cwd, env=env, stdout=sys.stderr, preexec_fn=partial(_install, theirs)
            )
        except (OSError, subprocess.SubprocessError):
            raise CannotReplay(confinement.UNCONFINED) from None
        finally:
            theirs.close()

    def confine(self, pid: int, channel: int) -> None:
        """Of its open files, only the channel still leads anywhere. Raises `CannotReplay`."""
        self._confined, self._channel = pid, channel
        if confinement.shared_regions(pid):
            raise CannotReplay("their process has mapped a file that it can write to")
        for limit, most in confinement.limits(pid):
            with suppress(ValueError, PermissionError):  # it is lower already
                resource.prlimit(pid, limit, (most, most))

    def _answer_all(self, channel: socket.socket) -> None:
        with channel:
            listeners = socket.recv_fds(channel, 1, 1)[1]
        for listener in listeners:
            (waiting := select.poll()).register(listener, select.POLLIN)
            while waiting.poll()[0][1] & select.POLLIN:
                with suppress(OSError):  # a signal has ended the call
                    question = fcntl.ioctl(listener, _RECEIVE, bytes(_QUESTION.size))
                    number, thread, _, call, _, _, *given = _QUESTION.unpack(question)
                    fcntl.ioctl(
                        listener, _SEND, _ANSWER.pack(number, *self._answer(thread, call, given))
                    )
            os.close(listener)

    def _answer(self, thread: int, call: int, given: list[int]) -> tuple[int, int, int]:
        """Return the call's result, its error, and whether it is made after all."""
        pid, column = self._confined, self._column
        if call == _IO_URING:  # its work needs no system call. Runtimes can do without it
            return 0, -ENOSYS, 0
        if not (pid and Path(f"/proc/{pid}/task/{thread}").exists()):
            return 0, 0, _LET_THROUGH
        if call == confinement.ALLOWED["write"][column]:
            wakes_a_thread = Path(f"/proc/{pid}/fd/{given[0]}").resolve().name == _EVENT
            if given[0] != self._channel and not wakes_a_thread:
                return given[2], 0, 0  # a program that cannot write its log may give up
            return 0, 0, _LET_THROUGH
        is_a_thread = call == _CLONE[column] and given[0] & _A_THREAD
        if is_a_thread or (call == _TGKILL[column] and given[0] == pid):
            return 0, 0, _LET_THROUGH
        return 0, -ENOSYS if call == _CLONE3[column] else -EPERM, 0  # libc then tries `clone`


def _install(channel: socket.socket) -> None:
    """A thread without the filter hands the listener over, since that takes a system call too."""
    handed, word = queue.SimpleQueue[list[int]](), ctypes.c_ulong
    sender = threading.Thread(target=lambda: socket.send_fds(channel, [b"."], handed.get()))
    sender.start()
    calls = {**confinement.ALLOWED, **_FOR_THREADS}
    del calls["write"]
    with confinement.filtering(calls, _ASK) as (libc, program):
        number = word(_SECCOMP[confinement.column()])
        listener = libc.syscall(number, word(_WITH_A_FILTER), word(_WITH_A_LISTENER), program)
    handed.put([listener] * (listener >= 0))
    sender.join()
    if listener < 0:
        raise OSError
