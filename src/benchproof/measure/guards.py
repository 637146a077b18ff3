"""Lockstep's blind spots, and the checks that catch each one.

Some show in a single solo run. Others show only as a difference between solo runs (probes) and
lockstep rounds, and probes are as noisy as the machine. So each probe casts a vote, and probes go
on until the votes either clear lockstep or convict it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from benchproof.model.journal import Round
from benchproof.model.manifest import SIDES
from benchproof.model.process import Usage
from benchproof.stats.sign import log_evidence

FEWEST_PROBES = 3
_MOST_VOTES = 16
_CONVICTION = math.log(40)  # seven votes in a row
_SUSPICION = math.log(0.7)  # two votes in three
_STRETCH = math.log(1.25)
_MOSTLY_WAITING = 0.3
_OVERLAP = 0.2


@dataclass(frozen=True)
class Suspicion:
    reason: str
    proved: bool


def runs_in_parallel(usage: Usage, threshold: float) -> bool:
    """From a solo run that was free to use every CPU."""
    if usage.single_task:
        return False
    if usage.cpu_ns > usage.wall_ns * (1 + threshold / 2):
        return True
    # On a busy machine it may have had only one CPU, but its tasks were still ready together.
    # A parent is briefly ready beside each new child too, hence the least duration.
    return (usage.overlap_ns or 0) > max(usage.wall_ns * _OVERLAP, 5e6)


def mostly_waits(usage: Usage) -> bool:
    """What it waits for, a disk or a server, would be shared as well."""
    return usage.blocked_ns > usage.own_time_ns * _MOSTLY_WAITING


def waits_unseen(rounds: Sequence[Round], threshold: float) -> bool:
    """Whether threads or children block for long. Their waits are sampled, which is too coarse."""
    for side in SIDES:
        shares = [
            0 if usage.single_task else usage.blocked_ns / (usage.own_time_ns or 1)
            for usage in (round.usage(side) for round in rounds)
        ]
        often = sum(share > threshold / 2 for share in shares) >= max(2, len(shares) / 5)
        if often and fmean(shares) > threshold / 2:
            return True
    return False


def disagreement(
    probes: Sequence[Round], lockstep: Sequence[Round], threshold: float
) -> Suspicion | None:
    """The gravest way in which solo runs contradict the lockstep rounds."""
    probes = probes[-_MOST_VOTES:]

    def gaps(figure: Callable[[Round], float]) -> list[float]:
        usual = median(map(figure, lockstep))
        return [figure(probe) - usual for probe in probes]

    totals, changes = gaps(_log_total), gaps(_change)
    # A large change may be off by a tenth of itself and still tell the same story.
    slack = max(threshold, abs(median(map(_change, lockstep))) / 10)
    other_change = "run alone, the sides differ by another amount than in lockstep"
    ballots = [
        (
            [-gap > _STRETCH for gap in totals],
            "the sides slow each other down, as in a shared cache",
        ),
        ([gap > _STRETCH for gap in totals], "together the sides do less work than alone"),
        ([gap > slack for gap in changes], other_change),
        ([-gap > slack for gap in changes], other_change),
    ]
    if not all(process.usage.single_task for probe in probes for process in probe.processes):
        usual_wait = median(_extra_wait(round, sampled=True) for round in lockstep)
        waits = [_extra_wait(probe, sampled=False) - usual_wait for probe in probes]
        ballots += [
            (
                [sign * wait > threshold / 2 for wait in waits],
                "one side waits more than lockstep sees",
            )
            for sign in (1, -1)
        ]
    score, votes, reason = max(
        (log_evidence(sum(votes), len(votes) - sum(votes)), sum(votes), reason)
        for votes, reason in ballots
    )
    if score >= _CONVICTION or votes >= _MOST_VOTES * 3 / 4:
        return Suspicion(reason, proved=True)
    if len(probes) < _MOST_VOTES and score >= _SUSPICION and votes * 2 > len(probes):
        return Suspicion(reason, proved=False)
    return None


def _log_total(round: Round) -> float:
    return math.log(sum(process.usage.own_time_ns for process in round.processes) or 1)


def _change(round: Round) -> float:
    baseline, candidate = (round.usage(side).own_time_ns or 1 for side in SIDES)
    return math.log(candidate / baseline)


def _extra_wait(round: Round, sampled: bool) -> float:
    """How much longer the candidate waited, as a share of the baseline's time."""
    usages = [round.usage(side) for side in SIDES]
    baseline, candidate = (u.blocked_ns if sampled else u.unexplained_ns for u in usages)
    return (candidate - baseline) / (usages[0].own_time_ns or 1)
