"""A suite of 30 functions from 100 ns to 10 ms, beside pytest-benchmark and pyperf.

Needs both peers. With the default counts it takes about 45 minutes.
"""

import argparse
import json
import math
import random
import shutil
import sys
import time
import timeit
from pathlib import Path
from statistics import median

from harness import PROGRAMS, STATES, benchproof, call, commit, line, scratch, table
from load import machine

SLOWDOWN, THRESHOLD = 5, 2
SUITES = {
    "suite.py": """
from benchproof import bench
from functions import cases

suite = bench.Suite("thirty")
for name, (function, steps) in cases().items():
    suite.benchmark(function, name=name, params={"steps": {"n": steps}})
bench.main(suite)
""",
    "test_suite.py": """
import pytest
from functions import cases

@pytest.mark.parametrize("name", cases())
def test(benchmark, name):
    benchmark(*cases()[name])
""",
    "perf_suite.py": """
import pyperf
from functions import cases

runner = pyperf.Runner()
for name, case in cases().items():
    runner.dispatcher_func(name, *case)
""",
}
COMMANDS = {"library": ["suite.py"], "pytest": ["-m", "pytest", "-q", "test_suite.py"]}


def calibrate():
    """Loop lengths that spread the calls evenly, on a log scale, from 100 ns to 10 ms."""
    from programs.functions import KINDS, NAMES

    lengths = {}
    for index, (name, kind) in enumerate(zip(NAMES, KINDS, strict=True)):
        step = min(timeit.repeat(lambda kind=kind: kind(range(500)), number=1, repeat=20)) / 500
        lengths[name] = max(round(1e-7 * 10 ** (5 * index / 29) / step), 1)
    return lengths


def ours(work, command):
    analysis, seconds = benchproof("check", "--", sys.executable, *command, cwd=work)
    rows = [row for row in analysis["comparisons"] if row["gates"]]
    verdicts = {(row["benchmark"] or "", row["metric"], row["verdict"]) for row in rows}
    flagged = {name: "regressed" for name, _, verdict in verdicts if verdict == "regressed"}
    flagged |= {name: "improved" for name, _, verdict in verdicts if verdict == "improved"}
    # More steps are more allocations too, but only the time counts as catching the slowdown.
    timed = {
        name for name, metric, verdict in verdicts if (metric, verdict) == ("time", "regressed")
    }
    still_open = sum(row["verdict"] == "inconclusive" for row in rows)
    return flagged, timed, seconds, still_open


def peer(measure, work, old, new):
    """Each side's figures in turn, as the tool's manual has it."""
    started = time.monotonic()
    results = []
    for side, lengths in (("old", old), ("new", new)):
        (work / "lengths.json").write_text(json.dumps(lengths))
        results.append(work.parent / f"{side}.json")
        results[-1].unlink(missing_ok=True)
        call(sys.executable, *measure.arguments(results[-1]), cwd=work)
    flagged = measure.judge(*results)
    slower = {name for name, verdict in flagged.items() if verdict == "regressed"}
    return flagged, slower, time.monotonic() - started, 0


class PytestBenchmark:
    """Judged as by --benchmark-compare-fail=median:2%, which looks only for slowdowns."""

    name = "pytest-benchmark"

    def arguments(self, file):
        return [*COMMANDS["pytest"], "--benchmark-max-time=0.25", f"--benchmark-json={file}"]

    def judge(self, *files):
        old, new = (
            {b["name"]: b["stats"]["median"] for b in json.loads(f.read_text())["benchmarks"]}
            for f in files
        )
        return {name: "regressed" for name in old if new[name] > old[name] * (1 + THRESHOLD / 100)}


class Pyperf:
    """Judged by its own `compare_to`."""

    name = "pyperf"

    def arguments(self, file):
        return ["perf_suite.py", "-q", "-p", 5, "-n", 2, "--min-time", 0.02, "-o", file]

    def judge(self, *files):
        text = call(sys.executable, "-m", "pyperf", "compare_to", "--min-speed", THRESHOLD, *files)
        words = {"slower": "regressed", "faster": "improved"}
        ends = [(row.split(":")[0], row.split()[-1]) for row in text.splitlines() if "+-" in row]
        return {name: words[end] for name, end in ends if end in words}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("--pytest-benchmark-tries", type=int, default=5)
    parser.add_argument("--pyperf-tries", type=int, default=2)
    parser.add_argument("--harness", choices=COMMANDS, default="library")
    options = parser.parse_args()
    lengths, draws = calibrate(), random.Random(1)
    # With fewer steps, one more would be well over 5%.
    adjustable = [name for name, length in lengths.items() if length >= 100]
    counts = {"benchproof": options.tries}
    peers = {peer.name: peer for peer in (PytestBenchmark(), Pyperf())}
    counts |= dict(zip(peers, (options.pytest_benchmark_tries, options.pyperf_tries), strict=True))
    results = {}
    with scratch() as work:
        shutil.copy(PROGRAMS / "functions.py", work)
        for name, source in SUITES.items():
            Path(work, name).write_text(source)
        (work / ".gitignore").write_text("__pycache__\n.benchmarks\n")
        (work / "lengths.json").write_text(json.dumps(lengths))
        commit(work)
        for attempt in range(options.tries):
            for truth in ("same", f"+{SLOWDOWN}%"):
                target = "" if truth == "same" else draws.choice(adjustable)
                new = dict(lengths)
                if target:
                    new[target] = math.ceil(lengths[target] * (1 + SLOWDOWN / 100))
                for tool, count in counts.items():
                    done = results.setdefault((truth, tool), [])
                    if len(done) >= count * (attempt + 1) / options.tries:
                        continue
                    state = STATES[len(done) % 2]
                    (work / "lengths.json").write_text(json.dumps(new))
                    with machine(state):
                        flagged, slower, seconds, still_open = (
                            peer(peers[tool], work, lengths, new)
                            if tool in peers
                            else ours(work, COMMANDS[options.harness])
                        )
                    false = [name for name in flagged if not (target and target in name)]
                    caught = bool(target) and any(target in name for name in slower)
                    done.append((state, caught, len(false), seconds, still_open))
                    print(tool, truth, target, *done[-1], false[:3], file=sys.stderr, flush=True)
    report(results)


def report(results):
    titles = ["tries", "with a false alarm", "false alarms", "it alone regressed", "left open"]
    table("truth", "tool", *titles, "median s (idle, loaded)", "time / ours")
    for (truth, tool), tries in results.items():
        if not tries:
            continue
        states, caught, false, seconds, still_open = zip(*tries, strict=True)
        by_state = [
            [s for at, s in zip(states, seconds, strict=True) if at == one] for one in STATES
        ]
        line(
            truth,
            tool,
            len(tries),
            sum(map(bool, false)),
            sum(false),
            sum(c and not f for c, f in zip(caught, false, strict=True)),
            sum(still_open) if tool == "benchproof" else "",
            f"{median(seconds):.1f} ({', '.join(f'{median(s):.1f}' for s in by_state if s)})",
            f"{median(seconds) / median(t[3] for t in results[truth, 'benchproof']):.1f}",
        )


if __name__ == "__main__":
    main()
