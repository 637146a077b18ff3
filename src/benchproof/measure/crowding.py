"""How many rounds of one workload can run at the same time. Two runs of a side share its folder."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from benchproof import host
from benchproof.measure.job import Job
from benchproof.measure.runner import Played

_MOST_BY_DEFAULT = 8
_MEMORY_HEADROOM = 0.8
_MOST_ENTRIES = 20_000


def rounds_at_once(job: Job, last: list[Played], started_ns: int, cores: int) -> int:
    """Decide how many rounds can run at once, from a watched round's parts and its start time."""
    if job.has_steps or cores < 2:  # a step prepares one process
        return 1
    if job.jobs:
        return min(job.jobs, cores)
    outcomes = [outcome for played in last for outcome in played.outcomes.values()]
    reports = any(played.times_itself for played in last)
    folders = {program.cwd for program in job.programs.values()}
    roots = {program.root for program in job.programs.values()}
    # Tools such as vitest keep their caches among the packages.
    caches = (".git", ".benchproof", *job.conventions.caches, *job.conventions.package_folders)
    held = Counter(name for outcome in outcomes for name in outcome.resources)
    # Elsewhere, a file that only one process held has a name of its own, as a temporary one does.
    if any(times > 1 or _is_within(Path(name), roots, caches) for name, times in held.items()):
        return 1
    if any(outcome.usage.blocks_written for outcome in outcomes) and not reports:
        return 1
    # A write to memory counts no blocks, and a brief one is not seen while the file is open.
    for folder in folders:
        if any(time >= started_ns for time in islice(_written(str(folder), caches), _MOST_ENTRIES)):
            return 1
    round_kib = 2 * max(outcome.usage.max_rss_kib for outcome in outcomes) or 1
    free_kib = host.available_memory_kib()
    room = cores if free_kib is None else int(free_kib * _MEMORY_HEADROOM // round_kib)
    return max(min(cores, room, _MOST_BY_DEFAULT), 1)


def _is_within(file: Path, roots: set[Path], caches: tuple[str, ...]) -> bool:
    inner = (file.relative_to(root).parts for root in roots if file.is_relative_to(root))
    return any(not any(part.startswith(caches) for part in parts) for parts in inner)


def _written(folder: str, caches: tuple[str, ...]) -> Iterator[int]:
    """Yield the modification time of each file below the folder, except in caches."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (entry for entry in entries if not entry.name.startswith(caches)):
            if entry.is_dir(follow_symlinks=False):
                yield from _written(entry.path, caches)
            else:
                yield entry.stat(follow_symlinks=False).st_mtime_ns
