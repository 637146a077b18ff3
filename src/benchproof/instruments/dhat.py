"""A process's allocations and their sites, from valgrind's DHAT."""

import re
import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from benchproof.instruments.cachegrind import REMEDY
from benchproof.measure.launcher.messages import Launch

_FRAME = re.compile(r"0x\w+: (.*) \((?:in )?(.*?)(?::(\d+))?\)")


class Heap(NamedTuple):
    """Allocations, by the innermost function of the side's own where one is known."""

    blocks: Counter[str]
    sizes: Counter[str]
    places: dict[str, str]


class _Point(msgspec.Struct):
    size: int = msgspec.field(name="tb")
    blocks: int = msgspec.field(name="tbk")
    stack: list[int] = msgspec.field(name="fs")


class _Output(msgspec.Struct):
    points: list[_Point] = msgspec.field(name="pps")
    frames: list[str] = msgspec.field(name="ftbl")


def lack() -> str | None:
    return None if shutil.which("valgrind") else f"that needs valgrind; to install it: {REMEDY}"


def counted(launch: Launch, folder: Path) -> Launch:
    stem = f"{str(folder).replace('%', '%%')}/%p"
    files = f"--dhat-out-file={stem}.dhat", f"--log-file={stem}.log"
    options = ("--tool=dhat", "--trace-children=yes", "--fullpath-after=", "--num-callers=24")
    # CPython would serve small objects from arenas of its own.
    launch = replace(launch, env={"PYTHONMALLOC": "malloc", **launch.env})
    return launch.under("valgrind", "-q", *options, *files)


def heap(folder: Path, root: Path) -> Heap:
    """Sum the allocations of all the processes that wrote to the folder."""
    found, most = Heap(Counter(), Counter(), {}), Counter[str]()
    for file in folder.glob("*.dhat"):
        output = msgspec.json.decode(file.read_text(errors="replace"), type=_Output)
        for point in (point for point in output.points if point.blocks):
            name, place = _site([output.frames[at] for at in point.stack], f"{root.resolve()}/")
            found.blocks[name] += point.blocks
            found.sizes[name] += point.size
            if point.blocks > most[name]:
                most[name], found.places[name] = point.blocks, place
    return found


def _site(stack: list[str], root: str) -> tuple[str, str]:
    frames = list(filter(None, map(_FRAME.fullmatch, stack)))
    for frame in (frame for frame in frames if frame[2].startswith(root)):
        return frame[1], ":".join(filter(None, (frame[2].removeprefix(root), frame[3])))
    return next((frame[1] for frame in frames[1:]), "an unknown function"), ""
