"""What one side's client remembers from request to request, and the messages that it makes."""

import io
import json
import mimetypes
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from email.message import Message
from http.client import HTTPResponse
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import cast
from urllib import request as urllib
from urllib.parse import quote, quote_plus, urljoin, urlsplit
from urllib.response import addinfourl

from benchproof.config.escapes import SHORTEST_SECRET, without_a_cut_one, without_escaped
from benchproof.model.service import Request
from benchproof.service.process import Broken

_UNRESERVED = "!#$%&'()*+,/:;=?@[]~"
_PLACEHOLDER = re.compile(r"(\$?)\{(\w+)\}")
_FORM, _IS_A_FORM = "application/x-www-form-urlencoded", re.compile(r"[\w%.\[\]-]+=\S*")
_ORIGIN = "http://localhost"

Headers = Sequence[tuple[str, str]]


class _OneHost(DefaultCookiePolicy):
    """There is one host, and it is local, so `Domain` and `Secure` restrict nothing."""

    def set_ok(self, cookie: Cookie, request: urllib.Request) -> bool:
        return True

    def domain_return_ok(self, domain: str, request: urllib.Request) -> bool:
        return True

    def return_ok(self, cookie: Cookie, request: urllib.Request) -> bool:
        return not cookie.is_expired()


class Scenario:
    def __init__(self) -> None:
        self.changes = 0
        """A message that was made at another count is out of date."""
        self._jar = CookieJar(_OneHost())
        self._values: dict[str, str] = {}
        self._captured_at: dict[str, str] = {}
        """For each value, the address whose answer gave it."""
        self._secrets: dict[str, str] = {}

    def message(self, request: Request, authority: str) -> bytes:
        asked = self._address(request)
        own = {
            name.lower(): self._filled(os.path.expandvars(value), str)
            for name, value in request.headers.items()
        }
        for value in own.values():
            self._secrets |= dict.fromkeys((value, *value.split()[1:]), "[header]")
        body, kind = self._body(request, own.get("content-type"))
        headers = {"host": authority, "accept": "*/*", **({"content-type": kind} if kind else {})}
        headers |= own
        self._jar.add_cookie_header(asked)
        if cookies := asked.get_header("Cookie"):
            headers["cookie"] = "; ".join(filter(None, [own.get("cookie"), cookies]))
        if body or request.method.upper() not in ("GET", "HEAD"):
            headers["content-length"] = str(len(body))
        lines = [f"{request.method.upper()} {asked.full_url.removeprefix(_ORIGIN)} HTTP/1.1"]
        lines += [f"{name}: {' '.join(value.splitlines())}" for name, value in headers.items()]
        return "\r\n".join([*lines, "", ""]).encode() + body

    def hear(self, request: Request, headers: Headers, body: bytes) -> None:
        if cookies := [value for name, value in headers if name == "set-cookie"]:
            self._set_cookies(cookies, self._address(request))
        for name, source in request.capture.items():
            if (value := next(self._found(source, headers, body), None)) is None:
                raise Broken(f"got an answer without {source}, which is to give {{{name}}}")
            self._captured_at[name] = self._address(request).full_url
            self._values[name], self.changes = value, self.changes + 1
            self._hide(value)

    def hidden(self, text: str) -> str:
        """Hide whatever has been sent as a header, a cookie or a value."""
        marks = {one: mark for one, mark in self._secrets.items() if len(one) >= SHORTEST_SECRET}
        text = without_a_cut_one(text, marks)
        for secret in sorted(marks, key=len, reverse=True):
            text = text.replace(secret, marks[secret])
        return without_escaped(text, marks)

    def _hide(self, value: str) -> None:
        spellings = (value, quote(value, "/"), quote_plus(value), _in_json(value))
        self._secrets |= dict.fromkeys(spellings, "[secret]")

    def _address(self, request: Request) -> urllib.Request:
        """A path that begins with a captured value follows that as a link, on the same server."""
        start, rest = "", request.path
        if link := _PLACEHOLDER.match(rest):
            if link[2] not in self._values:
                raise Broken(f"needs {link[0]}, which no earlier request captures")
            found = urlsplit(urljoin(self._captured_at[link[2]], self._values[link[2]]))
            start = (found.path or "/") + f"?{found.query}" * bool(found.query)
            rest = rest[link.end() :]
            self._hide(start)
        path = start + self._filled(rest, lambda value: quote(value, "/"))
        return urllib.Request(_ORIGIN + quote(path, _UNRESERVED))

    def _body(self, request: Request, kind: str | None) -> tuple[bytes, str | None]:
        if request.body_file:
            return Path(request.body_file).read_bytes(), mimetypes.guess_type(request.body_file)[0]
        text = request.body or ""
        if text.lstrip()[:1] in ("{", "[") and not _PLACEHOLDER.fullmatch(text):
            return self._filled(text, _in_json).encode(), "application/json"
        if kind == _FORM or (not kind and _IS_A_FORM.fullmatch(text)):
            return self._filled(text, quote_plus).encode(), _FORM
        return self._filled(text, str).encode(), None

    def _filled(self, text: str, spell: Callable[[str], str]) -> str:
        """`{NAME}` is a captured value, and `${NAME}` a variable. Other braces stay."""

        def value(found: re.Match[str]) -> str:
            known = os.environ if found[1] else self._values
            if found[2] not in known and found[1]:
                raise Broken(f"needs the variable {found[2]}, which is not set")
            if found[2] not in known:
                return found[0]
            self._hide(known[found[2]])
            return spell(known[found[2]])

        return _PLACEHOLDER.sub(value, text)

    def _set_cookies(self, texts: list[str], asked: urllib.Request) -> None:
        before = {(one.name, one.path, one.value) for one in self._jar}
        for text in texts:  # one at a time, since the jar would delete before it sets
            (headers := Message())["Set-Cookie"] = text
            answer = cast(HTTPResponse, addinfourl(io.BytesIO(), headers, ""))
            self._jar.extract_cookies(answer, asked)
        for _, _, value in before ^ {(one.name, one.path, one.value) for one in self._jar}:
            self.changes += 1
            self._hide(value or "")

    def _found(self, source: str, headers: Headers, body: bytes) -> Iterator[str]:
        kind, _, what = source.partition(":")
        if kind == "header":
            yield from (value for name, value in headers if name == what.lower())
        elif kind == "cookie":
            yield from (cookie.value or "" for cookie in self._jar if cookie.name == what)
        elif kind == "regex" and (found := re.search(what, body.decode(errors="replace"))):
            yield found[min(len(found.groups()), 1)] or ""
        elif kind == "json":
            with suppress(ValueError, LookupError, TypeError):
                value = json.loads(body)
                for key in what.split("."):
                    value = value[int(key) if isinstance(value, list) else key]
                yield value if isinstance(value, str) else json.dumps(value)


def _in_json(text: str) -> str:
    return json.dumps(text)[1:-1]
