"""A digest of what a benchmark returns, to tell a faster answer from another one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from zlib import crc32

_MOST_PARTS, _DEEPEST = 50_000, 30


class _Opaque(Exception):
    pass


def digest(value: object) -> int | None:
    """Digest a value, or return None if it does not show its content."""
    total, root = 0, os.environ.get("BENCHPROOF_ROOT", "\0")
    try:
        for count, part in enumerate(_parts(value, 0)):
            total = crc32(part.replace(root, "").encode(errors="replace"), total)
            if count == _MOST_PARTS:
                break
    except Exception:  # its own methods may raise anything
        return None
    return total


def _parts(value: object, depth: int) -> Iterator[str]:
    """A sum in another order, or a tuple in place of a list, is the same answer."""
    if depth > _DEEPEST:
        raise _Opaque
    if isinstance(value, float):
        yield f"{value:.8g}"
    elif isinstance(value, (list, tuple)):
        yield f"[{len(value)}"
        for item in value:
            yield from _parts(item, depth + 1)
    elif isinstance(value, (Mapping, set, frozenset)):
        items = value.items() if isinstance(value, Mapping) else value
        yield from sorted("".join(_parts(item, depth + 1)) for item in items)
    elif hasattr(type(value), "tolist") and getattr(value, "size", 0) <= _MOST_PARTS:
        yield from _parts(value.tolist(), depth + 1)  # type: ignore[attr-defined]
    elif re.search(r" at 0x\w+>", text := repr(value)) and not isinstance(value, (str, bytes)):
        raise _Opaque
    else:
        yield text
