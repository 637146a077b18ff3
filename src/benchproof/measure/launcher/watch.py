"""Looking at a running process tree: does it wait, does it run in parallel, what does it hold?

A task in the run queue counts as ready, so other load on the machine does not disturb the answers.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

from benchproof.measure.launcher import procfs
from benchproof.measure.launcher.messages import NETWORK


class Watcher:
    def __init__(self, pid: int, started_ns: int, inspect_files: bool) -> None:
        self._inspect_files = inspect_files
        self._pid = pid
        self._last_ns = started_ns
        self.idle_ns = 0
        self.overlap_ns = 0
        self.resources: set[str] = set()

    def sample(self, now_ns: int) -> None:
        """Credit the time since the last sample to the state that the tree is in now."""
        span, self._last_ns = now_ns - self._last_ns, now_ns
        pids, states = self._states()
        if states.count(b"R") > 1:
            self.overlap_ns += span
        # A walk that passes a parent just before its child wakes it sees nobody ready; so look
        # twice.
        elif b"R" not in states and b"Z" not in states[:1] and self._states()[1] == states:
            self.idle_ns += span
        for pid in pids if self._inspect_files else ():
            for link in procfs.entries(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    self._inspect(Path(link))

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
