"""JSON lines: splitting a file into them, and comparing what they hold."""

import codecs
import gc
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from benchproof.errors import BenchproofError

NOT_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
# Far enough below Python's own limit that whatever was read can also be walked and printed.
MOST_LEVELS = 200
_T = TypeVar("_T")
_FILLED = re.compile(rb"[^ \t\r\n].*")


def numbered(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each line with its number. Blank lines are skipped, but count."""
    content, number, at = content.removeprefix(codecs.BOM_UTF8), 1, 0
    for line in _FILLED.finditer(content):
        number, at = number + content.count(b"\n", at, line.start()), line.end()
        yield number, line[0].rstrip(b" \t\r")


def shallow(value: _T) -> _T:
    """Return decoded JSON as it is, but raise as a decoder would if it is nested too deeply."""
    level: list[object] = [value]
    for _ in range(MOST_LEVELS + 1):
        # The members of every list and object, many times quicker than a loop would find them.
        if not (level := gc.get_referents(*level)):
            return value
    raise RecursionError(f"it is nested more than {MOST_LEVELS} levels deep")


def required_object(
    content: bytes, error: type[BenchproofError], where: str = ""
) -> dict[str, Any]:
    try:
        content = content.removeprefix(codecs.BOM_UTF8)
        return shallow(msgspec.json.decode(content, type=dict[str, Any]))
    except NOT_JSON as cause:
        raise error(f"{where}not a JSON object in UTF-8: {cause}") from None


def json_object(content: bytes) -> dict[str, Any] | None:
    try:
        return required_object(content, BenchproofError)
    except BenchproofError:
        return None


def same_json(one: object, other: object) -> bool:
    """Whether both are equal in value and in type, so that 1, 1.0 and true all differ."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_json(v, other[k]) for k, v in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_json, one, other))
    return type(one) is type(other) and one == other
