"""Tests that are each a process."""

import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from benchproof.agent import policy
from benchproof.model.tested import Observation, OneRun, Spent
from benchproof.runtimes import driving


class ProcessOfATest(NamedTuple):
    words: Sequence[str]
    cwd: str
    env: Mapping[str, str]
    problem: Callable[[int, str], str | None]
    """It is given the exit status and the output."""


def follow(tests: Mapping[str, ProcessOfATest]) -> None:
    driving.follow(driving.read_orders(), tests, lambda name: _run(name, tests[name]))


def _run(name: str, test: ProcessOfATest) -> Observation:
    from benchproof.agent.process_clock import clock  # importing it starts it

    with tempfile.NamedTemporaryFile() as timers, tempfile.TemporaryFile() as output:
        env = {**test.env, "BENCHPROOF_TIMERS": timers.name, "LD_BIND_NOW": "1"}
        touched, began = clock.touched_bytes(), clock.now()
        try:
            status = subprocess.call(
                test.words, cwd=test.cwd, env=env, stdout=output, stderr=output
            )
        except OSError:
            return Observation(test=name, problem=policy.FAILED)
        run, touched = OneRun(time=clock.now() - began), clock.touched_bytes() - touched
        for part in msgspec.json.Decoder(OneRun).decode_lines(timers.read()):
            _add(run, part)
        output.seek(0)
        problem = test.problem(status, printed := output.read().decode(errors="replace"))
    if problem == policy.UNLOADED:
        return Observation(test=name, problem=problem, error=printed.strip())
    return Observation(test=name, problem=problem, runs=[run], touched=touched)


def _add(run: OneRun, part: OneRun) -> None:
    """Each of a test's processes reports its own timers."""
    run.edited, run.timers_ns = run.edited + part.edited, run.timers_ns + part.timers_ns
    for number, more in part.functions.items():
        time, own, calls = run.functions.get(number, (0, 0, 0))
        run.functions[number] = Spent(time + more.time, own + more.own, calls + more.calls)
