"""What one side's client remembers from request to request, and the messages that it makes."""

import json
import mimetypes
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, quote_plus

from benchproof.model.service import Request
from benchproof.service.process import Broken

_UNRESERVED = "!#$%&'()*+,/:;=?@[]~"
_PLACEHOLDER = re.compile(r"(\$?)\{(\w+)\}")
_FORM, _IS_A_FORM = "application/x-www-form-urlencoded", re.compile(r"[\w%.\[\]-]+=\S*")
_SHORTEST_SECRET = 4

Headers = Sequence[tuple[str, str]]


class Scenario:
    def __init__(self) -> None:
        self.changes = 0
        """A message that was made at another count is out of date."""
        self._cookies: dict[tuple[str, str], str] = {}
        """The cookies are keyed by name and path."""
        self._values: dict[str, str] = {}
        self._secrets: dict[str, str] = {}

    def message(self, request: Request, authority: str) -> bytes:
        path = quote(self._filled(request.path, lambda value: quote(value, "/")), _UNRESERVED)
        own = {
            name.lower(): self._filled(os.path.expandvars(value), str)
            for name, value in request.headers.items()
        }
        for value in own.values():
            self._secrets |= dict.fromkeys((value, *value.split()[1:]), "[header]")
        body, kind = self._body(request, own.get("content-type"))
        headers = {"host": authority, "accept": "*/*", **({"content-type": kind} if kind else {})}
        headers |= own
        if cookies := [f"{n}={v}" for (n, at), v in self._cookies.items() if path.startswith(at)]:
            headers["cookie"] = "; ".join(filter(None, [own.get("cookie"), *cookies]))
        if body or request.method.upper() not in ("GET", "HEAD"):
            headers["content-length"] = str(len(body))
        lines = [f"{request.method.upper()} {path} HTTP/1.1"]
        lines += [f"{name}: {' '.join(value.splitlines())}" for name, value in headers.items()]
        return "\r\n".join([*lines, "", ""]).encode() + body

    def hear(self, request: Request, headers: Headers, body: bytes) -> None:
        for text in (value for name, value in headers if name == "set-cookie"):
            self._set_cookie(text)
        for name, source in request.capture.items():
            if (value := next(self._found(source, headers, body), None)) is None:
                raise Broken(f"got an answer without {source}, which is to give {{{name}}}")
            self._values[name], self.changes = value, self.changes + 1
            self._hide(value)

    def hidden(self, text: str) -> str:
        """Hide whatever has been sent as a header, a cookie or a value."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, self._secrets[secret])
                # The end of a log may begin inside one.
                ends = (secret[at:] for at in range(1, len(secret) - _SHORTEST_SECRET))
                text = text.removeprefix(next(filter(text.startswith, ends), ""))
        return text

    def _hide(self, value: str) -> None:
        spellings = (value, quote(value, "/"), quote_plus(value), _in_json(value))
        self._secrets |= dict.fromkeys(spellings, "[secret]")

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

    def _set_cookie(self, text: str) -> None:
        """There is one host, and it is local, so `Domain` and `Secure` restrict nothing."""
        (name, _, value), *rest = (part.strip().partition("=") for part in text.split(";"))
        attributes = {key.lower(): given for key, _, given in rest}
        place, kept = (name, attributes.get("path", "/")), _lasts(attributes)
        if self._cookies.get(place) != (value if kept else None):
            self.changes += 1
            self._hide(value)
            self._cookies.pop(place, None)
            self._cookies |= {place: value} if kept else {}

    def _found(self, source: str, headers: Headers, body: bytes) -> Iterator[str]:
        kind, _, what = source.partition(":")
        if kind == "header":
            yield from (value for name, value in headers if name == what.lower())
        elif kind == "cookie":
            yield from (value for (name, _), value in self._cookies.items() if name == what)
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


def _lasts(attributes: dict[str, str]) -> bool:
    with suppress(KeyError, ValueError):
        return int(attributes["max-age"]) > 0
    with suppress(KeyError, ValueError):
        date = attributes["expires"]
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(date).timestamp() > time.time()
    return True
