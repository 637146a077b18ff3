"""What asv's benchmarks measure beside the time of a call."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any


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


def in_new_interpreter(source: Any) -> Callable[[], object]:
    """Wrap the code, or code and set-up, that a `timeraw_` benchmark returns. All is timed."""
    code, setup = (source, "") if isinstance(source, str) else source
    program = "\n".join(map(textwrap.dedent, (setup, code)))
    return partial(subprocess.run, [sys.executable, "-c", program], check=True)
