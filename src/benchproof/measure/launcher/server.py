"""The launcher's main loop.

It is a process of its own so that the clock never waits for our other work, and so that everything
below it is known to be ours. When benchproof ends, in any way, the launcher's input closes and it
ends every process that is left.
"""

import ctypes
import gc
import os
import pickle
import select
import signal
import sys
import time
from contextlib import suppress

from benchproof.agent.system import LINUX
from benchproof.measure.launcher import procfs
from benchproof.measure.launcher.child import Child
from benchproof.measure.launcher.messages import Ended, LaunchGroup
from benchproof.measure.launcher.time_slices import short_turns
from benchproof.measure.launcher.turn_sockets import TurnSockets

_PR_SET_CHILD_SUBREAPER = 36
# To watch, or to end a turn, we wake every millisecond at first and more rarely as a run goes on.
_SAMPLE_SECONDS = (0.001, 0.02)
_SAMPLES = 200
_THROTTLE_SECONDS = 0.005
# A parent hears of an exit just before the child leaves the CPU and its figures become final.
_SETTLE_SECONDS = 0.0002


class LauncherLoop:
    def __init__(self) -> None:
        # Descriptors 3 and 4 are assigned in each child; taken here, they are never a source too.
        self._reserved = [os.open(os.devnull, os.O_RDONLY) for _ in range(2)]
        self._exits, notifier = os.pipe()
        os.set_blocking(notifier, False)
        signal.set_wakeup_fd(notifier, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        self._kept_groups: list[int] = []
        self._children: list[Child] = []
        self._sockets = TurnSockets()
        if LINUX:
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        gc.disable()

    def serve(self) -> None:
        try:
            with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
                while True:
                    request = pickle.load(sys.stdin.buffer)
                    answer: list[Ended] | OSError
                    try:
                        answer = self._run(request)
                    except OSError as error:
                        answer = error
                    with open(1, "wb", closefd=False) as replies:
                        pickle.dump(answer, replies)
        finally:
            self._end_everything()
            self._sockets.close()

    def _run(self, request: LaunchGroup) -> list[Ended]:
        launches = self._sockets.open(request)
        self._children = [Child(launch, request) for launch in launches]
        cpu = request.direction.cpu if request.cpu is None and request.direction else request.cpu
        if cpu is not None and len(self._children) > 1:
            with short_turns(cpu, [child.pid for child in self._children if child.pid]):
                self._release_and_wait(request)
        else:
            self._release_and_wait(request)
        time.sleep(_SETTLE_SECONDS)
        if request.keep_children:
            self._kept_groups += [child.group for child in self._children]
        outcomes = [
            c.finish(self._sockets.turn_order.report(at)) for at, c in enumerate(self._children)
        ]
        with suppress(ChildProcessError):  # orphans that ended by themselves
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        return outcomes

    def _release_and_wait(self, request: LaunchGroup) -> None:
        running = self._children[: 1 if request.staggered else None]
        held_back = self._children[len(running) :]
        pipes = {pipe: child.streams for child in self._children for pipe in child.streams.pipes}
        descriptors = [0, self._exits, *pipes]
        started = time.monotonic()
        deadline = None if request.timeout is None else started + request.timeout
        # Benchmarks that take turns need no help in that, except while they sample at once.
        in_turns = bool(request.direction and request.direction.patience)
        share_a_cpu = request.cpu is not None and len(running) > 1 and not in_turns
        next_sample = started + _SAMPLE_SECONDS[0] if request.watch or share_a_cpu else None
        sockets, held = self._sockets, False
        next_switch = started + _THROTTLE_SECONDS if request.throttled else None
        for child in running:
            child.release()
        while running or held_back:
            if held_back and (not running or self._may_overlap(running[0])):
                held_back[0].overlapped = bool(running)
                held_back[0].release()
                running.append(held_back.pop())
                deadline = request.timeout and time.monotonic() + request.timeout
            slice_end = (
                time.monotonic() + _SAMPLE_SECONDS[0] if sockets.turn_order.at_once else None
            )
            alarms = (deadline, next_sample, next_switch, slice_end, sockets.deadline)
            wake = min((at for at in alarms if at is not None), default=None)
            pause = None if wake is None else min(max(wake - time.monotonic(), 0), 3600)
            readable = select.select(descriptors + sockets.descriptors, [], [], pause)[0]
            now_ns, now = time.perf_counter_ns(), time.monotonic()
            if 0 in readable:
                raise EOFError
            sockets.serve(readable, now)
            if self._exits in readable:
                os.read(self._exits, 4096)
                for child in running:
                    child.notice_exit(now_ns)
                    if child.ended_ns is not None:
                        sockets.turn_order.end(self._children.index(child))
                running = [child for child in running if child.ended_ns is None]
            for pipe in pipes.keys() & readable:
                pipes[pipe].drain(pipe)
            if deadline is not None and now >= deadline:
                # A side that was only waiting for the other one gets its own time to finish.
                late = [c for c in running if not sockets.turn_order.waits(self._children.index(c))]
                deadline = None if late == running else now + (request.timeout or 0)
                for child in late:
                    child.time_out()
            if next_switch is not None and now >= next_switch:
                held = not held
                for child in running:
                    child.hold(held)
                next_switch = time.monotonic() + _THROTTLE_SECONDS * (1 + held)
            if next_sample is not None and now >= next_sample:
                for child in running:
                    if child.watcher:
                        child.watcher.sample(now_ns)
                least, most = _SAMPLE_SECONDS
                next_sample = time.monotonic() + min(max((now - started) / _SAMPLES, least), most)

    def _may_overlap(self, first: Child) -> bool:
        holds_nothing = first.watcher is not None and not first.watcher.resources
        return self._sockets.turn_order.only_benchmarks and holds_nothing

    def _end_everything(self) -> None:
        for child in self._children:
            child.kill()
        for group in self._kept_groups:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
        # Ending a process hands its children to us, even those that left for another session.
        with suppress(PermissionError):
            while orphans := procfs.children(os.getpid()):
                for pid in orphans:
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)


def main() -> None:
    LauncherLoop().serve()
