"""Dividing a check's workloads into shards, and telling whether a set of shards is the whole."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchproof.errors import RunFolderError, UsageError
from benchproof.model.manifest import Manifest, Shard, WorkloadEntry
from benchproof.model.wire.acquisition import MOST_WORKLOADS
from benchproof.model.wire.host import Host


def parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= MOST_WORKLOADS:
        raise UsageError(
            f"a shard is I/N, with I from 1 to N and N up to {MOST_WORKLOADS}, as in 2/4; "
            f"not {text!r}"
        )
    return int(found[1]), int(found[2])


def share(workloads: Sequence[WorkloadEntry], shard: Shard) -> list[WorkloadEntry]:
    """Deal the workloads in turn, since neighbours in a configuration tend to cost alike."""
    return list(workloads[shard.index - 1 :: shard.count])


def plan_digest(whole: Manifest) -> str:
    """Digest the workloads and the confidence as stored, so a threshold of 2 counts as 2.0."""
    stored = msgspec.convert(msgspec.to_builtins(whole.workloads), list[WorkloadEntry])
    facts = (stored, float(whole.confidence_percent))
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()


def in_order(runs: Mapping[Path, Manifest]) -> list[Path]:
    """Sort the folders by shard. Raises unless each shard of one check is there just once."""
    shards = {folder: run.shard for folder, run in runs.items() if run.shard}
    if others := runs.keys() - shards.keys():
        raise RunFolderError(f"{min(others)} is no shard; measure with `check --shard I/N`")
    (first, model), *rest = shards.items()
    for folder, shard in rest:
        differences = {
            f"one is of {model.count} shards, and one of {shard.count}": shard.count != model.count,
            "they were judged by other methods": runs[folder].method != runs[first].method,
            "they compare other revisions": _code(runs[folder]) != _code(runs[first]),
            "their workloads, thresholds or confidence differ": shard.plan != model.plan,
        }
        if problem := next((words for words, holds in differences.items() if holds), None):
            raise RunFolderError(f"{first} and {folder} are not shards of one check: {problem}")
    seen = Counter(shard.index for shard in shards.values())
    for index in (index for index, times in seen.items() if times > 1):
        twins = " and ".join(str(folder) for folder, s in shards.items() if s.index == index)
        raise RunFolderError(f"shard {index}/{model.count} is doubled: {twins}")
    if missing := [f"{i}/{model.count}" for i in range(1, model.count + 1) if i not in seen]:
        raise RunFolderError(f"missing shard: {', '.join(missing)}")
    return sorted(shards, key=lambda folder: shards[folder].index)


def whole_of(shards: Sequence[Manifest]) -> Manifest:
    """Make the merged run's manifest, which has a host only if all shards had the same one."""
    dealt = zip_longest(*(shard.workloads for shard in shards))
    return replace(
        shards[0],
        workloads=[entry for turn in dealt for entry in turn if entry],
        accepted=sorted({name for shard in shards for name in shard.accepted}),
        host=shards[0].host if len({shard.host for shard in shards}) == 1 else Host(),
        shard=None,
        shards=len(shards),
    )


def _code(run: Manifest) -> dict[str, str | None]:
    return {side: source.identity for side, source in run.sources.items()}
