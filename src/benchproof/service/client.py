"""HTTP/1.1 to one local port. It follows no redirect, and knows no proxy."""

import mimetypes
import os
import select
import socket
import time
from pathlib import Path
from urllib.parse import quote
from zlib import crc32

import httptools

from benchproof.model.service import Request
from benchproof.service.process import HOST, Broken

_CHUNK = 1 << 18
_UNRESERVED = "!#$%&'()*+,/:;=?@[]~"


def headers_of(request: Request) -> dict[str, str]:
    return {name.lower(): os.path.expandvars(value) for name, value in request.headers.items()}


class Connection:
    """It makes one request again and again, and connects anew when the server closes it."""

    def __init__(self, request: Request, port: int, timeout: float) -> None:
        self._request, self._port, self._timeout = request, port, timeout
        self._message = _message(request, port)
        self._line: socket.socket | None = None
        self._parser = httptools.HttpResponseParser(self)
        self._began = self._status = self.size = self.digest = 0
        self._done = self._framed = self._until_closed = self._keeps = False

    def fileno(self) -> int:
        return self._line.fileno() if self._line else -1

    def ask(self) -> int:
        """The nanoseconds until the whole answer has come."""
        self.send()
        while (spent := self.receive()) is None:
            pass
        return spent

    def send(self) -> None:
        if self._line and _readable(self._line):  # it has closed an idle connection
            self.close()
        self._done, self._until_closed, self.size, self.digest = False, False, 0, 0
        self._began = time.perf_counter_ns()
        try:
            if not self._line:
                self._line = socket.create_connection((HOST, self._port), self._timeout)
                self._line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._parser = httptools.HttpResponseParser(self)
            self._line.sendall(self._message)
        except OSError as error:
            raise self.trouble(error) from None

    def receive(self) -> int | None:
        """None until the answer is whole."""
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
            raise self.trouble(error) from None
        if data and not self._done:
            return None
        if not (data and self._keeps):
            self.close()
        wanted = self._request.status
        if self._status != wanted if wanted else not 200 <= self._status < 300:
            raise Broken(f"got the status {self._status}, and not {wanted or '2xx'}")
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
        if self._line:
            self._line.close()
        self._line = None

    # The parser calls the rest.

    def on_message_begin(self) -> None:
        self._until_closed, self._framed = False, False

    def on_header(self, name: bytes, _value: bytes) -> None:
        self._framed |= name.lower() in (b"content-length", b"transfer-encoding")

    def on_headers_complete(self) -> None:
        self._status, self._keeps = self._parser.get_status_code(), self._parser.should_keep_alive()
        self._until_closed = self._status >= 200 and not self._framed
        if self._request.method.upper() == "HEAD" and self._status >= 200:
            self._done, self._keeps = True, False  # the parser would wait for a body

    def on_body(self, part: bytes) -> None:
        self.size, self.digest = self.size + len(part), crc32(part, self.digest)

    def on_message_complete(self) -> None:
        self._done = self._status >= 200


def _readable(line: socket.socket) -> bool:
    watch = select.poll()
    watch.register(line, select.POLLIN)
    return bool(watch.poll(0))


def _message(request: Request, port: int) -> bytes:
    body, headers = (request.body or "").encode(), {"host": f"{HOST}:{port}", "accept": "*/*"}
    kind = "application/json" if body.lstrip()[:1] in (b"{", b"[") else None
    if request.body_file:
        body, kind = (
            Path(request.body_file).read_bytes(),
            mimetypes.guess_type(request.body_file)[0],
        )
    headers |= {"content-type": kind} if kind else {}
    headers |= headers_of(request)
    if body or request.method.upper() not in ("GET", "HEAD"):
        headers["content-length"] = str(len(body))
    lines = [f"{request.method.upper()} {quote(request.path, _UNRESERVED)} HTTP/1.1"]
    lines += [f"{name}: {' '.join(value.splitlines())}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode() + body
