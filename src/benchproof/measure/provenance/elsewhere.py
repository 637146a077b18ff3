"""Programs and libraries that a build writes outside its checkout, where the other can too."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from benchproof.measure.command import Command
from benchproof.measure.origins import INTERPRETED

_SEARCHED = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "CLASSPATH", "GOBIN")
_USUAL = ("/usr/local/lib", "~/.local/lib", "~/go/bin")
_CODE = (".so", ".dylib", ".jar", ".class", ".node", ".wasm", *INTERPRETED)
_MOST_ENTRIES = 3000


def written(
    commands: Iterable[Command], env: dict[str, str], ours: Path, since_ns: int
) -> dict[str, str]:
    """With their digests. It looks where the commands point, and where programs are looked for."""
    words = [word for one in commands for word in ([one] if isinstance(one, str) else one)]
    texts = [re.sub(r"\$\{?(\w+)\}?", lambda found: env.get(found[1], ""), word) for word in words]
    named = {*texts, *(w for text in texts for w in re.findall(r"""[~/][^\s'"=:;|&<>()]*""", text))}
    searched = {*_USUAL, *(p for name in _SEARCHED for p in env.get(name, "").split(os.pathsep))}
    found = {}
    for places, levels in ((searched, 1), (named, 3)):
        for place in {os.path.expanduser(one) for one in places}:  # noqa: PTH111
            if (
                place.startswith("/")
                and place != "/"
                and not place.startswith(("/proc", "/dev", "/sys"))
            ):
                files = islice(_newer(place, since_ns, levels, place in searched), _MOST_ENTRIES)
                for file in map(Path.resolve, map(Path, filter(None, files))):
                    if not file.is_relative_to(ours) and is_code(file):
                        with suppress(OSError), file.open("rb") as content:
                            found[str(file)] = hashlib.file_digest(content, "sha256").hexdigest()
    return found


def is_code(file: Path) -> bool:
    named = file.name.endswith(_CODE) or ".so." in file.name
    return file.is_file() and (named or os.access(file, os.X_OK))


def _newer(place: str, since_ns: int, levels: int, searched: bool) -> Iterator[str]:
    """An empty name for each file that is older, so that the caller can bound the work."""
    with suppress(OSError, ValueError):
        if not Path(place).is_dir():
            yield place if Path(place).stat().st_ctime_ns >= since_ns else ""
        elif levels and not (
            searched and place.startswith(("/usr/bin", "/usr/sbin", "/bin", "/sbin"))
        ):
            for entry in list(os.scandir(place)):
                yield from _newer(entry.path, since_ns, levels - 1, searched)
