"""The sources that a bundle is made of, from its source map."""

import re
import string
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import msgspec

_DIGITS = {
    c: at for at, c in enumerate(f"{string.ascii_uppercase}{string.ascii_lowercase}0123456789+/")
}
_MORE, _BITS = 32, 5


class _Map(msgspec.Struct):
    sources: list[str | None]
    mappings: str


def pieces(file: Path) -> Counter[str]:
    """Count the characters that each source has in the bundle, by its source map."""
    with suppress(OSError, ValueError, LookupError, msgspec.DecodeError):
        found = msgspec.json.decode(Path(f"{file}.map").read_bytes(), type=_Map)
        return _shares(found, file.read_text(errors="replace").split("\n"))
    return Counter()


def _shares(found: _Map, lines: list[str]) -> Counter[str]:
    names = [re.sub(r"^(\w+://[^/]*/|\.\.?/)+", "", s or "") for s in found.sources]
    shares, source = Counter[str](), 0
    for line, segments in zip(lines, found.mappings.split(";"), strict=False):
        column, starts = 0, []
        for step, *origin in (_numbers(one) for one in segments.split(",") if one):
            column, source = column + step, source + (origin[0] if origin else 0)
            starts.append((column, names[source] if origin else "what no source explains"))
        for (start, name), (end, _) in pairwise([*starts, (len(line), "")]):
            shares[name] += end - start
    return shares


def _numbers(segment: str) -> Iterator[int]:
    """Decode base 64 with five bits to a digit, the lowest first. The very lowest is the sign."""
    value = shift = 0
    for digit in map(_DIGITS.__getitem__, segment):
        value, shift = value | (digit % _MORE) << shift, shift + _BITS
        if digit < _MORE:
            yield -(value >> 1) if value & 1 else value >> 1
            value = shift = 0
