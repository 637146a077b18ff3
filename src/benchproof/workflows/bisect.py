"""`bisect`: find the commit that made it worse."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Unpack

import msgspec
from msgspec.structs import replace

from benchproof.analysis.search import Search
from benchproof.checking.checker import Checker
from benchproof.histories.bisect_steps import STEPS, Bisector, Stopped
from benchproof.measure.checkout import revisions
from benchproof.measure.checkout.line import path_between
from benchproof.model.analysis import Analysis
from benchproof.model.bisection import Bisection
from benchproof.model.outcome import INTERRUPTED, NO_VERDICT, REGRESSED, outcome_of
from benchproof.runs.options import CheckOptions, spelled_out
from benchproof.runs.result import Result
from benchproof.store import layout
from benchproof.store.analysis_file import read_analysis
from benchproof.store.reader import refuse_links_out
from benchproof.store.writer import claim_folder, exclusive, new_id, write_analysis


@spelled_out
def bisect(
    good: str,
    bad: str = "HEAD",
    command: str | Sequence[str] | None = None,
    **options: Unpack[CheckOptions],
) -> Result:
    """Follow the largest regression from `good` to `bad` back to its commit.

    The analysis is that of the two ends, with `first_bad` and `bisection` added.
    """
    checker = Checker.asking(command, options, files_from_working_tree=True)
    old, new = (revisions.named(checker.repository, name).commit or "" for name in (good, bad))
    path_between(checker.repository, old, new)  # raises unless there is one
    folder = _folder(checker, old, new)
    steps = Bisector(checker, folder, options.get("on_progress"))
    with exclusive(folder):
        ends, search = steps.ends(old, new), Search(steps)
        if steps.subject and ends.analysis.stopped == "finished":
            with suppress(Stopped):
                search.between(old, new)
        analysis = _concluded(ends.analysis, steps, search)
        write_analysis(folder, analysis)
    status = REGRESSED if steps.subject else ends.exit_status
    if analysis.bisection and analysis.bisection.outcome == "unsettled" and not steps.subject:
        status = NO_VERDICT
    return Result(analysis, folder, INTERRUPTED if analysis.stopped == "interrupted" else status)


def _folder(checker: Checker, good: str, bad: str) -> Path:
    """Claim a folder or, with `resume`, find an earlier one, whose finished steps are reused."""
    settings, home = checker.choice.settings, checker.repository.root
    mark = hashlib.sha256(msgspec.json.encode((good, bad, checker.asked))).hexdigest()[:8]
    earlier = [Path(settings.out).resolve()] if settings.out else []
    for folder in earlier or sorted(layout.shelf(home, layout.BISECTIONS).glob(f"*-{mark}"))[-1:]:
        if settings.resume and (folder / STEPS).is_dir():
            refuse_links_out(folder)
            analysis = read_analysis(folder)
            if settings.out or analysis is None or analysis.stopped != "finished":
                return folder
    return claim_folder(settings.out, home, layout.BISECTIONS, f"{new_id()}-{mark}")


def _concluded(ends: Analysis, steps: Bisector, search: Search) -> Analysis:
    row = steps.subject
    found = Bisection(
        outcome="unsettled",
        workload=row.workload if row else None,
        benchmark=row.benchmark if row else None,
        metric=row.metric if row else None,
        culprits=search.culprits,
        ranges=search.ranges,
        skipped=steps.skipped,
        steps=steps.done,
    )
    if row is None:
        clear = outcome_of(ends).state == "passed"
        found = replace(found, outcome="no_regression" if clear else "unsettled")
    elif steps.stopped == "finished":
        several = len(search.culprits) + len(search.ranges) > 1
        one = "found" if search.culprits else "skipped" if search.hidden else "spread"
        found = replace(found, outcome="spread" if several else one)
    return replace(
        ends,
        kind="bisect",
        stopped=steps.stopped,
        elapsed_seconds=steps.seconds,
        first_bad=search.culprits[0].bad if search.culprits else None,
        bisection=found,
    )
