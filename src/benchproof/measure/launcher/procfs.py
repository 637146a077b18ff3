"""Reading Linux's /proc, where any task may vanish between two calls."""

import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchproof.agent.system import LINUX

_MOST_WORDS = 50


class SchedulerTimes(NamedTuple):
    cpu_ns: int
    queue_ns: int


def read(path: str) -> bytes:
    """Return a small file's bytes, which are empty if its task has gone."""
    if not LINUX:
        return b""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 65536)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def entries(folder: str) -> list[str]:
    try:
        return [entry.path for entry in os.scandir(folder)] if LINUX else []
    except OSError:
        return []


def stat(task: str) -> list[bytes]:
    """Return the fields after the task's name, which may hold spaces. The state is first."""
    return read(f"{task}/stat").rpartition(b") ")[2].split()


def main_task(pid: int) -> str:
    return f"/proc/{pid}/task/{pid}"


def minor_faults(pid: int) -> int:
    """Count the minor faults of the main thread alone."""
    return int(stat(main_task(pid))[7])


def kernel_work(pid: int) -> tuple[int, int]:
    """Return the minor faults of the whole process, and its nanoseconds in the kernel."""
    fields = stat(f"/proc/{pid}")
    return (
        (int(fields[7]), int(fields[12]) * 10**9 // os.sysconf("SC_CLK_TCK")) if fields else (0, 0)
    )


def voluntary_switches(pid: int) -> int:
    _, found, rest = read(f"{main_task(pid)}/status").partition(b"\nvoluntary_ctxt_switches:")
    return int(rest.split()[0]) if found else 0


def schedule(pid: int) -> SchedulerTimes | None:
    fields = read(f"/proc/{pid}/schedstat").split()
    # A kernel that keeps no such figures prints zeros, the count of turns on a CPU included.
    return SchedulerTimes(int(fields[0]), int(fields[1])) if fields and int(fields[2]) else None


def schedules(pid: int) -> dict[int, SchedulerTimes]:
    """Return the scheduler's times for each thread of the process."""
    threads = (int(task.rpartition("/")[2]) for task in entries(f"/proc/{pid}/task"))
    return {thread: times for thread in threads if (times := schedule(thread))}


def family(pid: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the process and its descendants, each with the folders of its threads."""
    tasks = entries(f"/proc/{pid}/task")
    yield pid, tasks
    for task in tasks:
        for child in read(f"{task}/children").split():
            yield from family(int(child))


def move(pid: int, cpus: Collection[int]) -> None:
    """Pin all the process's threads to these CPUs, unless none is given."""
    for task in entries(f"/proc/{pid}/task") if cpus else ():
        with suppress(OSError):
            os.sched_setaffinity(int(task.rpartition("/")[2]), cpus)


def children(parent: int) -> list[int]:
    """Find the children by asking every process, since not every kernel has a `children` file."""
    folders = [path for path in entries("/proc") if path[6:].isdigit()]
    return [int(path[6:]) for path in folders if stat(path)[1:2] == [b"%d" % parent]]


def cpu_ns(pid: int) -> int:
    """Return the CPU time of all its threads, by the clock that `clock_getcpuclockid` names."""
    try:
        return time.clock_gettime_ns((~pid << 3) | 2)
    except OSError:
        return 0


def kibibytes(path: str) -> dict[bytes, int]:
    """Read the sizes in a `status` or an `smaps_rollup` file."""
    rows = (line.split() for line in read(path).splitlines() if line.endswith(b" kB"))
    return {name.removesuffix(b":"): int(size) for name, size, *_ in rows if size.isdigit()}


def code_files(pid: int) -> set[str]:
    """Return the process's program, its mapped libraries, and the files among its arguments."""
    try:
        maps, folder = Path(f"/proc/{pid}/maps").read_bytes(), Path(f"/proc/{pid}/cwd").readlink()
    except OSError:
        return set()
    mapped = re.findall(rb"(?m)^\S+ ..x. \S+ \S+ \d+ +(/.*?)(?: \(deleted\))?$", maps)
    words = re.split(rb"[\0:]", read(f"/proc/{pid}/cmdline"))[:_MOST_WORDS]
    named = (os.path.normpath(folder / os.fsdecode(word)) for word in words)
    return {*map(os.fsdecode, mapped), *filter(os.path.isfile, named)}
