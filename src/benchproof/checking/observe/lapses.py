"""What the warm-up shows that the candidate no longer does. Doing less is no speed-up."""

from collections.abc import Iterator

from benchproof.agent.policy import ANSWER_BYTES
from benchproof.analysis.matching import listed
from benchproof.checking.observe.reach import suite_filter
from benchproof.measure.command import display
from benchproof.measure.designs.design import Pairing
from benchproof.measure.launcher.messages import Report
from benchproof.model.analysis import ANSWER_DIFFERS
from benchproof.model.journal import WHOLE, Note, SetAside
from benchproof.model.manifest import SIDES, covers
from benchproof.units import format_quantity

_SHRUNK, _LEAST_BYTES = 10, 500


def lapses(pairing: Pairing) -> Iterator[SetAside | Note]:
    job = pairing.suite.runner.job
    for name, reason in (*_skips(pairing), *_shrinkage(pairing)):
        yield SetAside(workload=job.name, benchmark=name, reason=reason)
    if names := _other_answers(pairing):
        message = f"the candidate returns another answer than the baseline in {listed(names)}"
        yield Note(workload=job.name, kind=ANSWER_DIFFERS, message=message)


def _other_answers(pairing: Pairing) -> list[str]:
    old, new = (
        {
            name: digest
            for played in pairing.warm.seen
            for name, digest in (played.outcomes[side].report or Report()).answers.items()
        }
        for side in SIDES
    )
    return [name for name in old if new.get(name, old[name]) != old[name]]


def _skips(pairing: Pairing) -> Iterator[tuple[str, str]]:
    """Yield what only the candidate skips, unless the change edits the suite and so may mean it."""
    suite, job = pairing.suite, pairing.suite.runner.job
    reports = (played.outcomes["candidate"].report for played in pairing.warm.seen)
    skipped = [one for report in reports if report for one in report.skipped.values()]
    of_the_suite, command = suite_filter(job, suite.names), display(job.programs["candidate"].shown)
    for member in (one for one in suite.members.values() if one.sides == {"baseline"}):
        named = f"{command} {member.name}"
        edited = any(of_the_suite(file) or file in named for file in job.changed)
        reasons = [why for name, why in skipped if covers(name, member.name)]
        if job.origins and not edited:
            why = f": {reasons[0]}" if any(reasons) else ""
            lapse = "is skipped" if reasons else "not"
            yield member.name, f"runs on the baseline, but {lapse} on the candidate{why}"


def _shrinkage(pairing: Pairing) -> Iterator[tuple[str, str]]:
    suite, job = pairing.suite, pairing.suite.runner.job
    sizes = {
        member.name: [member.first_offers[side].facts.get(ANSWER_BYTES, 0) for side in SIDES]
        for member in suite.members.values()
        if len(member.sides) > 1 and len(member.first_offers) > 1
    }
    if job.same_output_expected and pairing.warm.last and not suite.names:
        sizes[WHOLE] = [pairing.warm.last[0].outcomes[side].output_bytes for side in SIDES]
    for name, (old, new) in sizes.items():
        if job.same_output_expected and old >= max(new * _SHRUNK, _LEAST_BYTES):
            before, after = (format_quantity(size, "bytes") for size in (old, new))
            yield name, f"gives a far smaller answer: {after}, where it was {before}"
