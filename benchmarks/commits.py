"""Checks each of a repository's last commits against its parent, as a pull request would be.

    commits.py CLONE --commits 30 -- pytest tests/benchmarks

T is the time of the command by itself, once on each side. It may also be that of ordinary tests.
Give `go test` its `-count=1`, or T is that of its cache. Both T and the check include their builds.
With --after-builds, each check is made twice and the second is timed. Python would remember more.
The script checks commits out, so give it a clone of its own, with the dependencies installed.
"""

import argparse
import json
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from statistics import median

from harness import call, line, table


def timed(command, clone):
    started = time.monotonic()
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True, check=False)
    return done, time.monotonic() - started


@cache
def own_seconds(command, clone, commit):
    call("git", "checkout", "-q", "--detach", commit, cwd=clone)
    return timed(command, clone)[1]


def check(command, clone, commit):
    words = [sys.executable, "-m", "benchproof", "check", f"{commit}~1", commit, "--json"]
    done, seconds = timed([*words, "--", *command], clone)
    rows = [row for row in json.loads(done.stdout or "{}").get("comparisons", ()) if row["gates"]]
    print(done.stdout[-2000:] if done.returncode == 3 else "", end="", file=sys.stderr)
    return done.returncode, seconds, rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--own-every", type=int, default=1, help="take T anew every so many")
    parser.add_argument("--after-builds", action="store_true")
    parser.add_argument("command", nargs="+")
    flags = parser.parse_args()
    listing = ("git", "log", "--first-parent", f"-{flags.commits + 1}", "--format=%h")
    commits, command = call(*listing, cwd=flags.clone).split(), tuple(flags.command)
    times, settled = [], 0
    table("commit", "exit status", "s", "T, s", "s / T", "rows timed", "open", "findings")
    for at, commit in enumerate(commits[:-1]):
        if at % flags.own_every == 0:
            own = sum(own_seconds(command, flags.clone, side) for side in commits[at : at + 2])
        for _ in range(1 + flags.after_builds):
            status, seconds, rows = check(command, flags.clone, commit)
        still_open = sum(row["verdict"] == "inconclusive" for row in rows)
        findings = "; ".join(
            f"{row['benchmark']} {row['metric']} {row['percent_change'] or 0:+.0f}%"
            for row in rows
            if row["verdict"] in ("regressed", "improved")
        )
        times.append((seconds, own))
        settled += status in (0, 1) and not still_open
        figures = (f"{seconds:.1f}", f"{own:.1f}", f"{seconds / own:.2f}")
        share = f"{sum(not row['rests_on'] for row in rows)} of {len(rows)}"
        line(commit, status, *figures, share, still_open, findings)
    call("git", "checkout", "-q", "--detach", commits[0], cwd=flags.clone)
    ratios = [seconds / own for seconds, own in times]
    print(
        f"\n{settled} of {len(times)} fully settled. T is {median(own for _, own in times):.1f} s, "
        f"the median check {median(seconds for seconds, _ in times):.1f} s, "
        f"and the longest {max(times)[0]:.0f} s.\n"
        f"For benchmarks: median {median(ratios):.2f} T, "
        f"{sum(ratio > 1.5 for ratio in ratios)} over 1.5 T.\n"
        f"For tests: median T {median(seconds - own for seconds, own in times):+.1f} s, "
        f"{sum(seconds > 2 * own + 15 for seconds, own in times)} over 2 T + 15 s."
    )


if __name__ == "__main__":
    main()
