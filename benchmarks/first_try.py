"""Tries a bare `check` in a project: on a real commit, and on a planted slowdown.

    first_try.py CLONE --commit abc1234 --patch slower.patch --function parse

The commit must pass against its parent. The patch must fail the check, which must name the
function. The script applies the patch and takes it back, so give it a clone of its own,
set up in the project's usual way.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from harness import call, line


def check(clone, *revisions):
    started = time.monotonic()
    words = [sys.executable, "-m", "benchproof", "check", *revisions, "--json"]
    done = subprocess.run(words, cwd=clone, capture_output=True, text=True, check=False)
    found = json.loads(done.stdout or "{}")
    rows, notes = found.get("comparisons", ()), found.get("notes", ())
    blamed = [row for row in rows if row["gates"] and row["verdict"] == "regressed"]
    if done.returncode > 1:
        print(done.stderr[-1000:], file=sys.stderr)
    names = [row["benchmark"] or "" for row in blamed]
    names += [note["message"] for note in notes if note["kind"] == "edits_run"]
    return done.returncode, time.monotonic() - started, blamed, names


def tell(clone, what, right, status, seconds, blamed):
    findings = "; ".join(f"{row['benchmark']} {row['percent_change']:+.0f}%" for row in blamed[:3])
    line(clone.name, what, "right" if right else "wrong", status, f"{seconds:.0f} s", findings)
    return right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commit", required=True)
    parser.add_argument("--patch", type=Path, required=True)
    parser.add_argument("--function", required=True)
    flags = parser.parse_args()
    clone, patch = flags.clone.resolve(), flags.patch.resolve()
    status, seconds, blamed, _ = check(clone, f"{flags.commit}~1", flags.commit)
    passes = tell(clone, flags.commit, status == 0, status, seconds, blamed)
    call("git", "apply", patch, cwd=clone)
    try:
        status, seconds, blamed, names = check(clone)
    finally:
        call("git", "apply", "--reverse", patch, cwd=clone)
    named = any(flags.function in name for name in names)
    found = tell(clone, flags.function, status == 1 and named, status, seconds, blamed)
    sys.exit(not (passes and found))


if __name__ == "__main__":
    main()
