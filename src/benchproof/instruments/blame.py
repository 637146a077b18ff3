"""From pairs of profiles to the functions whose time has changed.

Time goes to the innermost function on its stack that the change edited, since a callee that is only
called more often is not at fault; else to the innermost of the project's own; else to the leaf.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from benchproof.model.evidence import FunctionChange
from benchproof.model.stacks import Edits, Frame, Key, Profile

FEWEST_ROUNDS = 6
_ERROR_RATE = 0.002  # for each look, shared among the functions
_SURE = 3  # standard errors of the verdict, which has had rounds of its own
_LEAST_SHARE = 0.002
_MOST_LISTED = 20

Pair = tuple[Profile, Profile]


class Anchor(NamedTuple):
    """The verdict's figures, for profiles whose own totals say nothing."""

    baseline: float
    candidate: float
    error: float


def blame(
    pairs: list[Pair], edits: Edits, anchor: Anchor | None, least: float, sign: int = 1
) -> list[FunctionChange]:
    """Rank functions by growth, or with `sign` -1 by its opposite. `least` is a share of the whole
    time. The pairs must have been `scaled` by the same anchor."""
    changes = _changes(pairs, edits, edits, anchor, least, sign)
    if edits and not any(one.blamed for one in changes):
        # An innocent edit near the root gathers so much time that its noise may hide the culprit.
        finer = _changes(pairs, {}, edits, anchor, least, sign)
        changes = finer if any(one.blamed for one in finer) else changes
    return changes[:_MOST_LISTED]


def merged(profiles: Sequence[Profile]) -> Profile:
    total: Profile = defaultdict(float)
    for profile in profiles:
        for stack, time in profile.items():
            total[stack] += time / len(profiles)
    return total


def blended(old: Profile, new: Profile, share: float) -> Profile:
    """Return the profile that lies this share of the way from the old one to the new."""
    stacks = old | new if share < 1 else new
    return {one: old.get(one, 0) * (1 - share) + new.get(one, 0) * share for one in stacks}


def scaled(rounds: Sequence[Pair], anchor: Anchor | None, most: float = math.inf) -> list[Pair]:
    """Scale the machine's speed out of the pairs. In lockstep both sides felt the same one."""
    totals = [(sum(old.values()), sum(new.values())) for old, new in rounds]
    # The machine may be slower now than for the verdict, so the baseline is held to `most`.
    usual = fmean(map(sum, totals)) * min(most / fmean(old for old, _ in totals), 1)
    factors = [
        (anchor.baseline / old, anchor.candidate / new) if anchor else (usual / (old + new),) * 2
        for old, new in totals
    ]
    return [
        ({s: t * a for s, t in old.items()}, {s: t * b for s, t in new.items()})
        for (old, new), (a, b) in zip(rounds, factors, strict=True)
    ]


def _changes(
    pairs: list[Pair], owning: Edits, edits: Edits, anchor: Anchor | None, least: float, sign: int
) -> list[FunctionChange]:
    from scipy.special import stdtrit

    old, new = (merged([pair[side] for pair in pairs]) for side in (0, 1))
    owners = _owners(old, new, owning)
    by_round = [[_by_owner(profile, owners) for profile in pair] for pair in pairs]
    before, after, whole = _by_owner(old, owners), _by_owner(new, owners), sum(old.values())
    keys = [k for k in before | after if max(before[k], after[k]) >= whole * _LEAST_SHARE]
    critical = -float(stdtrit(len(pairs) - 1, _ERROR_RATE / max(len(keys), 1)))
    frames = _places([*old, *new])
    changes = []
    for key in keys:
        growth = after[key] - before[key]
        noise = stdev(b[key] - a[key] for a, b in by_round) / math.sqrt(len(pairs))
        scale = anchor.error * after[key] / anchor.candidate if anchor else 0
        file, line = edits.get(key) or (frames[key].file, frames[key].line)
        blamed = sign * growth > max(math.hypot(critical * noise, _SURE * scale), least * whole)
        changes.append(
            FunctionChange(
                function=key[1],
                file=file,
                line=line,
                baseline_ns=before[key],
                candidate_ns=after[key],
                growth_ns=growth,
                noise_ns=math.hypot(noise, scale),
                blamed=blamed,
                edited=key in edits,
                mostly_in=_callee(key, growth, old, new, owners) if blamed else None,
            )
        )
    return sorted(changes, key=lambda one: (not one.blamed, -sign * one.growth_ns))


def _owners(old: Profile, new: Profile, edits: Edits) -> dict[tuple[Frame, ...], Key]:
    def owner(stack: tuple[Frame, ...], passed_over: set[Key]) -> Key:
        frames = [frame for frame in reversed(stack) if frame.key not in passed_over] or [stack[0]]
        edited = (frame for frame in frames if frame.key in edits)
        return (next(edited, None) or next((f for f in frames if f.own), frames[0])).key

    # Code that was moved to a new function, or renamed, grows in one place as it shrinks in
    # another.
    # Such functions are counted with their caller.
    seen = [{frame.key for stack in profile for frame in stack} for profile in (old, new)]
    one_sided = (seen[0] ^ seen[1]) & edits.keys()
    first = {stack: owner(stack, set()) for stack in old | new}
    second = {stack: owner(stack, one_sided) for stack in first}
    apart: dict[Key, dict[Key, float]] = defaultdict(lambda: defaultdict(float))
    for stack in first:
        apart[second[stack]][first[stack]] += new.get(stack, 0) - old.get(stack, 0)
    cancelling = {
        caller
        for caller, parts in apart.items()
        if abs(sum(parts.values())) < 0.7 * max(map(abs, parts.values()))
    }
    return {
        stack: second[stack] if second[stack] in cancelling else first[stack] for stack in first
    }


def _by_owner(profile: Profile, owners: dict[tuple[Frame, ...], Key]) -> dict[Key, float]:
    times: dict[Key, float] = defaultdict(float)
    for stack, time in profile.items():
        times[owners[stack]] += time
    return times


def _places(stacks: list[tuple[Frame, ...]]) -> dict[Key, Frame]:
    """Map each key to its last frame, which is the candidate's."""
    return {frame.key: frame for stack in stacks for frame in reversed(stack)}


def _callee(
    key: Key, growth: float, old: Profile, new: Profile, owners: dict[tuple[Frame, ...], Key]
) -> str | None:
    """Name the innermost function below this one that still has most of the growth."""
    inclusive: dict[Frame, float] = defaultdict(float)
    depths: dict[Frame, int] = {}
    for stack, owner in owners.items():
        if owner == key:
            below = stack[max(at for at, frame in enumerate(stack) if frame.key == key) + 1 :]
            # Past the project's own code, only the way into the library is of use.
            last_own = max((at for at, frame in enumerate(below) if frame.own), default=-1)
            for depth, frame in enumerate(
                dict.fromkeys(f._replace(line=None, at=None) for f in below[: last_own + 2])
            ):
                inclusive[frame] += new.get(stack, 0) - old.get(stack, 0)
                depths[frame] = depth
    most = [frame for frame, change in inclusive.items() if change / growth > 0.6]
    found = max(most, key=depths.__getitem__, default=None)
    return found and (f"importing {found.file}" if found.name == "<module>" else found.name)
