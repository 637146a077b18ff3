"""Keeping secrets out of what is stored and shown: the environment's, and those in commands."""

import json
import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import count
from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec

from benchproof.config.escapes import SHORTEST_SECRET, without_a_cut_one, without_escaped
from benchproof.errors import UsageError

_T = TypeVar("_T")

_SURELY = r"TOKEN(?!IZER|S)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|API[_-]?KEY|AUTHORIZATION"
# In lower case, `key` and a bare `pass` are ordinary words of flags and queries.
_SECRET_FLAG = re.compile(rf"{_SURELY}|COOKIE$|\w[_-](PASS|PWD)$|(^|[_-])AUTH$", re.IGNORECASE)
_SECRET_NAME = re.compile(
    rf"{_SURELY}|TOKENS|PRIVATE_|COOKIE|WEBHOOK|SIGNATURE|CONNECTION_?STRING"
    r"|(^|_)(KEY|PASS|PAT|AUTH|DSN|JWT|BEARER)(_|$)|._PWD$",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"://([^/\s:@]*)(?::([^/\s]+))?@")
_VALUE = r"""(?:'([^']*)'|"([^"]*)"|([^\s'";&|<>()]+))"""
_LOGIN = re.compile(r"""(?<!\S)(?:-u|--user)[ =]['"]?[^\s:'"]+:([^\s'"]+)""")
# A variable, a flag, a parameter of a query, a header, or a field of JSON.
_NAMED = re.compile(
    r"(?<![\w-])(?:([\w-]+)=|(--[\w-]+) +(?!-)"
    r"""|([\w-]+)(?:": *|: +(?:(?i:bearer|basic|token) +)?))"""
    rf"(?={_VALUE})"
)
_QUOTED_WORD = re.compile(r"[^\s']+(?=')")
_NO_VALUE = re.compile(r"\$(\w+|\{.*|\(.*)?|\[secret.*|\{\w+\}")
# A password such as `postgres` is also a word in commands and names, which must stay as they are.
_WORD = re.compile(r"[A-Za-z]{1,9}|[\d.]+|.{1,5}")
_SWITCHES = ("true", "false", "none", "null")
_MARK = re.compile(r"\[secret (\w+)(?:\.(\d+))?\]")

_SPELLINGS: tuple[Callable[[str], str], ...] = (
    lambda text: re.sub(r"(?<!\[secret) ", "\0", text),  # as several words of a command
    lambda text: text.replace("'", "'\"'\"'"),
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    str,
)

_typed: dict[str, str] = {}
"""What this process has seen in commands, so that it can run them again."""


class Secrets:
    """Each is replaced by a mark that names its variable, or a numbered part of that."""

    def __init__(self, *environments: Mapping[str, str], commands: Iterable[str] = ()) -> None:
        variables = sorted({pair for env in (os.environ, *environments) for pair in env.items()})
        marks = {
            part: _mark(name, at)
            for name, value in variables
            for at, part in reversed([*enumerate(_parts(name, value))])
        }
        in_place: dict[str, str] = {}
        for name, before, value, after in (one for text in commands for one in _within(text)):
            if value not in marks and not _NO_VALUE.fullmatch(value):
                name = _unused(name, {*os.environ, *marks.values()})
                _typed[name], marks[value] = value, _mark(name)
            if value in marks and _WORD.fullmatch(value):
                in_place[before + value + after] = before + marks[value] + after
        self._distinct = {value: m for value, m in marks.items() if not _WORD.fullmatch(value)}
        self._everywhere = _Replacer(self._distinct | in_place)
        printed = {
            f"{name}={value}": f"{name}={_mark(name)}"
            for name, value in variables
            if not _WORD.fullmatch(value) and value and not value.startswith("/")
        }
        words = {value: mark for value, mark in marks.items() if len(value) >= SHORTEST_SECRET}
        self._in_errors = printed | words | in_place

    @classmethod
    def of(cls, records: object, *environments: Mapping[str, str]) -> "Secrets":
        """With those that any text of the records holds."""
        texts: list[str] = []

        def noted(text: str) -> str:
            texts.append(shlex.join(text.split("\0")) if "\0" in text else text)
            return text

        _mapped(msgspec.to_builtins(records), noted)
        return cls(*environments, commands=texts)

    def text(self, text: str) -> str:
        return os.fsdecode(self._everywhere(os.fsencode(text)))

    def content(self, content: bytes, fields: Collection[str] = ()) -> bytes:
        """`fields` are the keys that its format prescribes, which give nothing away."""
        content = self._everywhere(content, fields)
        if not self._distinct:
            return content
        return os.fsencode(without_escaped(os.fsdecode(content), self._distinct))

    def output(self, tail: str) -> str:
        """Stricter, for the end of what a process printed. It may start inside a secret."""
        tail = without_a_cut_one(tail, self._distinct)
        tail = os.fsdecode(_Replacer(self._in_errors)(os.fsencode(tail)))
        return without_escaped(tail, self._distinct)

    def record(self, record: _T) -> _T:
        return msgspec.convert(msgspec.to_builtins(_mapped(record, self.text)), type(record))


class _Replacer:
    """In one pass and the longest first, so that no secret is sought in another, or in a mark."""

    def __init__(self, marks: Mapping[str, str]) -> None:
        self._marks = {
            os.fsencode(spell(value)): os.fsencode(spell(mark))
            for value, mark in marks.items()
            for spell in _SPELLINGS
        }

    def __call__(self, content: bytes, fields: Collection[str] = ()) -> bytes:
        present = sorted(filter(content.__contains__, self._marks), key=len, reverse=True)
        patterns = [
            re.escape(value) + (rb'(?!"\s*:)' if os.fsdecode(value) in fields else b"")
            for value in present
        ]
        if not patterns:
            return content
        sought = b"|".join([_MARK.pattern.encode(), *patterns])
        return re.sub(sought, lambda found: self._marks.get(found[0], found[0]), content)


def restored(record: _T) -> _T:
    """With each mark replaced by its variable's present value, to run a stored command again."""

    def value(mark: re.Match[str]) -> str:
        name, at = mark[1], int(mark[2] or 0)
        whole = os.environ.get(name, _typed.get(name))
        parts = [] if whole is None else _parts(name, whole) or [whole]
        if at >= len(parts):
            raise UsageError(
                f"the stored command held a secret, which was not kept. Set the variable {name} "
                "to it, and try again"
            )
        return parts[at]

    plain = _mapped(msgspec.to_builtins(record), lambda text: _MARK.sub(value, text))
    return msgspec.convert(plain, type(record))


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    """Change every text in it, but for the names of a record's fields."""
    if isinstance(value, msgspec.Struct):
        fields = msgspec.structs.asdict(value).items()
        return msgspec.structs.replace(value, **{k: _mapped(v, change) for k, v in fields})
    if isinstance(value, dict):
        return {_mapped(key, change): _mapped(inner, change) for key, inner in value.items()}
    if isinstance(value, list) and value and all(isinstance(word, str) for word in value):
        return change("\0".join(value)).split("\0")
    if isinstance(value, list | tuple):
        return [_mapped(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def _mark(name: str, part: int = 0) -> str:
    name = re.sub(r"\W", "_", name)
    return f"[secret {name}.{part}]" if part else f"[secret {name}]"


def _unused(name: str, taken: set[str]) -> str:
    """A variable's name for a typed secret, which stands for nothing else."""
    stem = re.sub(r"\W+", "_", name).strip("_").upper()
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(one for one in names if taken.isdisjoint((one, _mark(one))))


def _parts(name: str, value: str) -> list[str]:
    """The whole value and what may turn up of it, if it holds a secret."""
    inner = [secret for _, _, secret, _ in _within(value)]
    # The name of a key's file or socket is no secret, and may be part of a command.
    named = _SECRET_NAME.search(name) and not (value[:1] == "/" and os.path.lexists(value))
    parts = [value, *inner, *map(unquote, inner)] if named or inner else []
    parts += value.splitlines() if named else []
    return [part for part in dict.fromkeys(parts) if _is_long(part)]


def _is_long(text: str) -> bool:
    return len(text.strip()) >= SHORTEST_SECRET and text.lower() not in _SWITCHES


def _within(text: str) -> Iterator[tuple[str, str, str, str]]:
    """Each one's name, what stands before it, itself, and what stands after it."""
    for user, password in _ADDRESS.findall(text):
        if password:
            yield "URL_PASSWORD", ":", password, "@"
        if len(user) >= 16 or not (password or _WORD.fullmatch(user)):  # else a login's name
            yield "URL_TOKEN", "://", user, "@"
    for password in _LOGIN.findall(text):
        if _is_long(password) and not password.isdecimal():  # as in `docker run -u 1000:1000`
            yield "PASSWORD", ":", password, ""
    for found in _NAMED.finditer(text):
        name, value = found[1] or found[2] or found[3], found[4] or found[5] or found[6] or ""
        if text[: found.start()].endswith("'") and (word := _QUOTED_WORD.match(text, found.end())):
            value = word[0]
        secret = (_SECRET_NAME if name.isupper() else _SECRET_FLAG).search(name)
        path = value.startswith(("/", "./", "~")) or re.search(r"(?i)(file|path|dir)$", name)
        if secret and _is_long(value) and not (path or value.isdecimal()):
            yield name, text[found.start() : text.index(value, found.end())], value, ""
