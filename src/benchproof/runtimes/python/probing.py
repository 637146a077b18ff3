"""Loading our probe into the Python processes of a command, and reading the stacks that it
saves.
"""

import marshal
import os
import re
import shutil
from collections import defaultdict
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from benchproof.agent import allocations, holders, probe
from benchproof.errors import UnreadableResults
from benchproof.instruments.rerun import Rerun, Wrap, read_output
from benchproof.measure.launcher.messages import Launch
from benchproof.model.manifest import Side
from benchproof.model.stacks import Frame, Profile
from benchproof.runtimes.python.lending import libraries
from benchproof.runtimes.python.source import function_at

_NAMELESS = re.compile(r"(?:(?:\.<locals>)?\.|^)<(?:lambda|genexpr|listcomp|setcomp|dictcomp)>$")
_LIBRARY = re.compile(r"^.*/(?:(?:site|dist)-packages|python3\.\d+t?)/")
_OURS = re.compile(r"benchproof/agent/|/sitecustomize\.py$|^<frozen importlib")


def probed(rerun: Rerun, kind: str) -> Wrap:
    site = rerun.scratch / "probe"
    if not site.exists():
        site.mkdir()
        shutil.copyfile(probe.__file__, site / "sitecustomize.py")
        shutil.copy(holders.__file__, site)
    lent = libraries()

    def wrap(launch: Launch, folder: Path) -> Launch:
        added = {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(site), launch.env.get("PYTHONPATH")])),
            "BENCHPROOF_PROBE": str(site),
            "BENCHPROOF_PROBE_KIND": kind,
            "BENCHPROOF_PROBE_OUT": str(folder),
            "BENCHPROOF_PROBE_SCOPE": "benchmark" if rerun.in_library else "process",
            allocations.LIBRARIES: lent,
        }
        return replace(launch, env=launch.env | added)

    return wrap


def read_stacks(rerun: Rerun, folders: dict[Side, Path]) -> dict[Side, Profile]:
    return {side: _stacks(rerun, side, folder) for side, folder in folders.items()}


def _stacks(rerun: Rerun, side: Side, folder: Path) -> Profile:
    profile: Profile = defaultdict(float)
    for path in folder.glob("*.stacks"):
        try:
            codes, stacks = marshal.loads(read_output(path))
        except (EOFError, ValueError, TypeError):  # its process was ended while it wrote
            raise UnreadableResults(f"{path}: these stacks are cut short or garbled") from None
        frames = {key: frame_of(rerun, side, *code) for key, code in codes.items()}
        loops = {
            key
            for key, code in codes.items()
            if code[1] == probe.TIMED_LOOP or (code[0].endswith("_run") and _OURS.search(code[1]))
        }
        for keys, time in stacks:
            if rerun.in_library:  # only what is on the clock, below the harness
                inside = [at for at, key in enumerate(keys) if key in loops]
                keys = keys[inside[-1] + 1 :] if inside else ()
            # A comprehension has its function's name, and is no further step.
            named = groupby(filter(None, map(frames.get, keys)), lambda frame: frame.key)
            if stack := tuple(next(alike) for _, alike in named):
                profile[stack] += time
    return profile


def frame_of(rerun: Rerun, side: Side, name: str, file: str, line: int) -> Frame | None:
    """Return None for the import machinery and our own code, whose time is its caller's. A negative
    `line` is any line of the function, whose name may then be only the last part."""
    if _OURS.search(file):
        return None
    if line < 0:
        known = name != "<module>" and function_at(rerun.job.programs[side].cwd / file, -line)
        name, line = known or (name, 1)
    while found := _NAMELESS.search(name):
        name = name[: found.start()]
    if not name:
        return None
    shown, own = _placed(str(rerun.root(side)), str(rerun.job.programs[side].cwd), file)
    # In a race, the sides' own files have different names.
    return Frame(("" if own and rerun.shares_root else shown, name), shown, line, own)


@lru_cache(maxsize=8192)
def _placed(root: str, cwd: str, file: str) -> tuple[str, bool]:
    path = Path(os.path.normpath(Path(cwd, file)))
    if file.startswith("<") or _LIBRARY.match(str(path)) or not path.is_relative_to(root):
        return _LIBRARY.sub("", file), False
    return str(path.relative_to(root)), True
