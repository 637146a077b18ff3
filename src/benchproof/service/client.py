"""HTTP/1.1 to one local port. It follows no redirect, and knows no proxy."""

import select
import socket
import threading
import time
from contextlib import suppress
from zlib import crc32

import httptools

from benchproof.model.service import Request
from benchproof.service.process import Broken, Server
from benchproof.service.scenario import Scenario

_CHUNK, _FITS_A_BUFFER = 1 << 18, 1 << 15
_RESET_MILLISECONDS = 500


class Connection:
    """It makes one request again and again, and connects anew when the server closes it."""

    def __init__(
        self, request: Request, server: Server, timeout: float, scenario: Scenario
    ) -> None:
        self._request, self._address, self._timeout = request, (server.host, server.port), timeout
        self._scenario, self._authority = scenario, server.authority
        self._message, self._made_at = b"", -1
        self._headers: list[tuple[str, str]] = []
        self._body = bytearray()
        self.opened = self._answers = self._received = 0
        self._writer: threading.Thread | None = None
        self._line: socket.socket | None = None
        self._parser = httptools.HttpResponseParser(self)
        self._began = self._status = self.size = self.digest = 0
        self._done = self._framed = self._until_closed = self._keeps = False

    def fileno(self) -> int:
        return self._line.fileno() if self._line else -1

    def ask(self) -> int:
        """Make the request, and return the nanoseconds until the whole answer has come."""
        self.send()
        while (spent := self.receive()) is None:
            pass
        return spent

    def send(self) -> None:
        if self._line and _readable(self._line):  # it has closed an idle connection
            self.close()
        if self._made_at != self._scenario.changes:
            self._message = self._scenario.message(self._request, self._authority)
            self._made_at = self._scenario.changes
        self._began = time.perf_counter_ns()
        self._write()

    def _write(self) -> None:
        self._done = self._until_closed = False
        self.size = self.digest = self._received = 0
        if not self._line:
            try:
                self._line = socket.create_connection(self._address, self._timeout)
            except OSError as error:
                raise self.trouble(error) from None
            self._line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._parser = httptools.HttpResponseParser(self)
            self.opened, self._answers = self.opened + 1, 0
        if len(self._message) <= _FITS_A_BUFFER:
            _write_all(self._line, self._message)
        else:  # the server may answer while it reads, and then waits until we read too
            self._writer = threading.Thread(target=_write_all, args=(self._line, self._message))
            self._writer.start()

    def _was_not_read(self) -> bool:
        """A server may close a kept connection at any time. If our request was still on its way,
        or unread, a reset follows. One that reads a request and drops it has failed.
        """
        assert self._line
        watch = select.poll()
        watch.register(self._line, select.POLLHUP)
        return self._answers > 0 and not self._received and bool(watch.poll(_RESET_MILLISECONDS))

    def receive(self) -> int | None:
        """Read what has come, and return the time taken, or None until the answer is whole."""
        assert self._line
        try:
            data = self._line.recv(_CHUNK)
            spent = time.perf_counter_ns() - self._began
            if not (data or self._until_closed):
                raise ConnectionResetError
            if spent > self._timeout * 1e9:
                raise TimeoutError
            self._parser.feed_data(data)
        except (OSError, httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            if not (isinstance(error, ConnectionError) and self._was_not_read()):
                raise self.trouble(error) from None
            self.close()
            self._write()
            return None
        self._received += len(data)
        if data and not self._done:
            return None
        self._answers += 1
        if self._writer:
            self._writer.join(_RESET_MILLISECONDS / 1000)
            self._keeps &= not self._writer.is_alive()
        if not (data and self._keeps):
            self.close()
        wanted = self._request.status
        if self._status != wanted if wanted else not 200 <= self._status < 300:
            raise Broken(f"got the status {self._status}, and not {wanted or '2xx'}")
        self._scenario.hear(self._request, self._headers, bytes(self._body))
        return spent

    def trouble(self, error: Exception) -> Broken:
        self.close()
        if isinstance(error, TimeoutError):
            return Broken(f"got no whole answer within {self._timeout:g} s")
        if isinstance(error, OSError):
            refused = isinstance(error, ConnectionRefusedError)
            return Broken(f"had its connection {'refused' if refused else 'reset'}")
        return Broken(f"got an answer that is not HTTP/1.1: {error}")

    def close(self) -> None:
        if self._line and self._writer:
            with suppress(OSError):
                self._line.shutdown(socket.SHUT_RDWR)
            self._writer.join()
        if self._line:
            self._line.close()
        self._line = self._writer = None

    # The parser calls the rest.

    def on_message_begin(self) -> None:
        self._until_closed, self._framed = False, False
        self._headers, self._body = [], bytearray()

    def on_header(self, name: bytes, value: bytes) -> None:
        if self._request.capture or name.lower() == b"set-cookie":
            self._headers.append((name.decode().lower(), value.decode(errors="replace")))
        self._framed |= name.lower() in (b"content-length", b"transfer-encoding")

    def on_headers_complete(self) -> None:
        self._status, self._keeps = self._parser.get_status_code(), self._parser.should_keep_alive()
        self._until_closed = self._status >= 200 and not self._framed
        if self._request.method.upper() == "HEAD" and self._status >= 200:
            self._done, self._keeps = True, False  # the parser would wait for a body

    def on_body(self, part: bytes) -> None:
        self.size, self.digest = self.size + len(part), crc32(part, self.digest)
        if self._request.capture:
            self._body += part

    def on_message_complete(self) -> None:
        self._done = self._status >= 200


def _write_all(line: socket.socket, message: bytes) -> None:
    with suppress(OSError):  # reading will tell what has become of it
        line.sendall(message)


def _readable(line: socket.socket) -> bool:
    watch = select.poll()
    watch.register(line, select.POLLIN)
    return bool(watch.poll(0))
