"""Whether two sides would get in each other's way if they ran at the same time."""

import os
import re
import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

from benchproof import host
from benchproof.measure.command import display
from benchproof.measure.job import Job
from benchproof.measure.launcher.messages import NETWORK
from benchproof.measure.runner import Played
from benchproof.model.manifest import SIDES

_MEMORY_HEADROOM = 0.8
_MOST_ENTRIES = 5000

FileStates = dict[str, os.stat_result]


def collision(job: Job, probe: Played, states: list[FileStates]) -> str | None:
    """Say why the sides cannot run at once, if one solo run of each shows a reason."""
    first, second = (probe.outcomes[side] for side in SIDES)
    if job.shares_folder and job.has_steps:
        return "a step before or after the command runs in a folder that both sides share"
    if shared := (first.resources & second.resources) - job.kind.private_resources:
        if NETWORK in shared:
            return "both sides use the network, and could share a port or a server"
        return f"both sides write {min(shared)}"
    wrote = first.usage.blocks_written or second.usage.blocks_written
    if job.shares_folder and wrote and not (first.report or probe.times_itself):
        return "files are written in a folder that both sides share"
    peak_kib = first.usage.max_rss_kib + second.usage.max_rss_kib
    free_kib = host.available_memory_kib()
    if free_kib is not None and peak_kib > free_kib * _MEMORY_HEADROOM:
        return "there is too little memory for both sides at once"
    return _rewritten_file(states, probe)


def likely_files(job: Job) -> FileStates:
    """Stat the files that the sides may share, to catch writes too brief for sampling to see."""
    folders = {Path(tempfile.gettempdir()), Path("/dev/shm")}
    named = []
    for program in job.programs.values():
        words = re.split(r"""[\s'"=<>|;&(),]+""", display(program.command))
        named.append({str(program.cwd / word) for word in words if word})
        folders |= {program.cwd} if job.shares_folder else set()
    paths = set.intersection(*named)
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            paths |= {entry.path for entry in islice(entries, _MOST_ENTRIES)}
    states = {}
    for path in paths:
        with suppress(OSError, ValueError):
            if (file := Path(path)).is_file():
                states[path] = file.stat()
    return states


def _rewritten_file(states: list[FileStates], probe: Played) -> str | None:
    """Say which existing file a solo round seems to have written again, if any."""
    before, after = states
    wrote_to_disk = any(outcome.usage.blocks_written for outcome in probe.outcomes.values())
    for path in sorted(before.keys() & after.keys()):
        # Other programs write there too. Only a disk's blocks are counted, and can rule us out.
        possible = wrote_to_disk or os.major(after[path].st_dev) == 0
        if possible and after[path].st_mtime_ns != before[path].st_mtime_ns and not _held(path):
            return f"{path} is written on every run, and both sides could share it"
    return None


def _held(path: str) -> bool:
    """Whether the file is open. The round is over, so the holder is another, such as our log."""
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        with suppress(OSError):
            if str(link.readlink()) == path:
                return True
    return False
