"""Profiles a Python process from within, for `explain`, which loads this as `sitecustomize`.

A timer's signal finds the running stack, which is charged the time that has passed since the last
one. So a long call into C, or a sleep, counts in full for the function that made it. Python may not
handle the signal until that function has returned, as in `return a @ b`; so when it is overdue, a
second timer has faulthandler write down the true stack. This file stands alone, and imports little
before the program does: a module that is loaded early would be missing from the profile.
"""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]
import _thread
import atexit
import faulthandler
import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

MODULE = "_benchproof_probe"
TIMED_LOOP = "<timed loop>"
_INTERVAL = 0.0005
_OVERDUE = 0.001
_SWITCH = 0.00002
# Their waiting is for another thread or process, whose own time is what counts.
_WAITING_FOR_OTHERS = ("/threading.py", "/subprocess.py", "/multiprocessing/")
_HELD_SAMPLES = 5
_WAITED_NS = 20_000
_EXAMINED_NS = 100_000_000


class StackSampler:
    def __init__(self) -> None:
        self._weights: dict[tuple[int, ...], float] = {}
        self._codes: dict[int, CodeType] = {}
        self._others: dict[int, int] = {}
        self._running: dict[tuple[int, ...], int] = {}
        self._waiting: dict[tuple[int, ...], int] = {}
        """Other threads' CPU time, by where they were then found running, or waiting."""
        self._own = self._cpu = 0
        self._busy = False
        # A server's profile starts with the first request that is to be explained.
        self._start_mark = os.environ.get("BENCHPROOF_SERVICE_MARK")
        self._dumped: dict[tuple[str, str, int], int] = {}
        self._dumps, self._dump_end = os.pipe()
        os.set_blocking(self._dumps, False)
        os.set_blocking(self._dump_end, False)
        try:
            self._schedule: int | None = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        except OSError:
            self._schedule = None

    def start(self) -> None:
        signal.signal(signal.SIGALRM, self._sample)
        faulthandler.register(signal.SIGPROF, self._dump_end, all_threads=False)
        sys.setswitchinterval(_SWITCH)  # or the handler would wait 5 ms for a busy thread
        self._own, self._cpu = self.own_time(), time.thread_time_ns()
        signal.setitimer(signal.ITIMER_REAL, _INTERVAL, _INTERVAL)

    def stop(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)

    def own_time(self) -> int:
        """Return the wall clock, less the time for which others had the CPU."""
        while True:
            waited, now = self._waited(), time.perf_counter_ns()
            if waited == self._waited():
                return now - waited

    def save(self, path: str, calls: int = 1) -> None:
        self.stop()
        # What a thread has used before it was found waiting was used where threads run.
        placed = self._running or self._waiting
        total, known = (
            sum(self._running.values()) + sum(self._waiting.values()),
            sum(placed.values()),
        )
        for stack, spent in placed.items():
            self._charge(stack, spent * total // known)
        frames = {
            key: (getattr(code, "co_qualname", code.co_name), code.co_filename, code.co_firstlineno)
            for key, code in self._codes.items()
        }
        # A negative line is one that was running, and not the function's first.
        frames.update({key: (name, file, -at) for (name, file, at), key in self._dumped.items()})
        stacks = [(stack[::-1], weight / calls) for stack, weight in self._weights.items()]
        with open(path, "wb") as file:
            marshal.dump((frames, stacks), file, 2)

    def _waited(self) -> int:
        try:
            return 0 if self._schedule is None else int(os.pread(self._schedule, 80, 0).split()[1])
        except (OSError, ValueError, IndexError):  # the program has closed it
            self._schedule = None
            return 0

    def _sample(self, _number: int, frame: FrameType | None) -> None:
        if self._busy:
            return
        self._busy = True
        try:
            began, threads = time.perf_counter_ns(), _thread._count()
            cpu = time.thread_time_ns() - self._cpu
            others = self._sample_threads() if threads else 0  # before any call lets them go on
            spent = self.own_time() - self._own - others - (time.perf_counter_ns() - began)
            if self._start_mark and os.path.exists(self._start_mark):
                self._start_mark, self._weights, self._running, self._waiting = None, {}, {}, {}
            if spent > cpu + _WAITED_NS and frame and _waits_for_others(frame):
                spent = 0
            # Signals are handled on entering a function, after the caller's own work.
            if frame and frame.f_lasti <= 0 and frame.f_back:
                frame = frame.f_back
            overdue = self._overdue_stack()
            self._charge(overdue or self._stack(frame), max(spent, cpu))
            if signal.getitimer(signal.ITIMER_REAL)[1]:  # not stopped meanwhile
                signal.setitimer(signal.ITIMER_PROF, 0 if threads else _OVERDUE)
            self._own, self._cpu = self.own_time(), time.thread_time_ns()
            # We have let go of the interpreter meanwhile, and cannot tell where that time went.
            for stack, spent in self._threads().values() if threads else ():
                self._waiting[stack] = self._waiting.get(stack, 0) + spent
        except RecursionError:
            pass
        finally:
            self._busy = False

    def _sample_threads(self) -> int:
        found = self._threads()
        if found:
            time.sleep(_SWITCH)  # a thread that was interrupted now goes on
        later = self._threads() if found else {}
        for clock, (stack, spent) in found.items():
            kind = self._running if clock in later else self._waiting
            kind[stack] = kind.get(stack, 0) + spent
        # One that has held on for long was in a call to C, and has had to let go right after it.
        for stack, spent in later.values():
            kind = self._running if spent > _INTERVAL * 1e9 / 2 else self._waiting
            kind[stack] = kind.get(stack, 0) + spent
        return sum(spent for _, spent in (*found.values(), *later.values()))

    def _threads(self) -> dict[int, tuple[tuple[int, ...], int]]:
        """Return the stack and CPU time of each thread that has run since the last look."""
        found = {}
        for thread, frame in sys._current_frames().items() if sys.platform == "linux" else ():
            if thread != _thread.get_ident():
                stack = self._stack(frame)
                try:
                    cpu = time.clock_gettime_ns(clock := time.pthread_getcpuclockid(thread))
                except OSError:
                    continue
                before, self._others[clock] = self._others.get(clock, 0), cpu
                if spent := cpu - before if cpu >= before else cpu:
                    found[clock] = stack, spent
        return found

    def _stack(self, frame: FrameType | None) -> tuple[int, ...]:
        stack, codes = [], self._codes
        while frame:
            stack.append(key := id(code := frame.f_code))
            codes[key] = code
            frame = frame.f_back
        return tuple(stack)

    def _overdue_stack(self) -> tuple[int, ...]:
        try:
            text = os.read(self._dumps, 1 << 16).decode("unicode_escape", "replace")
        except OSError:
            return ()
        stack = []
        for line in text.rpartition("Stack (")[2].split("\n"):
            file, _, rest = line[len('  File "') :].rpartition('", line ')
            number, _, name = rest.partition(" in ")
            if number.isdigit():
                place = (name, file, int(number))
                stack.append(self._dumped.setdefault(place, -len(self._dumped) - 1))
        return tuple(stack)

    def _charge(self, stack: tuple[int, ...], spent: int) -> None:
        self._weights[stack] = self._weights.get(stack, 0) + spent


class ProcessProbe:
    """`kind` is `time`, `holders`, `counts`, or `sites`, which follows each allocation's stack."""

    def __init__(self, kind: str, folder: str) -> None:
        self._kind, self._folder = kind, folder

    def watch_the_process(self) -> None:
        """Probe until the end, even of a worker that is forked or ends by `os._exit` or SIGTERM."""
        stops = {os.getpid(): self._start()}

        def stop() -> None:
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
            stops.pop(os.getpid(), bool)(1)
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

        def terminate(number: int, _frame: object) -> None:
            stop()
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)

        atexit.register(stop)
        if self._kind == "time":
            os._exit = _after(stop, os._exit)
            os.register_at_fork(after_in_child=lambda: stops.update({os.getpid(): self._start()}))
            if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
                signal.signal(signal.SIGTERM, terminate)

    def examine(self, sample: Callable[[], object], evals: int) -> None:
        """Probe a benchmark's sample of `evals` calls. The harness calls this."""
        stop, count = self._start(), 0
        until = time.thread_time_ns() + _EXAMINED_NS, time.perf_counter_ns() + 4 * _EXAMINED_NS
        try:
            while (
                not count
                or (self._kind == "holders" and count < _HELD_SAMPLES)
                or (
                    self._kind == "time"
                    and time.thread_time_ns() < until[0]
                    and time.perf_counter_ns() < until[1]
                )
            ):
                sample()
                count += 1
        finally:
            stop(count * evals or 1)

    def _start(self) -> Callable[[int], None]:
        path = os.path.join(self._folder, f"{os.getpid()}-{time.perf_counter_ns()}")
        if self._kind == "holders":
            return self._find_holders(path)
        if self._kind != "time":
            return self._track(path)
        sampler = StackSampler()
        for name in ("execv", "execve"):  # the timer would outlive them, and kill the new program
            setattr(os, name, _after(sampler.stop, getattr(os, name)))
        sampler.start()
        return lambda calls: sampler.save(f"{path}.stacks", calls)

    def _find_holders(self, path: str) -> Callable[[int], None]:
        space: dict[str, Any] = {}
        with open(os.path.join(os.path.dirname(__file__), "holders.py")) as source:
            exec(source.read(), space)
        space["begin"]()

        def stop(_calls: int) -> None:
            with open(f"{path}.holders", "wb") as file:
                marshal.dump(
                    space["holders"](os.environ.get("BENCHPROOF_ROOT", os.getcwd())), file, 2
                )

        return stop

    def _track(self, path: str) -> Callable[[int], None]:
        sys.path += filter(None, [os.environ.get("BENCHPROOF_LIBRARIES")])
        try:
            import memray

            tracker = memray.Tracker(path, trace_python_allocators=True)
            tracker.__enter__()
        except ImportError:
            return lambda _: None
        if self._kind == "counts":
            sys.setprofile(None)  # memray's hook would allocate a frame for each call

        def stop(calls: int) -> None:
            tracker.__exit__(None, None, None)
            os.rename(path, f"{path}.{calls}.memray")

        return stop


def _waits_for_others(frame: FrameType) -> bool:
    """Whether the frame waits in a library for threads or processes, or while it has a child."""
    caller = frame.f_back if frame.f_code.co_filename.endswith("/selectors.py") else frame
    if caller and any(name in caller.f_code.co_filename for name in _WAITING_FOR_OTHERS):
        return True
    try:
        with open("/proc/thread-self/children", "rb", buffering=0) as file:
            return bool(file.read(1)) and "sleep" not in frame.f_code.co_names
    except OSError:
        return False


def _after(first: Callable[[], None], then: Callable[..., Any]) -> Callable[..., Any]:
    def both(*args: Any, **kwargs: Any) -> Any:
        first()
        return then(*args, **kwargs)

    return both


def _install() -> None:
    probe = ProcessProbe(os.environ["BENCHPROOF_PROBE_KIND"], os.environ["BENCHPROOF_PROBE_OUT"])
    whole = os.environ["BENCHPROOF_PROBE_SCOPE"] == "process"
    sys.modules[MODULE] = ours = sys.modules.pop("sitecustomize")
    vars(ours)["examine"] = None if whole else probe.examine
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    try:
        __import__("sitecustomize")  # the one that this file hides
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
    if whole:
        probe.watch_the_process()


if __name__ == "sitecustomize" and "BENCHPROOF_PROBE_KIND" in os.environ:
    _install()
