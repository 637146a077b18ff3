"""A result file's text, and the JSON that stands in it among any log lines."""

import gzip
import json
import re
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from benchproof.errors import UnreadableResults
from benchproof.model.lines import NOT_JSON, shallow

MOST_BYTES = 128 << 20
# Each costs far more time and memory than the byte or two that it takes in a file.
MOST_LINES = MOST_BRACKETS = 10_000_000
_T = TypeVar("_T")
_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
# Not just any bracket: a log line may start with `[INFO]`.
_OPENING = re.compile(r'^[ \t]*(\{\s*(?:"|\Z)|\[\s*(?:\{|\Z))', re.MULTILINE)


def first_record(value: object) -> dict[str, Any]:
    """Return the object that a list starts with, whose fields tell its format, or an empty one."""
    return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            content = self._content()
        except OSError as error:
            raise self.error(error.strerror or str(error)) from None
        try:
            text = content.decode(json.detect_encoding(content))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise self.error("this is neither UTF-8 nor UTF-16; save it as UTF-8", line) from None
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if text.count("\n") > MOST_LINES:
            raise self.error(f"more than the limit of {MOST_LINES:,} lines")
        self.text = _COLOURS.sub("", text) if "\x1b" in text else text
        self._broken: UnreadableResults | None = None

    def error(self, problem: str, line: int | None = None) -> UnreadableResults:
        return UnreadableResults(f"{self.path}{'' if line is None else f':{line}'}: {problem}")

    @cached_property
    def json(self) -> list[Any]:
        """Return every whole value that starts a line, up to the first that is broken."""
        if self.text.count("[") + self.text.count("{") > MOST_BRACKETS:
            raise self.error(f"more than the limit of {MOST_BRACKETS:,} opening brackets")
        # Most files are one value of strict JSON, and this is far quicker.
        with suppress(*NOT_JSON, UnicodeError):
            return [shallow(msgspec.json.decode(self.text))]
        decoder, text, at = json.JSONDecoder(), self.text, 0
        values = []
        while text.find("{", at) >= 0 and (opening := _OPENING.search(text, at)):
            try:
                value, at = decoder.raw_decode(text, opening.start(1))
                values.append(shallow(value))
            except json.JSONDecodeError as error:
                short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
                problem = "the JSON is cut short" if short else f"bad JSON: {error.msg}"
                self._broken = self.error(f"{problem} (column {error.colno})", error.lineno)
                break
            except (RecursionError, ValueError):
                problem = "the JSON is nested too deeply, or has too long a number"
                self._broken = self.error(problem, text.count("\n", 0, opening.start()) + 1)
                break
        return values

    def check_json(self) -> None:
        if self.json is not None and self._broken:
            raise self._broken

    def objects(self, *fields: str) -> list[dict[str, Any]]:
        return [v for v in self.json if isinstance(v, dict) and all(f in v for f in fields)]

    def typed(self, value: object, kind: type[_T]) -> _T:
        self.check_json()
        try:
            return msgspec.convert(value, kind, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise self.error(str(error)) from None

    def _content(self) -> bytes:
        too_large = self.error(f"larger than the limit of {MOST_BYTES >> 20} MiB")
        if self.path.stat().st_size > MOST_BYTES:
            raise too_large
        with self.path.open("rb") as file:
            try:
                packed = file.peek(2).startswith(b"\x1f\x8b")
                content = (gzip.GzipFile(fileobj=file) if packed else file).read(MOST_BYTES + 1)
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise self.error(f"the gzip data is damaged or cut short: {error}") from None
        if len(content) > MOST_BYTES:
            raise too_large
        return content
