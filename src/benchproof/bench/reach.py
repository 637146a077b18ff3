"""Whether a benchmark runs code that the change has edited. Only a warm-up looks.

`own_code` starts a profiler with the process. Edited code that runs outside a benchmark's own
calls, as in an import or a fixture, may have made what any later benchmark uses.
"""

from __future__ import annotations

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NOT, PERHAPS, SURELY = range(3)
VARIABLE = "BENCHPROOF_EDITS"
"""A line for each edited function: its first line, its last, and its file within the side."""


def start() -> None:
    """Before a benchmark's first call."""
    if watch := _watch():
        watch.doubt = _ran_an_edit(watch) or watch.doubt
        watch.profiler.enable(subcalls=False, builtins=False)


def stop() -> int:
    """After its first calls."""
    if not (watch := _watch()):
        return PERHAPS
    found = SURELY if _ran_an_edit(watch) else PERHAPS if watch.doubt else NOT
    if not watch.doubt:
        watch.profiler.enable(subcalls=False, builtins=False)
    return found


def _watch() -> Any:
    return getattr(sys, "_benchproof_watch", None)


def _ran_an_edit(watch: Any) -> bool:
    """Since the last look."""
    watch.profiler.disable()
    codes = [entry.code for entry in watch.profiler.getstats()]
    watch.profiler.clear()
    started = any(c.co_name == "start" and c.co_filename.endswith("threading.py") for c in codes)
    watch.doubt |= started or _thread._count() > 0  # other threads are not followed
    for file in {code.co_filename for code in codes} - watch.files.keys():
        watch.files[file] = watch.edits.get(os.path.realpath(file), ())
    return any(
        first <= code.co_firstlineno <= last
        for code in codes
        if code.co_name != "<module>"  # it begins on line 1, as its first function may
        for first, last in watch.files[code.co_filename]
    )
