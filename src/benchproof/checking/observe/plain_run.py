"""What one run of a project's tests on each side shows of a change."""

from collections.abc import Sequence
from dataclasses import replace

from benchproof.change.change import is_on_the_sidelines
from benchproof.checking.observe.passes import Passes
from benchproof.checking.prepare.suite import BASELINES, EACH_ITS_OWN, Testing
from benchproof.evidence.cases import Observed, why_not
from benchproof.measure.dispatcher import Failed
from benchproof.measure.warmup import refusals
from benchproof.model.journal import Note
from benchproof.model.manifest import SIDES
from benchproof.model.tested import BROKEN_BY_THE_CHANGE, Orders, is_a_test
from benchproof.runtimes.junit import ANY_RUNNER
from benchproof.units import format_count

_REMEMBERED = (
    "the tests of {} were not run, since an earlier check against this baseline saw that they run "
    "no edited function; --all runs them"
)
_NO_TEST = "has no test that ran. Give the command that runs yours: benchproof check -- COMMAND"
_NO_REPORT = (
    "passed, but wrote no JUnit XML with a test, into the project or to its output. Have it write "
    "that, or measure a program that does the work: benchproof check --setup BUILD -- PROGRAM"
)


def observe(suite: Testing, others_run: Sequence[str] | None) -> Observed:
    """Raises `Failed`. `others_run` has the endings of the sources that other tests run. It is None
    beside benchmarks, which are there for whatever must be built.
    """
    if not suite.units:
        return Observed(foreign=suite.job.changed)
    job, passes = suite.job, Passes(suite)
    with passes.guard.openings.counting(), refusals(job):
        _run(suite, passes)
    # Beside benchmarks, what looked like tests may all have been benchmarks.
    if not any(is_a_test(case.name) for case in passes.cases):
        if job.part[1] > 1:  # its share may be empty, or the whole suite
            suite.job = replace(job, part=(0, 1))
            return observe(suite, others_run)
        problems = [f"cannot load {file}: {error}" for file, error in passes.unloaded.items()]
        if problems or others_run is not None:
            problems.append(_NO_REPORT if suite.test_runner is ANY_RUNNER else _NO_TEST)
            sides = SIDES[1:] if passes.unloaded.keys() - passes.never_loaded else SIDES
            raise Failed(*(job.failure(side, problems[0]) for side in sides))
    for note in passes.guard.conclude():
        suite.session.record(note)
    origins, openings = job.origins, passes.guard.openings
    files = {unit.file for unit in suite.units}
    built = origins.builds if origins else {}
    run_as_they_are = (*suite.test_runner.endings, *(others_run or ()))
    compiled = (file for file in files if file.endswith(job.conventions.compiled))
    foreign = [f for f in compiled if not (f.endswith(run_as_they_are) or is_on_the_sidelines(f))]
    opened = None if built else openings.differing
    if not any(case.followed[1].runs for case in passes.cases):
        suite.timed.clear()  # the timers did not work, so any test may run any function
    return Observed(
        timers=suite.timer_numbers,
        cases=passes.cases,
        opened=None if opened is None else files & opened,
        unloaded=passes.unloaded,
        foreign=job.foreign,
        overlooked=job.overlooked,
        users=[number for number, unit in enumerate(suite.timed) if unit not in suite.units],
        broken=[
            case
            for case in passes.cases
            if case.version == EACH_ITS_OWN or not suite.test_files
            if case.why_not == BROKEN_BY_THE_CHANGE and why_not(case.followed)
        ],
        unbuilt=() if built or others_run is None else foreign,
    )


def _run(suite: Testing, passes: Passes) -> None:
    """Spare the tests that an earlier check has seen to run no edit, or else note that anew."""
    memory, orders = suite.memory, Orders(spared=suite.unreached)
    orders.coverage = str(memory.inbox) if memory and not orders.spared else None
    if spared := passes.run(orders):
        message = _REMEMBERED.format(format_count(len(spared), "file"))
        suite.session.record(Note(workload=suite.job.name, kind="remembered", message=message))
    elif memory and not passes.is_partial:
        memory.keep()


def observe_some(suite: Testing, files: list[str]) -> Observed:
    """Observe only the quick tests of these files. Raises `Failed`."""
    passes = Passes(suite)
    with refusals(suite.job):
        passes.add(BASELINES, Orders(tests=[], files=files, briefly=True))
    cases = [case for case in passes.cases if not case.disturbed]
    return Observed(suite.timer_numbers, cases)
