"""Which of a Python suite's benchmarks the change can reach."""

from pathlib import Path
from typing import NamedTuple

from benchproof.bench.reach import NOT, SURELY
from benchproof.instruments.edits import edited_bodies
from benchproof.measure.job import Job
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.model.journal import Event, Note, Reach
from benchproof.model.manifest import SIDES

_MOST_FILES = 200
_MOST_CHARACTERS = 60_000  # they travel in one variable


class Edits(NamedTuple):
    functions: str | None
    """As `bench.reach` takes them; None if there is nothing to watch for."""
    doubt: str | None
    """Why a benchmark that runs none of them may still be reached."""


def edits_of(job: Job) -> Edits:
    roots = [job.programs[side].env.get("BENCHPROOF_ROOT") for side in SIDES]
    if job.kind.format or not (roots[0] and roots[1]):
        return Edits(None, "only a `check` of a Python suite can tell what is reached")
    lines, doubt = [], None
    for name in job.changed[:_MOST_FILES]:
        bodies, other = edited_bodies(Path(roots[0], name), Path(roots[1], name))
        lines += [f"{first} {last} {name}" for first, last in bodies if name.isprintable()]
        if other or not name.isprintable():
            doubt = doubt or f"{name} {other or 'has an odd name'}"
    text = "\n".join(lines)
    if len(job.changed) > _MOST_FILES or len(text) > _MOST_CHARACTERS:
        return Edits(None, "too much has changed")
    return Edits(text or None, doubt)


def reach_of(suite: SuiteRunner, edits: Edits, only_reached: bool) -> list[Event]:
    """After the warm-up."""
    name = suite.runner.job.name
    members = [member for member in suite.members.values() if len(member.sides) > 1]
    first = [member.name for member in members if member.reach == SURELY]
    doubt = edits.doubt if suite.takes_turns else "it is no Python suite"
    clear = [m.name for m in members if not doubt and (m.reach == NOT or edits.functions is None)]
    events: list[Event] = []
    if first or only_reached:
        events.append(Reach(workload=name, first=first, left_out=clear if only_reached else []))
    if only_reached and not clear and (doubt or len(first) < len(members)):
        why = (
            doubt
            or "edited code runs in an import or a fixture, or a thread or a process could run it"
        )
        message = f"--only-reached leaves nothing out, since {why}"
        events.append(Note(workload=name, kind="all_reached", message=message))
    return events
