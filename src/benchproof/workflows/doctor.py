"""`doctor`: measure this machine's noise now."""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchproof import host
from benchproof.analysis.diagnosis import diagnose
from benchproof.config.load import find_project
from benchproof.config.settings import DEFAULT_TIMEOUT
from benchproof.errors import UsageError
from benchproof.measure.dispatcher import Dispatcher, Failed
from benchproof.measure.job import Job
from benchproof.measure.launcher.client import Launchers
from benchproof.measure.program import Program
from benchproof.measure.runner import ALONE, TOGETHER, Runner
from benchproof.model.diagnosis import Diagnosis
from benchproof.model.journal import Round
from benchproof.model.manifest import SIDES
from benchproof.model.progress import Listener
from benchproof.runs.queueing import our_turn

_PROGRAM = "counts = {}\nfor n in range(60000): counts[str(n % 5003)] = n"
_FEWEST_ROUNDS = 5


def doctor(here: Path, budget: float, listener: Listener | None = None) -> Diagnosis:
    label = find_project(here).config.host
    program = Program(
        command=(sys.executable, "-I", "-S", "-c", _PROGRAM), cwd=here, env=dict(os.environ)
    )
    job = Job(name="doctor", programs=dict.fromkeys(SIDES, program), timeout=DEFAULT_TIMEOUT)
    with our_turn(here, listener), Launchers(1) as launchers, TemporaryDirectory() as scratch:
        runner = Runner(job, Dispatcher(launchers, host.usable_cpus()), 0, Path(scratch))
        try:
            rounds, seconds = _alternate(runner, budget)
        except Failed as failed:
            raise UsageError(f"the test program {failed.failures[0].problem}") from None
    unnamed_runner = bool(os.environ.get("CI")) and not (label or os.environ.get("BENCHPROOF_HOST"))
    return diagnose(host.describe(label), rounds, seconds, unnamed_runner)


def _alternate(runner: Runner, budget: float) -> tuple[dict[str, list[Round]], dict[str, float]]:
    """The designs take turns, so that they meet the same noise."""
    usage = runner.play("warmup", ALONE).round.usage("baseline")
    can_lockstep = runner.dispatcher.cpus and usage.main_queue_ns is not None
    styles = [TOGETHER, ALONE] if can_lockstep else [ALONE]
    rounds: dict[str, list[Round]] = {style.name: [] for style in styles}
    seconds = dict.fromkeys(rounds, 0.0)
    while sum(seconds.values()) < budget or len(rounds[ALONE.name]) < _FEWEST_ROUNDS:
        for style in styles:
            started, cpu = time.monotonic(), runner.draw_cpu()
            rounds[style.name].append(runner.play("measurement", style, cpu=cpu).round)
            seconds[style.name] += time.monotonic() - started
    return rounds, seconds
