"""JSON lines: splitting a file into them, and comparing what they hold."""

import codecs
from collections.abc import Iterator
from typing import Any

import msgspec

from benchproof.errors import BenchproofError

NOT_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def numbered(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Blank lines are skipped, but count."""
    for number, line in enumerate(content.removeprefix(codecs.BOM_UTF8).split(b"\n"), 1):
        if line := line.strip(b" \t\r"):
            yield number, line


def required_object(
    content: bytes, error: type[BenchproofError], where: str = ""
) -> dict[str, Any]:
    try:
        return msgspec.json.decode(content.removeprefix(codecs.BOM_UTF8), type=dict[str, Any])
    except NOT_JSON as cause:
        raise error(f"{where}not a JSON object in UTF-8: {cause}") from None


def json_object(content: bytes) -> dict[str, Any] | None:
    try:
        return required_object(content, BenchproofError)
    except BenchproofError:
        return None


def same_json(one: object, other: object) -> bool:
    """Equal in value and in type, so that 1, 1.0 and true all differ."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_json(v, other[k]) for k, v in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_json, one, other))
    return type(one) is type(other) and one == other
