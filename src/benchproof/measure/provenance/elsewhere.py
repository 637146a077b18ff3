"""The files outside its checkout that a build can read, or write where the other side's does."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from benchproof.measure.conventions import Conventions

_MOST_ENTRIES = 3000
_SYSTEM = ("/usr/bin", "/usr/sbin", "/bin", "/sbin")

Searched = dict[str, int]
"""Each folder is mapped to the number of levels to look into."""


def places(texts: Iterable[str], env: dict[str, str], conventions: Conventions) -> Searched:
    """Return the places where the texts point, and where code is looked for."""
    texts = [
        re.sub(r"\$[{(]?(\w+)[})]?", lambda found: env.get(found[1], ""), one) for one in texts
    ]
    path = r"""(?:(?<![\w./~-])|(?<=-[A-Z]))[~/][^\s'"=:;|&<>()]*"""
    named = {*texts, *(word for text in texts for word in re.findall(path, text))}
    lists = (env.get(name, "") for name in ("PATH", *conventions.search_paths))
    searched = {*conventions.usual_places, *(p for one in lists for p in one.split(os.pathsep))}
    levels = dict.fromkeys(searched, 1) | dict.fromkeys(named, 3)
    levels |= dict.fromkeys(searched.intersection(_SYSTEM), 0)
    found = {os.path.expanduser(place): depth for place, depth in levels.items()}  # noqa: PTH111
    return {p: n for p, n in found.items() if re.match(r"/(?!/|$|(proc|dev|sys)\b)", p)}


def changed(where: Searched, busy: Iterable[Path], since_ns: int) -> bool:
    """Whether a file is newer, ignoring `busy` folders and their parents, which always change."""
    passed = {up for one in (*busy, Path(tempfile.gettempdir())) for up in (one, *one.parents)}
    return any(_newer({p: n for p, n in where.items() if Path(p) not in passed}, since_ns + 1))


def written(where: Searched, ours: Path, since_ns: int, conventions: Conventions) -> dict[str, str]:
    """Return the digest of each program or library written in these places since then."""
    found = {}
    for file in map(Path.resolve, map(Path, _newer(where, since_ns))):
        if not file.is_relative_to(ours) and conventions.is_code(file):
            with suppress(OSError), file.open("rb") as content:
                found[str(file)] = hashlib.file_digest(content, "sha256").hexdigest()
    return found


def files(where: Searched) -> Iterator[str]:
    return _newer(where, 0)


def _newer(where: Searched, since_ns: int) -> Iterator[str]:
    for place, levels in where.items():
        entries = islice(_times(place, levels), _MOST_ENTRIES)
        yield from (path for path, time in entries if time >= since_ns)


def _times(place: str, levels: int) -> Iterator[tuple[str, int]]:
    with suppress(OSError, ValueError):
        yield place, Path(place).stat().st_ctime_ns
        for entry in list(os.scandir(place)) if levels else ():
            yield from _times(entry.path, levels - 1)
