"""This release's seconds beside another's, in turns: its start, and the scoreboard's cases."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from statistics import median

from harness import PROGRAMS, STATES, calibrated_size, commit, line, scratch, table
from load import machine
from scoreboard import COLUMNS, TARGET_NS


def compare(title, pythons, arguments, tries, work):
    seconds = [[], []]
    for attempt in range(tries):
        for at in (0, 1) if attempt % 2 else (1, 0):
            env = {**os.environ, "XDG_CACHE_HOME": str(work.parent / f"cache{at}")}
            command = [pythons[at], "-m", "benchproof", *map(str, arguments)]
            started = time.monotonic()
            done = subprocess.run(command, cwd=work, env=env, capture_output=True, check=False)
            seconds[at].append(time.monotonic() - started)
            assert done.returncode in (0, 1), done.stderr
    other, ours = map(median, seconds)
    line(title, f"{other:.3g}", f"{ours:.3g}", f"{ours / other:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="one that has the other release installed")
    parser.add_argument("--tries", type=int, default=8)
    options = parser.parse_args()
    pythons = (options.python, sys.executable)
    table("case", "the other, median s", "this, median s", "ratio")
    with scratch() as work:
        shutil.copy(PROGRAMS / "words.py", work)
        size = calibrated_size(work, TARGET_NS)
        (work / "settings").write_text(f"{size} 0")
        commit(work)
        compare("--version", pythons, ["--version"], options.tries * 10, work)
        command = ("--", sys.executable, "words.py")
        fixed = ("check", "--rebuild", "--rounds", 10, *command)
        compare("a check of 10 rounds", pythons, fixed, options.tries * 2, work)
        for state in STATES:
            with machine(state):
                for slowdown, threshold in COLUMNS:
                    (work / "settings").write_text(f"{size} {slowdown}")
                    check = ("check", "--rebuild", "--threshold", threshold, *command)
                    title = f"{state}, +{slowdown}%, threshold {threshold}"
                    compare(title, pythons, check, options.tries, work)


if __name__ == "__main__":
    main()
