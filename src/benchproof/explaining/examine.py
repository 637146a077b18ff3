"""Giving one changed workload or benchmark to each instrument in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from msgspec import structs

from benchproof.config.secrets import Secrets
from benchproof.errors import UnreadableResults
from benchproof.instruments import counters, coz, energy, profile, tracy
from benchproof.instruments.edits import edited_functions
from benchproof.instruments.rerun import Missing, Profiler, Rerun
from benchproof.measure.dispatcher import Failed, OutOfTime
from benchproof.measure.job import Job
from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.evidence import INTERRUPTED, OUT_OF_TIME, Evidence, Explanation, Unavailable
from benchproof.model.journal import Round
from benchproof.model.manifest import SIDES
from benchproof.model.metric import ALLOCATION_METRICS
from benchproof.model.progress import Progress
from benchproof.runs.session import Session
from benchproof.runtimes import table
from benchproof.store import layout

_SECONDS_AN_INSTRUMENT = 12
_MORE = "a larger --budget"


def _counters(rerun: Rerun) -> None:
    counters.usage(rerun)
    counters.hardware(rerun)


PROFILERS: list[Profiler] = [
    import_module(f"benchproof.runtimes.{one.name}.profiler").PROFILER
    for one in table.RUNTIMES
    if one.has_profiler
]
INSTRUMENTS: dict[str, Callable[[Rerun], None]] = {
    "profile": profile.profile,
    "counters": _counters,
    "instructions": counters.instructions,
    **{name: step for one in PROFILERS for name, step in one.instruments.items()},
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
    """The text and the name of a profile that the user gave."""
    tracy: list[tuple[str, str]]
    """The text and the name of each export that the user gave."""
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
        if row.unit == "bytes":  # so that a short budget goes to what explains memory
            steps = dict(sorted(steps.items(), key=lambda step: step[0] != "allocations"))
        for at, (name, step) in enumerate(steps.items()):
            session.tell(Progress(f"explaining {row.benchmark or job.name}: {name}"))
            rerun.asked = name in self.asked
            try:
                gap = _gap(name, step, rerun)
            except (OutOfTime, KeyboardInterrupt) as stop:
                left = ", ".join([*steps][at:])
                if isinstance(stop, OutOfTime):
                    gap = Unavailable(instrument=left, reason=OUT_OF_TIME, remedy=_MORE)
                else:
                    gap = Unavailable(instrument=left, reason=INTERRUPTED, remedy=None)
                rerun.found.unavailable.append(gap)
                raise
            if gap.reason:
                rerun.found.unavailable.append(gap)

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
        times = times or [_as_a_time(r) for r in own if r.metric == "throughput" and r.candidate]
        job = table.for_profiles(job, row.benchmark)
        speeds = iter(moved if moved and all(r.verdict != "regressed" for r in times) else times)
        baseline, candidate = (job.programs[side].root for side in SIDES)
        return Rerun(
            job=job,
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
            edits=edited_functions(baseline, candidate, job.changed, table.SYNTAXES),
            syntaxes=table.SYNTAXES,
            profilers=PROFILERS,
            secrets=session.secrets,
            run=self.scratch,
            shelf=f"{layout.CAPTURES}/{number}",
            scratch=scratch,
            seconds=_SECONDS_AN_INSTRUMENT,
            found=found,
            evidence=self.evidence,
        )


def _as_a_time(rate: Comparison) -> Comparison:
    old, new = 1e9 / rate.baseline, 1e9 / rate.candidate
    change = 100 * (new / old - 1)
    figures = {"baseline": old, "candidate": new, "percent_change": change}
    return structs.replace(rate, metric="time", unit="ns", higher_is_better=False, **figures)
