"""Looking at a running process tree: does it wait, does it run in parallel, what does it hold?

A task in the run queue counts as ready, so other load on the machine does not disturb the answers.
"""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from benchproof.measure.launcher import procfs
from benchproof.measure.launcher.memory import MemorySampler
from benchproof.measure.launcher.messages import NETWORK, LaunchGroup

# After a look at many threads, it rests for so many times as long.
_REST = 8
_LONG_NS = 5e9  # a warm-up of this length has shown most of what it does


class Watcher:
    def __init__(self, pid: int, started_ns: int, request: LaunchGroup) -> None:
        self._inspect_files = request.watch_files or len(request.launches) == 1
        self._pid, self._cpus = pid, request.cpus
        self._started_ns = self._last_ns = self._next_ns = started_ns
        self._used: dict[int, int] = {}
        self._work_ns = self._busy_ns = 0.0
        self.idle_ns = self.overlap_ns = self.most_tasks = 0
        self.resources: set[str] = set()
        self.code: set[str] | None = set() if request.lists_code else None
        self.memory = MemorySampler() if request.samples_memory else None

    @property
    def busy_share(self) -> float:
        """Return one over the CPUs that its work could use. Ready tasks share a CPU evenly, so on
        one they advance just as they would on many."""
        return self._busy_ns / self._work_ns if self._work_ns else 1

    def sample(self, now_ns: int) -> None:
        """Credit the time since the last sample to the state that the tree is in now."""
        if now_ns < self._next_ns:
            return
        began = time.thread_time_ns()
        span, self._last_ns = now_ns - self._last_ns, now_ns
        pids, states = self._states()
        self.most_tasks, ready = max(self.most_tasks, len(states)), states.count(b"R")
        if ready > 1:
            self.overlap_ns += span
        # A walk that passes a parent just before its child wakes it sees nobody ready; so look
        # twice.
        elif not ready and b"Z" not in states[:1] and self._states()[1] == states:
            self.idle_ns += span
        before, self._used = self._used, {pid: procfs.cpu_ns(pid) for pid in pids}
        work = sum(max(used - before.get(pid, 0), 0) for pid, used in self._used.items())
        self._work_ns += work
        self._busy_ns += work / min(ready or 1, self._cpus)
        for pid in pids if self._inspect_files else ():
            for link in procfs.entries(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    self._inspect(Path(link))
        for pid in pids if self.code is not None else ():
            self.code = (self.code or set()) | procfs.code_files(pid)
        is_long = self.code is not None and now_ns - self._started_ns > _LONG_NS
        self._next_ns = now_ns + (time.thread_time_ns() - began) * _REST * (4 if is_long else 1)
        if self.memory:
            self.memory.sample(pids, now_ns)

    def _states(self) -> tuple[list[int], list[bytes]]:
        family = dict(procfs.family(self._pid))
        tasks = [task for tasks in family.values() for task in tasks]
        return list(family), [state for task in tasks for state in procfs.stat(task)[:1]]

    def _inspect(self, link: Path) -> None:
        mode = link.stat().st_mode
        if stat.S_ISSOCK(mode):
            if os.getxattr(link, "system.sockprotoname").startswith((b"TCP", b"UDP")):
                self.resources.add(NETWORK)
        # The link's own permission bits tell how the file was opened.
        elif stat.S_ISREG(mode) and link.lstat().st_mode & stat.S_IWUSR:
            target = str(link.readlink())
            if not target.endswith(" (deleted)"):
                self.resources.add(target)
