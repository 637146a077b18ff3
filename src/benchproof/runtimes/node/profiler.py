"""Stacks of Node processes, from V8's own profiler. `js/profiler.cjs` starts it."""

from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchproof.errors import UnreadableResults
from benchproof.instruments.places import Places
from benchproof.instruments.rerun import Profiler, Rerun, Wrap, read_output
from benchproof.measure.launcher.messages import Launch
from benchproof.model.manifest import Side
from benchproof.model.stacks import Frame, Profile
from benchproof.runtimes.node.harnesses import SCRIPTS, requiring
from benchproof.runtimes.node.runtime import RUNTIME

_INTERVAL_NS = 500_000
_TIMED_LOOP = "benchproofLoop"
_NO_CODE = ("(root)", "(idle)", "(program)")


class _Node(msgspec.Struct):
    id: int
    name: str
    file: str
    line: int
    lines: list[tuple[int, int]]
    hits: int = 0
    children: list[int] = []


def probed(rerun: Rerun) -> Wrap:
    def wrap(launch: Launch, folder: Path) -> Launch:
        added = {
            "BENCHPROOF_PROFILE_OUT": str(folder),
            "BENCHPROOF_PROFILE_SCOPE": "benchmark" if rerun.in_library else "process",
        }
        return replace(launch, env=launch.env | added | requiring("profiler.cjs", launch.env))

    return wrap


def read_stacks(rerun: Rerun, folders: dict[Side, Path]) -> dict[Side, Profile]:
    found: dict[Side, Profile] = {side: defaultdict(float) for side in folders}
    for side, folder in folders.items():
        for path in folder.glob("*.nodes"):
            try:
                nodes = msgspec.json.decode(read_output(path), type=list[_Node])
            except msgspec.DecodeError:  # its process was ended while it wrote
                raise UnreadableResults(f"{path}: these stacks are cut short") from None
            _add(found[side], nodes, rerun.places[side], only_timed=rerun.in_library)
    return found


def _add(profile: Profile, nodes: list[_Node], places: Places, only_timed: bool) -> None:
    by_id = {node.id: node for node in nodes}
    pending: list[tuple[_Node, tuple[Frame, ...], bool]] = [(nodes[0], (), not only_timed)]
    while pending:
        node, stack, timed = pending.pop()
        if node.name == _TIMED_LOOP:
            stack, timed = (), True
        elif node.name not in _NO_CODE and not node.file.startswith(str(SCRIPTS)):
            stack = (*stack, places.frame(node.name, node.file, node.line))
            lines = node.lines if stack[-1].line else []
            for at, hits in (lines or [(0, node.hits)]) if timed and node.hits else ():
                profile[*stack[:-1], stack[-1]._replace(at=at or None)] += hits * _INTERVAL_NS
        pending += [(by_id[child], stack, timed) for child in node.children]


PROFILER = Profiler("node", RUNTIME.syntaxes, probed, read_stacks)
