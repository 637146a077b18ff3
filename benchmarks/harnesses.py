"""The examples for Go, Google Benchmark and pyperf: against themselves, and with one of the five
benchmarks 10% slower. Needs go, c++ with libbenchmark, and pyperf.
"""

import argparse
import itertools
import os
import shutil
import sys
from pathlib import Path
from statistics import median

from harness import STATES, benchproof, commit, line, scratch, table
from load import machine

EXAMPLES = Path(__file__).parents[1] / "examples"
EDITS = {
    "google-benchmark": ("bench.cc", "< 1000; step", "< 1100; step"),
    "go": ("text.go", "< 1000; step", "< 1100; step"),
    "pyperf": ("bench.py", "range(1000)", "range(1100)"),
}


def attempt(work, state):
    with machine(state):
        analysis, seconds = benchproof("check", cwd=work)
    rows = [row for row in analysis["comparisons"] if row["gates"]]
    moved = [row for row in rows if row["verdict"] in ("regressed", "improved")]
    mix = ["mix" in row["benchmark"].lower() and row["verdict"] == "regressed" for row in moved]
    still_open = sum(row["verdict"] == "inconclusive" for row in rows)
    return any(mix), mix.count(False), still_open, rows[0]["design"] == "lockstep", seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=4)
    parser.add_argument("examples", nargs="*", default=list(EDITS))
    options = parser.parse_args()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    titles = ("tries", "caught", "other findings", "left open", "in lockstep", "median s")
    table("harness", "truth", *titles)
    for example in options.examples:
        file, old, new = EDITS[example]
        with scratch() as work:
            shutil.copytree(EXAMPLES / example, work, dirs_exist_ok=True)
            commit(work)
            for truth in ("same", "+10%"):
                if truth != "same":
                    (work / file).write_text((work / file).read_text().replace(old, new))
                states = itertools.islice(itertools.cycle(STATES), options.tries)
                *counts, seconds = zip(*(attempt(work, state) for state in states), strict=True)
                line(example, truth, options.tries, *map(sum, counts), f"{median(seconds):.0f}")


if __name__ == "__main__":
    main()
