"""Sampling the memory of a process tree, with each shared page counted once."""

import time

from benchproof.measure.launcher import procfs

# The kernel walks every page for this, so it may take only a small share of the time.
_REST, _LEAST_REST_NS = 15, 4_000_000


class MemorySampler:
    def __init__(self) -> None:
        self.peak_kib = 0
        self._next_ns = 0

    def sample(self, pids: list[int], now_ns: int) -> None:
        """Sample a tree of processes. The kernel itself knows the peak of a single process."""
        if len(pids) < 2 or now_ns < self._next_ns:
            return
        began = time.thread_time_ns()
        self.peak_kib = max(self.peak_kib, tree_kib(pids))
        self._next_ns = now_ns + max((time.thread_time_ns() - began) * _REST, _LEAST_REST_NS)


def tree_kib(pids: list[int]) -> int:
    sizes = [procfs.kibibytes(f"/proc/{pid}/smaps_rollup") for pid in pids]
    shares = (
        one[b"Pss_Anon"] + one[b"Pss_Shmem"] if b"Pss_Anon" in one else one.get(b"Pss", 0)
        for one in sizes
    )
    # A share of a mapped file would shrink whenever the other side had mapped it too.
    files = (procfs.kibibytes(f"/proc/{pid}/status").get(b"RssFile", 0) for pid in pids)
    return sum(shares) + max(files, default=0)
