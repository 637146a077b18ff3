"""What asv's benchmarks measure beside the time of a call."""

from __future__ import annotations

import copy
import gc
import os
import pickle
import resource
import subprocess
import sys
import textwrap
from collections.abc import Callable
from functools import partial
from types import FunctionType, ModuleType
from typing import Any


def peak_memory(call: Callable[[], object], tear_down: Callable[[], None]) -> int:
    """Return the peak resident size of a copy of this process that sets up and makes one call."""

    def peak() -> int:
        call()
        size = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        tear_down()
        return size * (1 if sys.platform == "darwin" else 1024)

    return int(in_a_copy(peak))


def in_a_copy(action: Callable[[], object]) -> Any:
    """Run the action in a copy of this process, as asv does, and return or raise what it does."""
    ours, theirs = os.pipe()
    if not (child := os.fork()):
        answer: object
        try:
            try:
                answer = action()
            except BaseException as error:
                answer = error
            with open(theirs, "wb") as pipe:
                pickle.dump(answer, pipe)
        finally:
            os._exit(0)
    os.close(theirs)
    with open(ours, "rb") as pipe:
        written = pipe.read()
    os.waitpid(child, 0)
    found = pickle.loads(written) if written else RuntimeError("its process crashed")
    if isinstance(found, BaseException):
        raise found
    return found


def size_of(value: object) -> int:
    """Return the bytes that a shallow copy of the value adds, which is asv's measure."""
    return _deep_size(value, copy.copy(value)) - _deep_size(value)


def _deep_size(*roots: object) -> int:
    seen: dict[int, object] = {}
    pending = list(roots)
    while pending:
        one = pending.pop()
        if id(one) not in seen and not isinstance(one, (type, ModuleType, FunctionType)):
            seen[id(one)] = one
            pending += [*gc.get_referents(one), getattr(one, "__dict__", None)]
    return sum(map(sys.getsizeof, seen.values()))


def in_new_interpreter(source: Any) -> Callable[[], object]:
    """Wrap the code, or code and set-up, that a `timeraw_` benchmark returns. All is timed."""
    code, setup = (source, "") if isinstance(source, str) else source
    program = "\n".join(map(textwrap.dedent, (setup, code)))
    return partial(subprocess.run, [sys.executable, "-c", program], check=True)
