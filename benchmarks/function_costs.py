"""What `benchproof.bench` itself costs, beside timeit, and the least allocation that it sees."""

import json
import os
import subprocess
import sys
from statistics import median

from harness import STATES, benchproof, call, commit, line, row, scratch, table
from load import machine

TRIES = 20
SUITE = """
from benchproof import bench
suite = bench.Suite("s")
@suite.benchmark{options}
def f():
    {body}
bench.main(suite)
"""
# Samples as long as ours, and their median too.
TIMEIT = """
import statistics, timeit
def f(): pass
print(statistics.median(timeit.repeat(f, number=5000, repeat=40)) / 5000 * 1e9)
"""
IMPORT = "import time; t = time.perf_counter(); import {}; print(1e3 * (time.perf_counter() - t))"


def empty_function(work):
    (work / "empty.py").write_text(SUITE.format(options='(allocations="none")', body="pass"))
    (work / "rows").write_text("")
    env = os.environ | {"BENCH_JSONL": "rows"}
    subprocess.run([sys.executable, "empty.py"], cwd=work, env=env, check=True)
    written = json.loads((work / "rows").read_text().splitlines()[1])
    return median(written["sample_total_ns"]) / written["evals"]


def compared(state, name, unit, ours, peer):
    pairs = [(ours(), float(call(sys.executable, "-c", peer))) for _ in range(TRIES)]
    mine, theirs = map(median, zip(*pairs, strict=True))
    line(name, state, f"{mine:.1f} {unit}", f"{theirs:.1f} {unit}", f"{mine / theirs:.2f}")


def main():
    with scratch() as work:
        (work / "b.py").write_text(SUITE.format(options="", body="pass"))
        commit(work)
        (work / "b.py").write_text(SUITE.format(options="", body="bytes(100)"))
        found = []
        table("median of 20", "machine", "ours", "timeit", "ratio")
        for state in STATES:
            with machine(state):
                compared(state, "an empty function", "ns", lambda: empty_function(work), TIMEIT)
                ours = IMPORT.format("benchproof.bench")
                compared(
                    state,
                    "the import",
                    "ms",
                    lambda ours=ours: float(call(sys.executable, "-c", ours)),
                    IMPORT.format("timeit"),
                )
                analysis, _ = benchproof("check", "--", sys.executable, "b.py", cwd=work)
                found.append((state, row(analysis, "allocations")))
    for state, counted in found:
        change = f"{counted['baseline']:g} -> {counted['candidate']:g} allocations"
        print(f"bytes(100), {state}: {change}, {counted['verdict']}")


if __name__ == "__main__":
    main()
