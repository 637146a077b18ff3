"""Putting timers into a checkout's sources, and taking them out again."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchproof.instruments.outline import Body, Function


class Timer(NamedTuple):
    number: int
    only_marks: bool
    """It notes that the function has run, and reads no clock."""


Timers = Mapping[str, Timer]
"""Those of one file, by function."""


def inserted(
    source: bytes,
    functions: Iterable[Function],
    timers: Timers,
    around: Callable[[Body, Timer], tuple[str, str]],
) -> bytes:
    """For a language with braces. `around` gives what goes just inside a body's two ends."""
    insertions = []
    for function in (one for one in functions if one.name in timers):
        for body in function.bodies:
            before, after = around(body, timers[function.name])
            # Of two bodies that end together, the inner one is closed first.
            insertions += [(body.start + body.is_block, 0, before)]
            insertions += [(body.end - body.is_block, -body.start, after)]
    for at, _, text in sorted(insertions, reverse=True):
        source = source[:at] + text.encode() + source[at:]
    return source


@contextmanager
def in_place(files: Mapping[Path, bytes]) -> Iterator[None]:
    """Each is a new file, since the old one may be a link to the working tree's."""
    aside, made = {}, [file for file in files if not os.path.lexists(file)]
    try:
        for file, content in files.items():
            if file not in made:
                aside[file] = file.rename(file.with_name(f".{file.name}.untimed"))
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(content)
        yield
    finally:
        for file in made:
            file.unlink(missing_ok=True)
        for file, original in aside.items():
            original.replace(file)
