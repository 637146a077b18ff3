"""What the kernel reports of one finished process, and the clocks that follow from it.

Stored runs verify by these. A better clock is a new property, which a new method reads.
"""

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Usage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Raw figures. Unless marked, they cover the process and the children that it waited for."""

    wall_ns: Count
    user_ns: Count
    system_ns: Count
    max_rss_kib: Count
    minor_faults: Count = 0
    major_faults: Count = 0
    voluntary_switches: int = 0
    involuntary_switches: Count = 0
    blocks_written: Count = 0
    main_cpu_ns: Count | None = None
    """The main thread on a CPU. This and the next are None where the kernel does not tell."""
    main_queue_ns: Count | None = None
    """The main thread ready to run, while something else had the CPU."""
    single_task: bool = False
    """It started no thread and no child."""
    idle_ns: Count | None = None
    """No task was ready to run. This and the next are sampled, and None unless it was watched."""
    overlap_ns: Count | None = None
    """Two or more tasks were ready to run."""
    busy_ns: Count | None = None
    """What its CPU time would take if each ready task had a CPU, as far as the machine has them."""
    most_tasks: Count | None = None
    total_rss_kib: Count | None = None
    """The sampled peak of all its processes together, if that was asked for."""

    @property
    def cpu_ns(self) -> int:
        return self.user_ns + self.system_ns

    @property
    def unexplained_ns(self) -> int:
        """Return the wall time spent neither computing nor, by the main thread, in the queue."""
        return max(self.wall_ns - self.cpu_ns - (self.main_queue_ns or 0), 0)

    @property
    def blocked_ns(self) -> int:
        """Return the time spent waiting for anything but a CPU: sleeps, disks, locks, servers."""
        if self.single_task:
            # Exiting is one voluntary switch. With no other, the rest is only our own reaction.
            return self.unexplained_ns if self.voluntary_switches > 1 else 0
        if self.idle_ns is not None:
            return min(self.idle_ns, self.unexplained_ns)
        # Other tasks' time in the queue is gone with them. In lockstep it is about their CPU time.
        return max(self.unexplained_ns - (self.cpu_ns - (self.main_cpu_ns or 0)), 0)

    @property
    def own_time_ns(self) -> int:
        """Return how long a user would wait if the process had one CPU to itself."""
        return self.cpu_ns + self.blocked_ns

    @property
    def free_time_ns(self) -> int:
        """Return how long a user would wait if the process had every CPU to itself."""
        return self.own_time_ns if self.busy_ns is None else self.busy_ns + (self.idle_ns or 0)
