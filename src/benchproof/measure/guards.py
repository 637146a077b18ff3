"""Lockstep's blind spots, and the checks that catch each one.

Some show in a single solo run. Others show only as a difference between solo runs (probes) and
lockstep rounds, and probes are as noisy as the machine. So each probe casts a vote, and probes go
on until the votes either clear lockstep or convict it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from msgspec.structs import replace

from benchproof.model.journal import Note, Round
from benchproof.model.manifest import SIDES
from benchproof.stats.clocks import Usage
from benchproof.stats.paired import spread
from benchproof.stats.sign import log_evidence

FEWEST_PROBES = 3
_MOST_VOTES = 16
_STAKES = (0.2, 0.5, 0.8, 0.95)
_CONVICTION = math.log(150)  # nine votes in a row
_LARGE = 0.15
_GLARING, _GLARING_VOTES = 0.35, 4
_STRETCH = math.log(1.25)
_APART = 4
_MOSTLY_WAITING = 0.3
_OVERLAP = 0.2
_IDLE_SWITCHES = 4  # for exiting, and for a read or two from the disk
_SAMPLED_WAIT = 6  # thresholds; on a busy machine, sampling misses about a tenth of a wait

_INTERFERENCE = "the sides slow each other down, as in a shared cache"
_LESS_WORK = "together the sides do less work than alone"
_OTHER_CHANGE = "run alone, the sides differ by another amount than in lockstep"
_UNSEEN_WAIT = "one side waits more than lockstep sees"


@dataclass(frozen=True)
class Probe:
    solo: Round
    beside: Round
    """The lockstep round next to it in time. The machine may have changed speed since any other."""


@dataclass(frozen=True)
class Suspicion:
    reason: str
    proved: bool

    @property
    def blind(self) -> bool:
        """Whether the suspicion rests on both sides' total, and not on which is the slower."""
        return self.reason in (_INTERFERENCE, _LESS_WORK)


def runs_in_parallel(usages: Sequence[Usage], threshold: float) -> bool:
    """Judge from solo runs, which must have been free to use every CPU."""
    return any(_is_parallel(usage, threshold) for usage in usages)


def _is_parallel(usage: Usage, threshold: float) -> bool:
    if usage.single_task:
        return False
    if usage.cpu_ns > usage.wall_ns * (1 + threshold / 2):
        return True
    # On a busy machine it may have had only one CPU, but its tasks were still ready together.
    # A parent is briefly ready beside each new child too, hence the least duration.
    return (usage.overlap_ns or 0) > max(usage.wall_ns * _OVERLAP, 5e6)


def mostly_waits(usage: Usage) -> bool:
    """Whether it mostly waits for something, such as a disk, that the sides would share."""
    return usage.blocked_ns > usage.own_time_ns * _MOSTLY_WAITING


def mostly_idle(usage: Usage) -> bool:
    """Whether it would mostly wait even if every ready task had a CPU."""
    return (
        usage.free_time_ns - (usage.busy_ns or usage.cpu_ns) > usage.free_time_ns * _MOSTLY_WAITING
    )


def one_free_cpu(workload: str) -> Note:
    message = (
        "only one CPU was free, so parallelism could not be seen: threads that get in each other's "
        "way would pass. Measure it where several CPUs are free"
    )
    return Note(workload=workload, kind="one_cpu", message=message)


def only_computes(usage: Usage) -> bool:
    """Whether a harness's CPU time is its wall time, but for other programs' turns."""
    return usage.single_task and usage.voluntary_switches <= _IDLE_SWITCHES


def seen_as(round: Round, times: tuple[float, float]) -> Round:
    """Return the round as if each side had been one benchmark, taking these CPU times."""
    usages = {
        side: Usage(
            wall_ns=0, user_ns=int(time * 1000), system_ns=0, max_rss_kib=0, single_task=True
        )
        for side, time in zip(SIDES, times, strict=True)
    }
    return replace(round, processes=[replace(p, usage=usages[p.side]) for p in round.processes])


def waits_unseen(rounds: Sequence[Round], threshold: float) -> bool:
    """Whether threads or children block for so long that the error of sampling could matter."""
    limit = threshold * _SAMPLED_WAIT
    for side in SIDES:
        shares = [
            0 if usage.single_task else usage.blocked_ns / (usage.own_time_ns or 1)
            for usage in (round.usage(side) for round in rounds)
        ]
        often = sum(share > limit for share in shares) >= max(2, len(shares) / 5)
        if often and fmean(shares) > limit:
            return True
    return False


def disagreement(
    probes: Sequence[Probe], lockstep: Sequence[Round], threshold: float
) -> Suspicion | None:
    """Return the gravest way in which solo runs contradict the lockstep rounds, if any."""
    probes = probes[-_MOST_VOTES:]
    solos = [probe.solo for probe in probes]
    totals = [_log_total(probe.solo) - _log_total(probe.beside) for probe in probes]
    usual = median(map(_change, lockstep))
    changes = [_change(solo) - usual for solo in solos]
    # A large change may be off by a tenth of itself and still tell the same story.
    slack = max(threshold, abs(usual) / 10, spread(changes) / 2)
    ballots = [
        _stands_apart(probes),
        *_either_way(totals, _STRETCH, _LESS_WORK, _INTERFERENCE),
        *_either_way(changes, slack, _OTHER_CHANGE, _OTHER_CHANGE),
    ]
    if not all(process.usage.single_task for solo in solos for process in solo.processes):
        usual_wait = median(_extra_wait(round, sampled=True) for round in lockstep)
        waits = [_extra_wait(solo, sampled=False) - usual_wait for solo in solos]
        ballots += _either_way(waits, threshold / 2, _UNSEEN_WAIT, _UNSEEN_WAIT)
    found = max(filter(None, ballots), key=lambda suspicion: suspicion.proved, default=None)
    # Where every probe shows most of a large change too, a mere doubt is only about its size.
    agree = abs(usual) >= _STRETCH and all(_change(solo) / usual >= 1 / 2 for solo in solos)
    return None if found and agree and not found.proved else found


def _stands_apart(probes: Sequence[Probe]) -> Suspicion | None:
    """Steady totals that lie far apart need no more votes. Those of a drifting machine scatter."""
    alone = [_log_total(probe.solo) for probe in probes]
    together = [_log_total(probe.beside) for probe in probes]
    gap = max(min(together) - max(alone), min(alone) - max(together))
    scatter = max(max(totals) - min(totals) for totals in (alone, together))
    if len(probes) < FEWEST_PROBES or gap < max(_STRETCH, scatter * _APART):
        return None
    return Suspicion(_INTERFERENCE if together[0] > alone[0] else _LESS_WORK, proved=True)


def _either_way(gaps: list[float], slack: float, above: str, below: str) -> list[Suspicion | None]:
    return [_ballot(gaps, slack, above), _ballot([-gap for gap in gaps], slack, below)]


def _ballot(gaps: list[float], slack: float, reason: str) -> Suspicion | None:
    """A gap past the slack is a vote against lockstep. Their size counts too, where it is large."""
    count, votes = len(gaps), sum(gap > slack for gap in gaps)
    large = median(gaps) > max(_LARGE, slack * 3 / 4)
    glaring = count >= _GLARING_VOTES and min(gaps[-_GLARING_VOTES:]) > max(_GLARING, slack)
    if glaring or log_evidence(votes, count - votes, _STAKES) >= _CONVICTION:
        return Suspicion(reason, proved=True)
    if count >= _MOST_VOTES:
        return Suspicion(reason, proved=True) if large or votes > count * 3 / 4 else None
    return Suspicion(reason, proved=False) if large or votes * 2 > count else None


def _log_total(round: Round) -> float:
    return math.log(sum(process.usage.own_time_ns for process in round.processes) or 1)


def _change(round: Round) -> float:
    baseline, candidate = (round.usage(side).own_time_ns or 1 for side in SIDES)
    return math.log(candidate / baseline)


def _extra_wait(round: Round, sampled: bool) -> float:
    """Return how much longer the candidate waited, as a share of the baseline's time."""
    usages = [round.usage(side) for side in SIDES]
    baseline, candidate = (u.blocked_ns if sampled else u.unexplained_ns for u in usages)
    return (candidate - baseline) / (usages[0].own_time_ns or 1)
