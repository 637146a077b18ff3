"""Both sides must run the same benchmarks, or a smaller input would pass for faster code.

The first warm-up has each side's own. If it shows that they differ, the check begins again with the
candidate's on both sides, and if those do not run on the old code, with the baseline's.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from msgspec.structs import replace

from benchproof.analysis.matching import listed
from benchproof.checking.observe.reach import Sighting, suite_filter
from benchproof.instruments.outline import last_name, source_of
from benchproof.measure.command import display
from benchproof.measure.job import Job
from benchproof.measure.members import Member
from benchproof.model.analysis import NOT_COMPARED
from benchproof.model.journal import WHOLE, Note, Reach
from benchproof.model.manifest import SIDES, SuiteFiles, name_matches
from benchproof.runs.session import OtherFiles, Session
from benchproof.runtimes import table
from benchproof.runtimes.runtime import matches

_BUILT_WITH_THE_PROJECT = re.compile(r"(^|/)(benches|jmh)/")


def settle(session: Session, jobs: list[Job], seen: list[tuple[Sighting, Reach]]) -> None:
    """Choose the suite's files after the warm-ups. Raises `OtherFiles` to begin the check again."""
    states, tried = session.run_state.workloads.values(), session.manifest.suite_files
    failed = {f.side for state in states for f in (*state.failures, *state.failed_benchmarks)}
    can_swap = session.can_begin_again and not any(state.rounds for state in states)
    if tried and tried.taken_from:
        if failed and can_swap:
            other = tried.taken_from == "candidate"
            raise OtherFiles(replace(tried, taken_from="baseline" if other else None))
        return
    edited = [(one, reach, files) for one, reach in seen if (files := _edited(one, reach))]
    names = [one for sighting, _ in seen for one in sighting.names]
    paths = sorted({file for job in jobs for file in filter(suite_filter(job, names), job.changed)})
    causes = [files[0] for _, _, files in edited]
    if failed == {"baseline"}:  # as where the benchmark is new
        root = jobs[0].programs["candidate"].root if jobs else Path()
        commands = " ".join(display(job.programs["candidate"].shown) for job in jobs)
        likely = (name for name in paths if "bench" in name.lower() or name in commands)
        causes += [name for name in likely if (root / name).exists()]
    if causes and can_swap and not tried and "candidate" not in failed:
        removed, added = (
            [(r.workload, n) for one, r, _ in edited for n in one.only_on(side)] for side in SIDES
        )
        choice = SuiteFiles(
            taken_from="candidate", paths=paths, cause=causes[0], removed=removed, added=added
        )
        raise OtherFiles(choice)
    for sighting, reach, files in edited:
        _set_aside(session, sighting, reach, files)


def _set_aside(session: Session, sighting: Sighting, reach: Reach, files: list[str]) -> None:
    reached = [one for one in _reached(sighting, reach) if len(one.sides) > 1]
    using = [one.name for one in reached if any(_uses(one, file) for file in files)]
    names = (
        using
        or [one.name for one in reached]
        or [n for n in (*sighting.names, WHOLE) if n not in reach.same]
    )
    accepted = session.manifest.accepted
    if names := [
        n for n in names if not any(name_matches(n or reach.workload, p) for p in accepted)
    ]:
        recorded = session.run_state.workloads[reach.workload].reach or reach
        session.record(replace(recorded, unlike=[*reach.unlike, *names]))
        message = (
            f"{files[0]} differs, and no one version of it ran on both sides, so this was not "
            f"compared: {listed([name or reach.workload for name in names])}"
        )
        session.record(Note(workload=reach.workload, kind=NOT_COMPARED, message=message))


def _edited(sighting: Sighting, reach: Reach) -> list[str]:
    """Return edited suite files that bear on what is reached and are not the code under test."""
    reached = _reached(sighting, reach)
    if WHOLE in reach.same and not reached:
        return []
    changed = filter(sighting.is_of_the_suite, sighting.job.changed)
    files = [file for file in changed if _bears_on_benchmarks(sighting, file)]
    lists = [offer.files for one in reached for offer in one.first_offers.values()]
    if lists and None not in lists:
        others = [file for some in lists for file in some or ()]
    else:
        others = list(_opened_code(sighting, files))
    return files if not all(map(sighting.is_of_the_suite, others)) else []


def _reached(sighting: Sighting, reach: Reach) -> list[Member]:
    return [one for one in sighting.members if one.name not in reach.same]


def _uses(member: Member, file: str) -> bool:
    return file in member.name or any(file in (o.files or ()) for o in member.first_offers.values())


def _bears_on_benchmarks(sighting: Sighting, file: str) -> bool:
    known, name = sighting.job.conventions, PurePath(file).name
    functions = [function for its_file, function in sighting.edits if its_file == file]
    if file.endswith(known.compiled):
        if file in sighting.loaded:
            return any(sighting.runs(file, function) for function in functions)
        return bool(functions and sighting.origins.builds) and "bench" in file.lower()
    if file not in sighting.opened or PurePath(file).suffix not in table.SYNTAXES:
        return file in sighting.opened
    members = [one.name for one in sighting.members if _uses(one, file)]
    is_a_test = matches(name, known.tests)
    return bool(members or not is_a_test) and any(
        not last_name(function).lower().startswith("test")
        or any(last_name(function) in member for member in members)
        for function in functions
    )


def _opened_code(sighting: Sighting, edited: list[str]) -> Iterator[str]:
    """Yield the project's code that the workload may run; for built code, what its sources name."""
    known, origins = sighting.job.conventions, sighting.origins
    root = origins.roots["candidate"]
    if sources := [file for file in edited if file.endswith(known.compiled)]:
        words = set(
            re.findall(
                r"\w+", "".join(source_of(root / f).decode(errors="replace") for f in sources)
            )
        )
        whole = any(map(_BUILT_WITH_THE_PROJECT.search, sources))
        compiled = (file for file in origins.files if file.endswith(known.compiled))
        yield from (file for file in compiled if whole or PurePath(file).stem in words - {"main"})
        return
    for file in sighting.opened:
        packaged = not set(file.split("/")).isdisjoint(known.package_folders)
        of_a_tool = packaged or file[0] == "." or known.environment_around(root / file, root)
        if known.is_code(root / file) and not of_a_tool:
            yield file
