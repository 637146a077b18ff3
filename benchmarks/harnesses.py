"""Harnesses against themselves, and with one benchmark slower: the examples for Go, Google
Benchmark and pyperf by 10%, and three benchmarks of default length for criterion and JMH by 5%. The
seconds are without the builds. criterion needs Debian's librust-criterion-dev, and JMH JMH_JAR.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path
from statistics import median

from harness import PROGRAMS, STATES, benchproof, commit, line, scratch, table
from load import machine

EXAMPLES = Path(__file__).parents[1] / "examples"
EDITS = {
    "google-benchmark": ("bench.cc", "< 1000; step", "< 1100; step"),
    "go": ("text.go", "< 1000; step", "< 1100; step"),
    "pyperf": ("bench.py", "range(1000)", "range(1100)"),
    "criterion": ("src/lib.rs", "10_000", "10_500"),
    "jmh": ("Work.java", "10_000", "10_500"),
}


def attempt(work, state):
    with machine(state):
        analysis, _ = benchproof("check", "--all", cwd=work)
    rows = [row for row in analysis["comparisons"] if row["gates"]]
    moved = [row for row in rows if row["verdict"] in ("regressed", "improved")]
    mix = ["mix" in row["benchmark"].lower() and row["verdict"] == "regressed" for row in moved]
    still_open = sum(row["verdict"] == "inconclusive" for row in rows)
    return (
        any(mix),
        mix.count(False),
        still_open,
        rows[0]["design"] == "lockstep",
        analysis["elapsed_seconds"],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=5)
    parser.add_argument("--state", dest="states", action="append", choices=STATES)
    parser.add_argument("--truth", dest="truths", action="append", choices=("same", "slower"))
    parser.add_argument("examples", nargs="*", default=list(EDITS))
    options = parser.parse_args()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    titles = ("tries", "caught", "other findings", "left open", "in lockstep", "median s")
    table("harness", "truth", "machine", *titles)
    for example in options.examples:
        file, old, new = EDITS[example]
        with scratch() as work:
            shutil.copytree(
                next(filter(Path.exists, (EXAMPLES / example, PROGRAMS / example))),
                work,
                dirs_exist_ok=True,
            )
            commit(work)
            for truth in sorted(options.truths or ("same", "slower")):
                if truth != "same":
                    (work / file).write_text((work / file).read_text().replace(old, new))
                for state in options.states or STATES:
                    tries = (attempt(work, state) for _ in range(options.tries))
                    *counts, seconds = zip(*tries, strict=True)
                    line(
                        example,
                        truth,
                        state,
                        options.tries,
                        *map(sum, counts),
                        f"{median(seconds):.0f}",
                    )


if __name__ == "__main__":
    main()
