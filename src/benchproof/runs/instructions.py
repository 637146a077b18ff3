"""Workloads that are judged by their count of instructions, under valgrind."""

import shutil
from dataclasses import replace
from pathlib import Path

from benchproof.errors import FormatError, UsageError
from benchproof.instruments import cachegrind
from benchproof.measure.job import Job
from benchproof.measure.launcher.messages import Launch
from benchproof.model.journal import Process
from benchproof.model.manifest import Rule, Side
from benchproof.model.metric import METRICS
from benchproof.model.series import Series
from benchproof.model.wire.receipt import Domain

DOMAIN = Domain(direct_execution=False, host_profiler=True)
SUFFIX = " (instructions)"
"""This ends the name of the counted twin of a workload that is also timed."""


def variants(rules: list[Rule]) -> list[tuple[str, bool]]:
    """Return each way in which a workload runs: its name's suffix, and whether it is counted."""

    def gates(metric: str) -> bool:
        series = Series(workload="", benchmark=None, metric=metric, traits=METRICS[metric])
        return series.threshold(rules)[1]

    if not gates("instructions"):
        return [("", False)]
    if not shutil.which("valgrind"):
        raise UsageError(
            f"instructions are counted by valgrind; to install it: {cachegrind.REMEDY}"
        )
    timed = any(map(gates, ("time", "cpu_time", "peak_memory")))
    return [("", False), (SUFFIX, True)] if timed else [("", True)]


def under_valgrind(job: Job) -> Job:
    """Count the job's instructions, serially: counts feel no noise, so lockstep gains nothing."""

    def wrap(launch: Launch, _side: Side, folder: Path) -> Launch:
        return cachegrind.counted(launch, folder)

    return replace(job, wrap=wrap, design="serial", warmup=1 if job.warmup is None else job.warmup)


def take_count(process: Process, folder: Path) -> int:
    if process.wrote:
        raise FormatError(
            "a harness runs until it has enough samples, so its instructions say nothing"
        )
    if (count := cachegrind.total(folder)) is None:
        raise FormatError("valgrind gave no count of instructions")
    return count
