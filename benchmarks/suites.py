"""Another project's suite, beside T: its own tool, run once for each side with its defaults.

Give a scratch clone that is ready to run, and the suite's usual command after `--`. Each patch
makes one function slower. It is applied for a check, which is ended once it prints the finding.
"""

import argparse
import json
import re
import signal
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile

from harness import STATES, call, line, table
from load import machine


def check(command, folder, until_finding):
    """The analysis, the seconds until the end or the finding, and the longest silence."""
    words = [sys.executable, "-m", "benchproof", "check", "--json", "--", *command]
    heard, found = [time.monotonic()], None
    with (
        TemporaryFile() as out,
        subprocess.Popen(
            words, cwd=folder, stdout=out, stderr=subprocess.PIPE, text=True
        ) as process,
    ):
        for told in process.stderr:
            heard.append(time.monotonic())
            if until_finding and not found and re.match(r"slower: .*: time ", told):
                found = heard[-1]
                process.send_signal(signal.SIGINT)
        process.wait()
        out.seek(0)
        silence = max(after - before for before, after in pairwise(heard))
        return json.load(out), (found or time.monotonic()) - heard[0], silence


def own_tool(command, folder, runs):
    started = time.monotonic()
    for _ in range(runs):
        subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)
    return (time.monotonic() - started) * 2 / runs


def show(state, case, analysis, seconds, silence, peer_seconds):
    rows = [row for row in analysis["comparisons"] if row["gates"]]
    times = [row for row in rows if row["metric"] == "time"]
    moved = [row for row in rows if row["verdict"] in ("regressed", "improved")]
    sizes = [row["percent_change"] for row in moved if row["metric"] == "time"]
    settled = sum(row["verdict"] != "inconclusive" for row in times)
    line(
        state,
        case,
        f"{peer_seconds:.0f}",
        f"{seconds:.0f}",
        f"{seconds / peer_seconds:.2f}",
        f"{len(moved)}" + (f", time {max(sizes):+.0f}%" if sizes else ""),
        f"{settled} of {len(times)}" if analysis["stopped"] == "finished" else "",
        f"{silence:.1f}",
    )
    print(
        *(f"{row['benchmark']} {row['metric']}" for row in moved),
        analysis["failures"],
        file=sys.stderr,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", required=True, help="the command line of the suite's own tool")
    parser.add_argument("--patch", type=Path, action="append", default=[])
    parser.add_argument("--tries", type=int, default=1, help="against itself, in each state")
    parser.add_argument("--states", nargs="+", choices=STATES, default=STATES)
    parser.add_argument(
        "--one-peer-run",
        action="store_true",
        help="for a slow tool: run it once, idle, and count that twice",
    )
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    folder, command = options.folder, options.command
    root = call("git", "rev-parse", "--show-toplevel", cwd=folder).strip()
    fixed = options.one_peer_run and own_tool(options.peer, folder, 1)
    table(
        "machine",
        "change",
        "T, s",
        "ours, s",
        "ours / T",
        "findings",
        "times settled",
        "longest silence, s",
    )
    for state in options.states:
        with machine(state):
            peer_seconds = fixed or own_tool(options.peer, folder, 2)
            for patch in options.patch:
                call("git", "apply", patch.resolve(), cwd=root)
                try:
                    show(state, patch.stem, *check(command, folder, True), peer_seconds)
                finally:
                    call("git", "apply", "--reverse", patch.resolve(), cwd=root)
            for _ in range(options.tries):
                show(state, "none", *check(command, folder, False), peer_seconds)


if __name__ == "__main__":
    main()
