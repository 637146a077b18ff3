"""JSON lines: splitting a file into them, and comparing what they hold."""

import codecs
from collections.abc import Iterator
from typing import Any

import msgspec

NOT_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def numbered(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Blank lines are skipped, but count."""
    for number, line in enumerate(content.removeprefix(codecs.BOM_UTF8).split(b"\n"), 1):
        if line := line.strip(b" \t\r"):
            yield number, line


def json_object(line: bytes) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(line, type=dict[str, Any])
    except NOT_JSON:
        return None


def same_json(one: object, other: object) -> bool:
    """Equal in value and in type, so that 1, 1.0 and true all differ."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_json(v, other[k]) for k, v in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_json, one, other))
    return type(one) is type(other) and one == other
