"""A process's standard streams, read in bounded memory however much it prints."""

import fcntl
import hashlib
import os
import tempfile
from contextlib import suppress

from benchproof.agent.system import LINUX
from benchproof.measure.launcher.messages import Launch

_CHUNK = 1 << 20
_TAIL_BYTES, _SHOWN_BYTES = 2000, 65536


class Streams:
    def __init__(self, launch: Launch) -> None:
        self._folder = os.fsencode(launch.env.get("BENCHPROOF_ROOT", launch.cwd))
        self._head, self._digests, self.output_bytes = b"", launch.output == "pipe", 0
        self._rest = hashlib.sha256()
        self._tail = self._output_tail = b""
        self._output: int | None = None
        self._log: int | None = None
        self.pipes: set[int] = set()
        """Our ends of the pipes must be drained when they are readable."""
        stdin = os.open(launch.stdin or os.devnull, os.O_RDONLY)
        if launch.output_file:
            self._log = os.open(launch.output_file, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
            stdout, (_, stderr) = os.dup(self._log), self._pipe()
        elif launch.output == "inherit":
            stdout, stderr = os.dup(2), os.dup(2)
        elif launch.output == "log":
            # A file, because a server that the step leaves running would die of a closed pipe.
            with tempfile.TemporaryFile() as log:
                self._log, stdout, stderr = (os.dup(log.fileno()) for _ in range(3))
        elif launch.output in ("pipe", "drain"):
            (self._output, stdout), (_, stderr) = self._pipe(), self._pipe()
        else:
            stdout, (_, stderr) = os.open(os.devnull, os.O_WRONLY), self._pipe()
        self.theirs = [stdin, stdout, stderr]

    @property
    def head(self) -> str:
        return self._head[:_SHOWN_BYTES].decode(errors="replace")

    def _pipe(self) -> tuple[int, int]:
        ours, theirs = os.pipe()
        os.set_blocking(ours, False)
        if LINUX:
            with suppress(OSError):  # past the user's quota, the default size will do
                fcntl.fcntl(ours, fcntl.F_SETPIPE_SZ, _CHUNK)
        self.pipes.add(ours)
        return ours, theirs

    def drain(self, pipe: int) -> None:
        with suppress(BlockingIOError):
            data = os.read(pipe, _CHUNK)
            if pipe == self._output:
                self.output_bytes += len(data)
                if self._digests:
                    room = _CHUNK - len(self._head)
                    self._head += data[:room]
                    self._rest.update(data[room:])
                self._output_tail = (self._output_tail + data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            else:
                self._tail = (self._tail + data[-_TAIL_BYTES:])[-_TAIL_BYTES:]

    def close(self) -> tuple[str, str]:
        """Close, and return the output's digest and the end of the errors, or else the output."""
        for pipe in self.pipes:
            self.drain(pipe)
        if self._log is not None:
            start = max(os.fstat(self._log).st_size - _TAIL_BYTES, 0)
            self._tail = (os.pread(self._log, _TAIL_BYTES, start) + self._tail)[-_TAIL_BYTES:]
            os.close(self._log)
        # Their ends stay open until now, so that an end of file never wakes us before the exit.
        for descriptor in (*self.pipes, *self.theirs):
            os.close(descriptor)
        # A program that prints where it lives has not printed anything different.
        digest = hashlib.sha256(self._head.replace(self._folder, b"") + self._rest.digest())
        return digest.hexdigest(), (self._tail or self._output_tail).decode(errors="replace")
