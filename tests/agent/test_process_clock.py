"""The clocks of ordinary tests, on a machine whose times are made up."""

import gc
import subprocess
import time
from cProfile import Profile
from pathlib import Path

import pytest

import benchproof
from benchproof.agent.process_clock import ProcessClock

RUNTIMES = Path(benchproof.__file__).with_name("runtimes")
# Each call is its nanoseconds of work, and of waiting for a CPU.
BRIEF_WAITS = [(50_000, 20_000)] * 100

IN_C = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
static long made_wall = 1000000000, made_queue;
#define clock_gettime(kind, at) ((at)->tv_sec = 0, (at)->tv_nsec = made_wall)
#define open(path, how) dup(0)
#define read(file, text, size) sprintf(text, "0 %ld 0", made_queue)
#define COUNT 1
#include "native_timers.c"
int main(void) {
    for (long work, wait; scanf("%ld %ld", &work, &wait) == 2;) {
        long began = now();
        made_wall += work + wait, made_queue += wait;
        printf("%ld\\n", now() - began);
    }
}
"""
IN_JAVASCRIPT = """
const fs = require("node:fs");
let [wall, queue] = [1e9, 0];
const calls = fs.readFileSync(0, "utf8").trim().split("\\n");
performance.now = () => wall / 1e6;
const { openSync, readSync } = fs;
fs.openSync = (path, ...more) => (`${path}`.endsWith("schedstat") ? -1 : openSync(path, ...more));
fs.readSync = (file, text, ...more) =>
  file === -1 ? text.write(`0 ${queue} 0`) : readSync(file, text, ...more);
const { now } = require(process.argv[1]);
for (const call of calls) {
  const [[work, wait], began] = [call.split(" ").map(Number), now()];
  [wall, queue] = [wall + work + wait, queue + wait];
  console.log(Math.round(now() - began));
}
"""


def own_clock():
    clock = ProcessClock()
    gc.callbacks.remove(clock._on_collection)
    return clock


def in_python(calls):
    clock, wall, cpu, read = own_clock(), 0, 0, []
    clock._tick, clock._waits_ns = lambda: wall, lambda: wall - cpu
    clock._cpu = clock._thread_cpu = lambda: cpu
    clock.children_ns = lambda: 0
    clock.restart()
    for work, wait in calls:
        began = clock.now()
        wall, cpu = wall + work + wait, cpu + work
        read.append(clock.now() - began)
    return read


@pytest.fixture(params=["python", "cc", "node"])
def timed(request, needs):
    """Gives what the clock reads for each call."""
    if request.param == "python":
        return in_python
    needs(request.param)
    command = ["node", "-e", IN_JAVASCRIPT, RUNTIMES / "node/js/tests/clock.cjs"]
    if request.param == "cc":
        Path("clock.c").write_text(IN_C)
        subprocess.run(["cc", "-I", RUNTIMES, "-o", "clock", "clock.c"], check=True)
        command = ["./clock"]

    def read(calls):
        given = "".join(f"{work} {wait}\n" for work, wait in calls)
        return [
            int(one) for one in subprocess.check_output(command, input=given, text=True).split()
        ]

    return read


@pytest.mark.parametrize("slow", [100_000, 400_000, 1_000_000])
def test_brief_waits_are_not_taken_from_a_later_slow_call(timed, slow):
    assert timed([*BRIEF_WAITS, (slow, 0)])[-1] >= max(slow - 60_000, 100_000)


def test_a_long_wait_is_left_out(timed):
    assert timed([*BRIEF_WAITS, (300_000, 4_000_000)])[-1] == pytest.approx(270_000, abs=30_001)


def test_the_clock_adds_nothing_to_a_count_of_work():
    clock, profiler = own_clock(), Profile()
    time.sleep(0.001)
    profiler.runcall(clock.now)
    built_in = [entry.code for entry in profiler.getstats() if isinstance(entry.code, str)]
    assert clock.lost > 0
    assert [name for name in built_in if "_lsprof" not in name] == []
