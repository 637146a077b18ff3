"""Running tasks on a Dask cluster, one at a time on each host."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from benchproof.errors import UsageError
from benchproof.locks import held

_R = TypeVar("_R")
_ROLES = ("client", "worker", "scheduler")
_POLL_SECONDS, _CLOSING_SECONDS = 1, 5
_WORKER_PATIENCE_SECONDS = 60
# Not under TMPDIR, which may differ between the workers of one host.
_HOST_LOCK = Path("/tmp/benchproof-cluster")


class Pool:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError(
                '--cluster needs Dask; install benchproof with its extra: pip install ".[cluster]"'
            ) from None
        self._dask: Any = distributed
        security = self._dask.Security()
        roles = (f"tls_{role}_{kind}" for role in _ROLES for kind in ("cert", "key"))
        names = {role: getattr(security, role) for role in ("tls_ca_file", *roles)}
        self.private_files = {Path(n).resolve() for n in names.values() if n and "\n" not in n}
        """The keys and certificates of TLS, which must never travel with a checkout."""
        for name in filter(None, (names[r] for r in names if r.startswith(("tls_ca", "tls_cl")))):
            if "\n" not in name and not Path(name).is_file():
                raise UsageError(f"Dask's TLS settings name {name}, and there is no such file")
        self._client = self._dask.Client.__new__(self._dask.Client)
        try:
            self._client.__init__(address, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            self._client.status = "closed"  # or closing what never opened would wait a minute
            raise UsageError(f"cannot use the Dask scheduler at {address}: {error}") from None

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=_CLOSING_SECONDS)

    def each(
        self,
        work: Callable[..., _R],
        parcel: object,
        numbers: Sequence[int],
        arguments: Callable[[int], tuple[object, ...] | None],
    ) -> Iterator[tuple[int, _R]]:
        """Yield `work(parcel, *arguments(number))` for each number, as the results come. The
        arguments are asked for when a host is free. If they are None, it is not run."""
        try:
            yield from self._each(work, parcel, numbers, arguments)
        except Exception as error:  # Dask has many kinds for this, by where it notices
            lost = isinstance(error, self._dask.comm.CommClosedError | self._dask.CancelledError)
            if isinstance(error, UsageError) or (self._client.status == "running" and not lost):
                raise
            raise UsageError(f"the Dask scheduler was lost: {error}") from None

    def _each(
        self,
        work: Callable[..., _R],
        parcel: object,
        numbers: Sequence[int],
        arguments: Callable[[int], tuple[object, ...] | None],
    ) -> Iterator[tuple[int, _R]]:
        self._check_versions()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task and not scattered, so that the scheduler can give it to any later worker.
            shared = self._client.submit(_itself, parcel, pure=False)
        waiting, running = deque(numbers), dict[Any, tuple[int, str]]()
        while waiting or running:
            for host in self.hosts() - {host for _, host in running.values()}:
                if waiting and (given := arguments(number := waiting.popleft())) is not None:
                    # If the worker is lost, the scheduler gives the task to another.
                    placing = {"workers": [host], "allow_other_workers": True, "pure": False}
                    running[self._client.submit(work, shared, *given, **placing)] = (number, host)
            with suppress(TimeoutError), self._client.as_current():
                self._dask.wait(list(running), _POLL_SECONDS, "FIRST_COMPLETED")
            for task in [task for task in running if task.done()]:
                with suppress(TimeoutError):  # its worker has gone since, and it runs again
                    outcome = self._outcome(task)
                    yield running.pop(task)[0], outcome

    def _outcome(self, task: Any) -> Any:
        try:
            return task.result(_POLL_SECONDS)
        except (self._dask.KilledWorker, self._dask.CancelledError) as error:
            raise UsageError(f"the cluster gave up on a workload: {error}") from None

    def hosts(self) -> set[str]:
        deadline = time.monotonic() + _WORKER_PATIENCE_SECONDS
        if self._client.status != "running":
            raise UsageError("the Dask scheduler was lost")
        while not (workers := self._client.nthreads()):
            if time.monotonic() > deadline:
                raise UsageError(f"the cluster has had no worker for {_WORKER_PATIENCE_SECONDS} s")
            time.sleep(_POLL_SECONDS)
        return {self._dask.comm.get_address_host(address) for address in workers}

    def _check_versions(self) -> None:
        self.hosts()
        ours = metadata.version("benchproof")
        found = self._client.run(metadata.version, "benchproof", on_error="return")
        for worker, version in found.items():
            if version != ours and not isinstance(version, OSError):
                has = f"benchproof {version}" if isinstance(version, str) else "no benchproof"
                raise UsageError(f"the worker {worker} has {has}; it needs {ours}")


@contextmanager
def alone_on_host() -> Iterator[Callable[[], bool]]:
    """Lock the host for a task, and yield a function that tells if its result is still wanted."""
    from distributed import get_worker

    worker: Any = get_worker()
    key = worker.get_current_task()
    with suppress(FileExistsError):
        _HOST_LOCK.mkdir()
        _HOST_LOCK.chmod(0o755)  # for the workers of other users
    with held(_HOST_LOCK, lambda: None):
        yield lambda: worker.state.tasks[key].state != "cancelled"


def _itself(parcel: object) -> object:
    return parcel
