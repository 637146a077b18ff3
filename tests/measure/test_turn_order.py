"""The launcher and two sides, each in a thread, with the library's real end of the talk."""

import os
import select
import threading
import time
from contextlib import closing

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchproof.agent.case import Case
from benchproof.agent.policy import ENOUGH, MORE
from benchproof.agent.turns import VARIABLE, Turns
from benchproof.measure.launcher.messages import Direction, Launch, LaunchGroup
from benchproof.measure.launcher.turn_order import STOOD_STILL
from benchproof.measure.launcher.turn_sockets import TurnSockets

KEYS = list("abcd")


def process(side, turns, benchmarks, log, released):
    with closing(turns):
        for key, evals, needed, fate in benchmarks:
            turns.announce(Case.named(key))
            evals, taken = turns.begin(evals, 1, False)[0], 0
            while turns.take(MORE if taken < needed else ENOUGH):
                log.append((side, key, evals))
                taken += 1
                if fate == "crash":
                    return
                if fate == "hang":
                    released.wait()
                if fate == "slow":
                    time.sleep(0.02)
                if fate == "raise":
                    turns.fail(Case.named(key), "", "")
                    break


def play(scripts, patience=60):
    """Returns the samples in their order, and why the sides fell out of step."""
    log, threads, released = [], {}, threading.Event()
    with closing(TurnSockets()) as sockets:
        launches = [Launch(command="", cwd="", env={})] * 2
        direction = Direction(selection=KEYS, patience=patience)
        told = sockets.open(LaunchGroup(launches=launches, timeout=None, direction=direction))
        for side, launch in enumerate(told):
            os.environ[VARIABLE] = launch.env[VARIABLE]
            arguments = (side, Turns(), scripts[side], log, released)
            del os.environ[VARIABLE]
            threads[side] = threading.Thread(target=process, args=arguments, daemon=True)
            threads[side].start()
        limit = time.monotonic() + 30
        while threads:
            assert time.monotonic() < limit, "both sides wait"
            sockets.serve(select.select(sockets.descriptors, [], [], 0.001)[0], time.monotonic())
            for side in [side for side, thread in threads.items() if not thread.is_alive()]:
                sockets.turn_order.end(side)
                del threads[side]
            if len(threads) < 2:
                released.set()
        report = sockets.turn_order.report(0)
        return log, report and report.out_of_step


@settings(max_examples=20, suppress_health_check=[HealthCheck.too_slow])
@given(st.integers(1, 9), st.integers(1, 9))
def test_they_alternate_until_both_have_enough(first, second):
    log, _ = play([[("a", 1, first, "")], [("a", 1, second, "")]])
    assert [side for side, *_ in log] == [0, 1] * max(first, second)


def test_sides_agree_on_a_samples_size_and_pass_over_what_one_lacks():
    first = [("a", 1, 1, ""), ("c", 100, 1, "")]
    second = [("b", 1, 1, ""), ("c", 10, 2, "")]
    together = [(0, "c", 10), (1, "c", 10)] * 2
    assert play([first, second]) == ([(0, "a", 1), (1, "b", 1), *together], "")


def test_a_side_that_stands_still_is_not_waited_for():
    log, trouble = play([[("a", 1, 5, "")], [("a", 1, 1, "hang")]], patience=0.2)
    assert trouble == STOOD_STILL and log.count((0, "a", 1)) == 5


def test_turns_that_go_on_for_longer_than_the_patience_are_no_standstill():
    log, trouble = play([[("a", 1, 60, "slow")]] * 2, patience=1)
    assert not trouble and len(log) == 120


fates = st.sampled_from(["", "", "", "raise", "crash"])
benchmark = st.tuples(st.sampled_from(KEYS), st.integers(1, 9), st.integers(1, 4), fates)
script = st.lists(benchmark, unique_by=lambda one: one[0])


@given(script, script)
def test_no_script_deadlocks_or_loses_a_benchmark(first, second):
    log, _ = play([first, second])
    for side, benchmarks in enumerate((first, second)):
        crash = next((at for at, one in enumerate(benchmarks) if one[3] == "crash"), len(KEYS))
        reached = benchmarks[: crash + 1]
        assert [*dict.fromkeys(key for s, key, _ in log if s == side)] == [b[0] for b in reached]
        for key, _, needed, fate in reached:
            samples = sum(entry[:2] == (side, key) for entry in log)
            assert samples == 1 if fate else needed <= samples <= 4
