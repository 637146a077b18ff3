"""Fitting a job to paired rounds."""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchproof.measure.drivers import go
from benchproof.measure.job import Job


def for_rounds(job: Job, scratch: Path) -> Job:
    if job.kind.format == "go":
        job = go.in_turns(job, Path(tempfile.mkdtemp(dir=scratch))) or job
    return replace(job, programs=job.kind.for_rounds(job.programs))
