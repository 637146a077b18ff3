"""Giving one changed workload or benchmark to each instrument in turn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchproof.analysis import unpaired
from benchproof.analysis.findings import memory_finding
from benchproof.config.secrets import Secrets
from benchproof.engine.session import Session
from benchproof.errors import UnreadableResults
from benchproof.instruments import counters, coz, energy, memray_sites, profile, tracy
from benchproof.instruments.edits import edited_functions
from benchproof.instruments.rerun import Missing, Rerun
from benchproof.measure.dispatcher import Failed, OutOfTime
from benchproof.measure.job import Job
from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.evidence import Counter, Evidence, Explanation, Unavailable
from benchproof.model.journal import Round
from benchproof.model.manifest import SIDES
from benchproof.model.metric import ALLOCATION_METRICS, METRICS
from benchproof.model.progress import Progress
from benchproof.model.series import Series
from benchproof.store import layout

_SECONDS_AN_INSTRUMENT = 12
_MORE = "a larger --budget"


def _allocations(rerun: Rerun) -> None:
    """The totals are graded as unpaired runs are. Sites are looked for only if something grew."""
    grew = (
        rerun.row.unit != "ns"
        and rerun.row.metric != "instructions"
        and rerun.row.verdict == "regressed"
    )
    if rerun.found.profiler not in (None, "python") and not (rerun.asked or grew):
        return
    if rerun.row.benchmark is None:
        rerun.affordable(0 if grew else 30, "allocations")
        for metric, (old, new) in zip(ALLOCATION_METRICS, memray_sites.totals(rerun), strict=True):
            series = Series(
                workload=rerun.job.name, benchmark=None, metric=metric, traits=METRICS[metric]
            )
            sides = [unpaired.Sample(values, memray_sites.RUNS, None) for values in (old, new)]
            graded = unpaired.grade(
                series, sides[0], sides[1], rerun.row.threshold_percent, gates=False
            )
            figures = {"baseline": graded.row.baseline, "candidate": graded.row.candidate}
            rerun.found.counters.append(Counter(event=metric, source="memray", **figures))
            if graded.status:
                rerun.evidence.memory_regressions.append(memory_finding(graded))
                grew = True
    if grew or (rerun.took_turns and (rerun.asked or rerun.allocates_more)):
        rerun.found.allocation_sites = memray_sites.sites(rerun)


def _counters(rerun: Rerun) -> None:
    counters.usage(rerun)
    counters.hardware(rerun)


INSTRUMENTS: dict[str, Callable[[Rerun], None]] = {
    "profile": profile.profile,
    "counters": _counters,
    "instructions": counters.instructions,
    "allocations": _allocations,
    "energy": energy.energy,
    "tracy": tracy.tracy,
    "coz": coz.coz,
}
_ON_REQUEST = ("coz",)


def _gap(name: str, step: Callable[[Rerun], None], rerun: Rerun) -> Unavailable:
    """Take the step. The result has a reason if it could not be taken."""
    reason, remedy = "", None
    try:
        step(rerun)
    except Missing as missing:
        reason, remedy = missing.reason, missing.remedy
    except UnreadableResults as error:
        reason = str(error)
    except Failed as failed:
        failure = failed.failures[0]
        last_words = failure.error_output.strip().rpartition("\n")[2]
        reason = f"under it, the {failure.side} {failure.problem}: {last_words}".rstrip(": ")
    return Unavailable(instrument=name, reason=reason, remedy=remedy)


@dataclass(kw_only=True)
class Examination:
    analysis: Analysis
    rounds: list[Round]
    scratch: Path
    secrets: Secrets
    asked: list[str]
    coz: tuple[str, str] | None
    """This and the next are files that the user gave, each a text and its name."""
    tracy: list[tuple[str, str]]
    evidence: Evidence

    def examine(self, session: Session, job: Job, row: Comparison) -> None:
        first = all(one.workload != job.name for one in self.evidence.explanations)
        rerun = self._rerun(session, job, row)
        steps = {
            n: f
            for n, f in INSTRUMENTS.items()
            if n in self.asked or not (self.asked or n in _ON_REQUEST)
        }
        if first and self.coz:
            steps["coz"] = partial(coz.add_profile, text=self.coz[0], name=self.coz[1])
        if first and self.tracy:
            steps["tracy"] = partial(tracy.add_zones, texts=self.tracy)
        for at, (name, step) in enumerate(steps.items()):
            session.tell(Progress(f"explaining {row.benchmark or job.name}: {name}"))
            rerun.asked = name in self.asked
            try:
                gap = _gap(name, step, rerun)
            except OutOfTime:
                left = ", ".join([*steps][at:])
                gap = Unavailable(instrument=left, reason="the budget ran out", remedy=_MORE)
                rerun.found.unavailable.append(gap)
                raise
            rerun.found.unavailable += [gap] * bool(gap.reason)

    def _rerun(self, session: Session, job: Job, row: Comparison) -> Rerun:
        found = Explanation(workload=job.name, benchmark=row.benchmark, metric=row.metric)
        self.evidence.explanations.append(found)
        number = len(self.evidence.explanations)
        (scratch := self.scratch / f"rerun{number}").mkdir()
        own = [
            r for r in self.analysis.comparisons if (r.workload, r.key) == (row.workload, row.key)
        ]
        names = {r.benchmark for r in self.analysis.comparisons if r.workload == row.workload}
        # A server's CPU time is known more finely than its latency, and may move alone.
        moved = [r for r in own if r.metric == "cpu_time" and r.gates and r.verdict == "regressed"]
        times = [r for r in own if r.metric == "time"]
        speeds = iter(moved if moved and all(r.verdict != "regressed" for r in times) else times)
        rerun = Rerun(
            job=replace(job, programs=job.kind.for_profiles(job.programs)),
            dispatcher=session.dispatcher,
            row=row,
            time=next(speeds, None),
            allocates_more=any(
                r.metric in ALLOCATION_METRICS and r.verdict == "regressed" for r in own
            ),
            unfiltered=not job.kind.runs_any_subset and len(names - {None}) > 1,
            rounds=[
                r
                for r in self.rounds
                if (r.workload, r.design) == (job.name, row.design)
                and r.purpose in ("measurement", "probe")
            ],
            edits={},
            secrets=session.secrets,
            run=self.scratch,
            shelf=f"{layout.CAPTURES}/{number}",
            scratch=scratch,
            seconds=_SECONDS_AN_INSTRUMENT,
            found=found,
            evidence=self.evidence,
        )
        baseline, candidate = map(rerun.root, SIDES)
        rerun.edits = edited_functions(baseline, candidate, job.changed)
        return rerun
