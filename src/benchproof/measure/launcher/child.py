"""One command's life: made ready, released, seen to exit, and reaped with its figures."""

import os
import resource
import signal
import sys
import time
from contextlib import suppress

from benchproof.measure.launcher import procfs, spawn
from benchproof.measure.launcher.messages import Ended, Launch, LaunchGroup, Report
from benchproof.measure.launcher.streams import Streams
from benchproof.measure.launcher.watch import Watcher
from benchproof.stats.clocks import Usage

_RSS_PER_KIB = 1024 if sys.platform == "darwin" else 1


class Child:
    def __init__(self, launch: Launch, request: LaunchGroup) -> None:
        self._launch, self._request = launch, request
        self.streams = Streams(launch)
        self.watcher: Watcher | None = None
        self.ended_ns: int | None = None
        self._started_ns = self.pid = self.group = 0
        self._timed_out = self.overlapped = False
        self._reaped: tuple[int, int, resource.struct_rusage] | None = None
        self._parked: spawn.Parked | None = None
        if spawn.CAN_PARK and launch.output != "log":
            # A script with a syntax error never parks. Started plainly, it fails with the reason.
            with suppress(ChildProcessError):
                self._parked = spawn.park(launch, self.streams.theirs)
        if self._parked:
            self.pid, self.group = self._parked.pid, self._parked.group
            if request.cpu is not None:
                os.sched_setaffinity(self.pid, {request.cpu})

    def release(self) -> None:
        self._started_ns = time.perf_counter_ns()
        if self._parked:
            os.write(self._parked.gate, b"\n")
            os.close(self._parked.gate)
            if self._request.watch:
                self.watcher = Watcher(self.pid, self._started_ns, self._request)
        else:
            self.pid = self.group = spawn.start(self._launch, self.streams.theirs)

    def notice_exit(self, now_ns: int) -> None:
        if self._parked:  # not reaped yet, because its scheduling figures would go with it
            ended = bool(os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))
        else:
            self._reaped = os.wait4(self.pid, os.WNOHANG)
            ended = bool(self._reaped[0])
        if ended:
            self.ended_ns = now_ns

    def hold(self, still: bool) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.group, signal.SIGSTOP if still else signal.SIGCONT)

    def time_out(self) -> None:
        self._timed_out = True
        self.kill()

    def kill(self) -> None:
        if self.ended_ns is None and self.pid:
            with suppress(ProcessLookupError):  # it may have left its group
                os.kill(self.pid, signal.SIGKILL)
            self._end_group()

    def _end_group(self) -> bool:
        try:
            os.killpg(self.group, signal.SIGKILL)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    def finish(self, report: Report | None) -> Ended:
        status, usage = self._reap()
        left_children = not self._request.keep_children and self._end_group()
        if left_children:
            with suppress(ChildProcessError):  # their ports and locks must be free for the next
                while True:
                    os.waitpid(-self.group, 0)
        digest, tail = self.streams.close()
        return Ended(
            exit_code=os.waitstatus_to_exitcode(status),
            timed_out=self._timed_out,
            usage=usage,
            error_tail=tail,
            output_digest=digest,
            resources=frozenset(self.watcher.resources if self.watcher else ()),
            code=frozenset((self.watcher and self.watcher.code) or ()),
            output=self.streams.head,
            output_bytes=self.streams.output_bytes,
            left_children=left_children,
            overlapped=self.overlapped,
            report=report,
        )

    def _reap(self) -> tuple[int, Usage]:
        assert self.ended_ns is not None
        parked = self._parked
        before = parked.schedule if parked else None
        after = procfs.schedule(self.pid) if before else None
        main_faults = procfs.minor_faults(self.pid) if after else None
        _, status, used = self._reaped or os.wait4(self.pid, 0)
        user, system = round(used.ru_utime * 1e9), round(used.ru_stime * 1e9)
        # The kernel splits an exact total by sampled ticks, so parking comes off both in
        # proportion.
        kept = max(1 - before.cpu_ns / (user + system or 1), 0) if before else 1
        # Any thread or child faults in at least its own stack.
        single, watcher = main_faults == used.ru_minflt, self.watcher
        memory = watcher.memory if watcher else None
        tree = None if single else watcher
        rss_kib = used.ru_maxrss // _RSS_PER_KIB
        return status, Usage(
            wall_ns=self.ended_ns - self._started_ns,
            user_ns=round(user * kept),
            system_ns=round(system * kept),
            max_rss_kib=rss_kib,
            minor_faults=used.ru_minflt,
            major_faults=used.ru_majflt,
            voluntary_switches=used.ru_nvcsw - (parked.voluntary_switches if parked else 0),
            involuntary_switches=used.ru_nivcsw,
            blocks_written=used.ru_oublock,
            main_cpu_ns=after.cpu_ns - before.cpu_ns if before and after else None,
            main_queue_ns=after.queue_ns - before.queue_ns if before and after else None,
            single_task=single,
            idle_ns=watcher.idle_ns if watcher else None,
            overlap_ns=watcher.overlap_ns if watcher else None,
            busy_ns=round((user + system) * kept * tree.busy_share) if tree else None,
            most_tasks=tree.most_tasks if tree else None,
            total_rss_kib=max(memory.peak_kib, rss_kib) if memory else None,
        )
