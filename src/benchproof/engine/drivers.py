"""Fitting another tool's harness to paired rounds: short repetitions, in turns if it can."""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchproof.engine.session import Session, Setup
from benchproof.measure.drivers import go
from benchproof.measure.job import Job


def for_rounds(session: Session, job: Job) -> Job:
    if job.harness is None or job.wrap or job.serves:
        return job
    if job.harness.format == "go" and any(go.is_go_bench(p.command) for p in job.programs.values()):
        folder = Path(tempfile.mkdtemp(dir=session.scratch))
        found = {
            side: go.driven(program, folder / side[0]) for side, program in job.programs.items()
        }
        sides = {side: one for side, one in found.items() if one}
        if len(sides) == len(found):
            for side in sides:
                (folder / side[0]).mkdir()
            session.set_up(
                Setup(job.name, side, build, program.cwd, program.env, program.shown)
                for side, (build, program) in sides.items()
            )
            programs = {side: program for side, (_, program) in sides.items()}
            return replace(job, programs=programs, harness=job.harness._replace(takes_turns=True))
    return replace(job, programs=job.harness.shortened(job.programs))
