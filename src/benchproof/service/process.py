"""A server's processes, from their start to their end."""

import ctypes
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from benchproof.agent.clock import pinned
from benchproof.agent.policy import QUERIES
from benchproof.agent.system import LINUX
from benchproof.measure.command import Command
from benchproof.measure.launcher import procfs
from benchproof.measure.launcher.memory import tree_kib
from benchproof.measure.launcher.shell import script_words
from benchproof.measure.provenance.servers import addresses_of

_LOOPBACK = ("127.0.0.1", "::1")
_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS, _TAIL_BYTES = 0.01, 1500
_QUIET_SECONDS, _MOST_QUIET_WAITS = 0.00003, 200
_LAST_THREAD_SECONDS = 2


class Broken(Exception):
    """The server, or one of its answers, is not what was expected."""


class Server:
    """It stays in our process group, which the launcher ends whatever becomes of us."""

    def __init__(self, command: Command, env: dict[str, str]) -> None:
        if LINUX:  # so that one which leaves its parent is still known as ours
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.host = _LOOPBACK[0]
        with socket.create_server((self.host, 0)) as free:
            self.port: int = free.getsockname()[1]
        self.env = env | {"PORT": str(self.port)}
        self._statements = tempfile.NamedTemporaryFile() if QUERIES in env else None  # noqa: SIM115
        self.env |= {QUERIES: self._statements.name} if self._statements else {}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.started_ns = time.perf_counter_ns()
        self._process = subprocess.Popen(
            self.words(command), env=self.env, stdout=self._log, stderr=self._log
        )
        self._pids = [self._process.pid]

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def words(self, command: Command) -> list[str]:
        direct = ("/bin/sh", "-c", 'exec "$@"', "sh", *command)
        words = script_words(command, measured=False) if isinstance(command, str) else direct
        url, port = f"http://{self.authority}", str(self.port)
        return [word.replace("{url}", url).replace("{port}", port) for word in words]

    def wait_for_port(self, seconds: float) -> None:
        """Wait for the given port. Another may open long before, for metrics or a debugger."""
        deadline = time.monotonic() + seconds
        while not self._listens(places := self._places()):
            now = time.monotonic()
            self.check_alive("before it was ready")
            if now > deadline and f"port {self.port}" in places:
                raise Broken("listens at its port, but not on a loopback address")
            if now > deadline and places:
                raise Broken(
                    f"listens at {min(places)}, and not on the port that it was given. Write "
                    "{port} in the command, or have it read the variable PORT"
                )
            if now > deadline:
                raise Broken(f"was not ready after {seconds:g} s; --timeout allows half its value")
            time.sleep(_POLL_SECONDS)

    def check_alive(self, when: str) -> None:
        status = self._process.poll()
        if status or (status == 0 and not self.find_processes()):
            how = f"exited with status {status}" if status >= 0 else f"got signal {-status}"
            raise Broken(f"{how} {when}")

    def find_processes(self) -> list[int]:
        if LINUX:
            family = [pid for pid, _ in procfs.family(os.getpid())][1:]
            self._pids = [pid for pid in family if procfs.stat(f"/proc/{pid}")[:1] != [b"Z"]]
        elif self._process.poll() is not None:
            self._pids = []
        return self._pids

    def cpu_ns(self) -> int:
        """Return its CPU time, including that of ended workers to the kernel's tick."""
        ticks = sum(int(n) for pid in self._pids for n in procfs.stat(f"/proc/{pid}")[13:15])
        return self._running_ns() + ticks * 10**9 // os.sysconf("SC_CLK_TCK")

    def statements(self) -> list[tuple[str, str]]:
        """Return the statements heard from it since the last call, with their places."""
        lines = self._statements.read().decode().split("\n")[:-1] if self._statements else []
        return [line.partition("\t")[::2] for line in lines]

    def memory_bytes(self) -> int:
        return tree_kib(self.find_processes()) * 1024

    def let_settle(self) -> None:
        """What it does after an answer must not fall into the other side's turn."""
        for _ in range(_MOST_QUIET_WAITS):
            before = self._running_ns()
            time.sleep(_QUIET_SECONDS)
            if self._running_ns() == before:
                return

    @contextmanager
    def on(self, cpu: int | None) -> Iterator[None]:
        """Pin the server and ourselves to the CPU. It has sized its pools by then."""
        allowed = os.sched_getaffinity(0) if cpu is not None else None
        self._move(None if cpu is None else {cpu})
        try:
            with pinned(cpu):
                yield
        finally:
            self._move(allowed)

    def stop(self, patience: float) -> bool:
        """End the server, and return whether SIGTERM was enough."""
        deadline = time.monotonic() + patience
        self._signal(signal.SIGTERM)
        while self.find_processes() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS / 2)
        obeyed = not self._pids
        while self.find_processes():
            self._signal(signal.SIGKILL)
            time.sleep(_POLL_SECONDS / 2)
        # A process looks ended as soon as its first thread is, but is reaped only after its last.
        deadline = time.monotonic() + _LAST_THREAD_SECONDS
        with suppress(ChildProcessError):
            while time.monotonic() < deadline:
                if not os.waitpid(-1, os.WNOHANG)[0]:
                    time.sleep(_POLL_SECONDS / 10)
        return obeyed

    def log_end(self) -> str:
        start = max(os.fstat(self._log.fileno()).st_size - _TAIL_BYTES, 0)
        return os.pread(self._log.fileno(), _TAIL_BYTES, start).decode(errors="replace")

    def _places(self) -> set[str]:
        return {place for pid in self.find_processes() for place in addresses_of(pid)}

    def _listens(self, places: set[str]) -> bool:
        """On Linux no connection is made until the port is known to be its own."""
        if LINUX and f"port {self.port}" not in places:
            return False
        for host in _LOOPBACK:
            with suppress(OSError), socket.create_connection((host, self.port), 1):
                self.host = host
                return True
        return False

    def _running_ns(self) -> int:
        return sum(map(procfs.cpu_ns, self._pids)) if LINUX else 0

    def _move(self, cpus: set[int] | None) -> None:
        for pid in self.find_processes() if cpus else ():
            procfs.move(pid, cpus or ())

    def _signal(self, number: int) -> None:
        for pid in self.find_processes():
            with suppress(OSError):
                os.kill(pid, number)
