"""Which of a suite's benchmarks the change can reach."""

from benchproof.bench.reach import NOT, SURELY
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.model.journal import Event, Note, Reach
from benchproof.runtimes.runtime import Watch


def reach_of(suite: SuiteRunner, watch: Watch, only_reached: bool) -> list[Event]:
    """After the warm-up."""
    name = suite.runner.job.name
    members = [member for member in suite.members.values() if len(member.sides) > 1]
    first = [member.name for member in members if member.reach == SURELY]
    doubt = watch.doubt if suite.takes_turns else "its benchmarks do not tell what they run"
    clear = [m.name for m in members if not doubt and (m.reach == NOT or not watch.variables)]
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
