"""What the warm-up shows that the candidate no longer does. Doing less is no speed-up."""

from collections.abc import Iterator

from benchproof.agent.policy import ANSWER_BYTES
from benchproof.analysis.matching import covers, listed
from benchproof.checking.observe.reach import suite_filter
from benchproof.measure.command import display
from benchproof.measure.designs.design import Trial
from benchproof.measure.launcher.messages import Report
from benchproof.model.analysis import ANSWER_DIFFERS
from benchproof.model.journal import WHOLE, Note, SetAside
from benchproof.model.manifest import SIDES
from benchproof.units import format_quantity

_SHRUNK, _LEAST_BYTES = 10, 500


def lapses(trial: Trial) -> Iterator[SetAside | Note]:
    job = trial.suite.runner.job
    for name, reason in (*_skips(trial), *_shrinkage(trial)):
        yield SetAside(workload=job.name, benchmark=name, reason=reason)
    if names := _other_answers(trial):
        message = f"the candidate returns another answer than the baseline in {listed(names)}"
        yield Note(workload=job.name, kind=ANSWER_DIFFERS, message=message)


def _other_answers(trial: Trial) -> list[str]:
    old, new = (
        {
            name: digest
            for played in trial.warm.seen
            for name, digest in (played.outcomes[side].report or Report()).answers.items()
        }
        for side in SIDES
    )
    return [name for name in old if new.get(name, old[name]) != old[name]]


def _skips(trial: Trial) -> Iterator[tuple[str, str]]:
    """Where the change edits the suite, it may well have meant to remove one."""
    suite, job = trial.suite, trial.suite.runner.job
    reports = (played.outcomes["candidate"].report for played in trial.warm.seen)
    skipped = [one for report in reports if report for one in report.skipped.values()]
    of_the_suite, command = suite_filter(job, suite.names), display(job.programs["candidate"].shown)
    for member in (one for one in suite.members.values() if one.sides == {"baseline"}):
        named = f"{command} {member.name}"
        edited = any(of_the_suite(file) or file in named for file in job.changed)
        reasons = [why for name, why in skipped if covers(name, member.name)]
        if job.origins and not edited:
            why = f": {reasons[0]}" if any(reasons) else ""
            yield member.name, f"runs on the baseline, but is skipped on the candidate{why}"


def _shrinkage(trial: Trial) -> Iterator[tuple[str, str]]:
    suite, job = trial.suite, trial.suite.runner.job
    sizes = {
        member.name: [member.first_offers[side].facts.get(ANSWER_BYTES, 0) for side in SIDES]
        for member in suite.members.values()
        if len(member.sides) > 1 and len(member.first_offers) > 1
    }
    if job.same_output_expected and trial.warm.last and not suite.names:
        sizes[WHOLE] = [trial.warm.last[0].outcomes[side].output_bytes for side in SIDES]
    for name, (old, new) in sizes.items():
        if job.same_output_expected and old >= max(new * _SHRUNK, _LEAST_BYTES):
            before, after = (format_quantity(size, "bytes") for size in (old, new))
            yield name, f"gives a far smaller answer: {after}, where it was {before}"
