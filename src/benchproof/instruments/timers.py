"""Putting timers, or another version of the tests, into a checkout, and taking them out again."""

import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchproof.instruments.outline import Body, Function, Syntaxes, outline, source_of
from benchproof.model.tested import Timer

_LONG_AGO = 10**9

Timers = Mapping[str, Timer]
"""Those of one file, by function."""
Around = Callable[[Body, Timer], tuple[str, str]]


def inserted(source: bytes, functions: Iterable[Function], timers: Timers, around: Around) -> bytes:
    """For a language with braces. `around` gives what goes just inside a body's two ends."""
    insertions = []
    for function in (one for one in functions if one.name in timers):
        for body in function.bodies:
            before, after = around(body, timers[function.name])
            # An empty body opens before it closes. Of two that end together, the inner is first.
            insertions += [(body.start + body.is_block, -len(source), before)]
            insertions += [(body.end - body.is_block, -body.start, after)]
    for at, _, text in sorted(insertions, reverse=True):
        source = source[:at] + text.encode() + source[at:]
    return source


def with_timers(
    root: Path, timers: Mapping[str, Timers], syntaxes: Syntaxes, around: Around
) -> dict[Path, bytes]:
    """Return the texts, with their timers, of the files that have one of these syntaxes."""
    files = ((root / file, own) for file, own in timers.items())
    return {
        path: inserted(source_of(path), outline(path, syntaxes), own, around)
        for path, own in files
        if path.is_file() and path.suffix in syntaxes
    }


def count_of(timers: Mapping[str, Timers]) -> int:
    return max((timer.number for own in timers.values() for timer in own.values()), default=0) + 1


@contextmanager
def in_place(files: Mapping[Path, bytes | None]) -> Iterator[None]:
    """None removes a file. Each is a new one, since the old may be a link to the working tree's."""
    with ExitStack() as undo:
        for file, content in files.items():
            if os.path.lexists(file):
                aside = file.rename(file.with_name(f".{file.name}.{time.monotonic_ns()}"))
                undo.callback(aside.replace, file)
            if content is not None:
                for folder in reversed([up for up in file.parents if not up.exists()]):
                    folder.mkdir()
                    undo.callback(shutil.rmtree, folder, ignore_errors=True)
                undo.callback(file.unlink, missing_ok=True)
                file.write_bytes(content)
                file.chmod(0o755)
                # Python tells versions of a source apart by their size and their second.
                os.utime(file, (_LONG_AGO + zlib.crc32(content) % _LONG_AGO // 4,) * 2)
        yield
