"""What is left: the bias between two checkouts of one commit, and the noise of hard cases."""

import argparse
import math
import shutil
import sys
from statistics import fmean, median

from harness import PROGRAMS, benchproof, call, commit, line, row, scratch, table

from benchproof.runs.verification import open_run
from benchproof.stats.paired import spread

PROGRAMS_BUILT = {
    "Python": (["--", sys.executable, "words.py", 20_000, 0], 60),
    "C": (["--setup", "cc -O2 -o hash hash.c", "--", "./hash", 1_000_000, 0], 100),
}
HARD_CASES = {
    "`true`": ("true", "time", "auto"),
    "`true`, serial": ("true", "time", "serial"),
    "two threads": ("./shapes threads 2", "time", "auto"),
    "two threads, CPU time in lockstep": ("./shapes threads 2", "cpu_time", "lockstep"),
}


def changes(work, analysis, metric):
    [state] = open_run(analysis["candidate"]["run_id"], work)[0].workloads.values()
    sides = state.series[None, metric].values.values()
    return [100 * math.log(new / old) for old, new in zip(*sides, strict=True)]


def bias(work, builds):
    """Were there none, the builds' estimates would differ only by their standard error."""
    table("program", "builds", "mean", "largest", "root mean square", "from noise alone", "ratio")
    for name, (words, rounds) in PROGRAMS_BUILT.items():
        estimates, errors = [], []
        for _ in range(builds):
            shutil.rmtree(work.parent / "cache", ignore_errors=True)
            found = changes(work, benchproof("check", "-r", rounds, *words, cwd=work)[0], "time")
            estimates.append(median(found))
            errors.append(math.sqrt(math.pi / 2 / rounds) * spread(found))
        size, noise = (math.hypot(*values) / math.sqrt(builds) for values in (estimates, errors))
        figures = (fmean(estimates), max(estimates, key=abs), size, noise)
        line(name, builds, *(f"{figure:.2f}%" for figure in figures), f"{size / noise:.1f}")


def hard_cases(work):
    table("command", "design", "time", "noise of a round", "rounds a second")
    call("cc", "-O2", "-pthread", "-o", "shapes", "shapes.c", cwd=work)
    for name, (command, metric, design) in HARD_CASES.items():
        analysis, _ = benchproof("race", "-r", 80, "--design", design, command, command, cwd=work)
        found, noise = row(analysis, metric), spread(changes(work, analysis, metric))
        speed = found["rounds"] / analysis["elapsed_seconds"]
        line(
            name,
            found["design"],
            f"{found['baseline'] / 1e6:.1f} ms",
            f"{noise:.1f}%",
            f"{speed:.0f}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", type=int, default=10)
    with scratch() as work:
        for name in ("words.py", "hash.c", "shapes.c"):
            shutil.copy(PROGRAMS / name, work)
        commit(work)
        bias(work, parser.parse_args().builds)
        hard_cases(work)


if __name__ == "__main__":
    main()
