"""Checks each of a repository's last commits against its parent, as a pull request would be.

    commits.py CLONE --commits 30 -- pytest tests/benchmarks

T is the time of the command by itself, once on each side. It may also be that of ordinary tests.
For that the script checks commits out,
so give it a clone of its own, with the dependencies installed.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from harness import call, line, table


def timed(command, clone):
    started = time.monotonic()
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True, check=False)
    return done, time.monotonic() - started


def own_seconds(command, clone, commit):
    total = 0
    for side in (f"{commit}~1", commit):
        call("git", "checkout", "-q", "--detach", side, cwd=clone)
        total += timed(command, clone)[1]
    return total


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
    parser.add_argument("command", nargs="+")
    flags = parser.parse_args()
    listing = ("git", "log", "--first-parent", f"-{flags.commits}", "--format=%h")
    commits, ratios, settled = call(*listing, cwd=flags.clone).split(), [], 0
    spare = []
    table("commit", "exit status", "s", "T, s", "s / T", "rows timed", "open", "findings")
    for at, commit in enumerate(commits):
        if at % flags.own_every == 0:
            own = own_seconds(flags.command, flags.clone, commit)
        status, seconds, rows = check(flags.command, flags.clone, commit)
        still_open = sum(row["verdict"] == "inconclusive" for row in rows)
        findings = "; ".join(
            f"{row['benchmark']} {row['metric']} {row['percent_change'] or 0:+.0f}%"
            for row in rows
            if row["verdict"] in ("regressed", "improved")
        )
        ratios.append(seconds / own)
        settled += status in (0, 1) and not still_open
        figures = (f"{seconds:.0f}", f"{own:.0f}", f"{ratios[-1]:.2f}")
        spare.append(1.5 * own + 10 - seconds)
        share = f"{sum(not row['rests_on'] for row in rows)} of {len(rows)}"
        line(commit, status, *figures, share, still_open, findings)
    call("git", "checkout", "-q", "--detach", commits[0], cwd=flags.clone)
    print(
        f"\nmedian {median(ratios):.2f} T, longest {max(ratios):.2f} T, "
        f"{sum(ratio > 2 for ratio in ratios)} over 2 T, {settled} of {len(ratios)} fully settled; "
        f"the median check ends {median(spare):.0f} s before three plain runs and 10 s"
    )


if __name__ == "__main__":
    main()
