"""100 and 1,000 small functions against themselves: false alarms, and what benchproof costs.

Its own work is the CPU time of the command and of its launcher, which starts the processes and
pairs them.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from harness import PROGRAMS, STATES, benchproof, commit, line, scratch, table
from load import machine

SUITE = """
from benchproof import bench
from functions import arithmetic, checksums, lookups, sorting
from last import last

suite = bench.Suite("large")
for number in range({count} - 1):
    kind, most = [(arithmetic, 250), (lookups, 250), (checksums, 10), (sorting, 10)][number % 4]
    steps = range(1 + number % 100 * most // 100)
    suite.benchmark(kind, name=f"f{{number}}", params={{"steps": {{"n": steps}}}})
suite.benchmark(last, params={{"steps": [0]}})
bench.main(suite)
"""
# The last of them runs a function of its own, which is then made a tenth slower.
LAST = """
def last(steps):
    for _ in range({steps}):
        pass
"""


def own_use(pid):
    """CPU seconds without those of children, and the peak memory in MiB."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(peak[0]) / 1024


def watched_check(work):
    """Also the last readings of the command and of its launcher."""
    command = [
        sys.executable,
        "-m",
        "benchproof",
        "check",
        "--json",
        "--",
        sys.executable,
        "suite.py",
    ]
    started, uses = time.monotonic(), {}
    with (work.parent / "out").open("w+") as out:
        with subprocess.Popen(command, cwd=work, stdout=out, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                try:
                    uses["command"] = own_use(process.pid)
                    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
                    for pid in children.read_text().split():
                        if b"launcher" in Path(f"/proc/{pid}/cmdline").read_bytes():
                            uses[pid] = own_use(pid)
                except (OSError, IndexError):  # it has just ended
                    pass
                time.sleep(0.05)
        out.seek(0)
        return json.load(out), time.monotonic() - started, uses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--state", choices=STATES, default="idle")
    parser.add_argument("--counts", type=int, nargs="+", default=[100, 1000])
    options = parser.parse_args()
    figures = ("rounds", "seconds", "command's CPU s", "launcher's CPU s", "own work", "MiB")
    table("benchmarks", "comparisons", "false alarms", "left open", *figures)
    edits = []
    for count in options.counts:
        with scratch() as work, machine(options.state):
            (work / "suite.py").write_text(SUITE.format(count=count))
            shutil.copy(PROGRAMS / "functions.py", work)
            (work / "last.py").write_text(LAST.format(steps=200))
            commit(work)
            for _ in range(options.tries):
                analysis, seconds, uses = watched_check(work)
                assert not analysis["failures"], analysis["failures"]
                verdicts = [row["verdict"] for row in analysis["comparisons"] if row["gates"]]
                alarms = verdicts.count("regressed") + verdicts.count("improved")
                ours, peak = uses.pop("command")
                launcher = sum(seconds for seconds, _ in uses.values())
                counts = (len(verdicts), alarms, verdicts.count("inconclusive"))
                times = (f"{figure:.1f}" for figure in (seconds, ours, launcher))
                share, rounds = (ours + launcher) / seconds, analysis["workloads"][0]["rounds"]
                line(count, *counts, rounds, *times, f"{share:.1%}", f"{peak:.0f}")
            (work / "last.py").write_text(LAST.format(steps=220))
            command = ("--only-reached", "--", sys.executable, "suite.py")
            analysis, seconds = benchproof("check", *command, cwd=work)
            found = [
                row["benchmark"] for row in analysis["comparisons"] if row["verdict"] == "regressed"
            ]
            left_out = len(analysis["not_reached"])
            edits.append(f"{count}, one edited: {found} in {seconds:.1f} s; {left_out} not reached")
    print(*edits, sep="\n")


if __name__ == "__main__":
    main()
