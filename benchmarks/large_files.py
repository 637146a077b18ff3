"""Seconds and peak memory of `compare` on 100,000 results a side, beside parsing the same data with
json.loads; and how soon what is too large is refused.
"""

import gzip
import json
import os
import random
import subprocess
import sys
import time

from harness import line, scratch, table

RESULTS = 100_000
PEER = "import json, sys; [json.load(open(name)) for name in sys.argv[1:]]"


def go(rows):
    lines = (f"Benchmark{name}-8 \t1000\t{value:.2f} ns/op\n" for name, value in rows)
    return "goos: linux\npkg: example.invalid/large\n" + "".join(lines)


def google(rows):
    fixed = {"run_type": "iteration", "threads": 1, "iterations": 1000, "time_unit": "ns"}
    listed = [{"name": n, "run_name": n, "real_time": v, "cpu_time": v, **fixed} for n, v in rows]
    return json.dumps({"context": {"num_cpus": 8}, "benchmarks": listed}, indent=2)


def csv(rows):
    return "name,value,unit\n" + "".join(f"{name},{value:.2f},ns\n" for name, value in rows)


def cost(work, *arguments):
    """Through a fresh shell's child, whose peak memory does not start at ours."""
    command = ["/usr/bin/time", "-f", "%M", "-o", "peak", sys.executable, *arguments]
    started = time.monotonic()
    done = subprocess.run(command, cwd=work, capture_output=True, check=False)
    seconds = time.monotonic() - started
    return done.returncode, seconds, int((work / "peak").read_text().split()[-1]) / 1024


def main():
    draws = random.Random(1)
    table("file", "exit status", "seconds", "MiB", "seconds / json.loads")
    with scratch() as work:

        def compare(title, peer_seconds=None):
            status, seconds, peak = cost(work, "-m", "benchproof", "compare", "old", "new")
            ratio = f"{seconds / peer_seconds:.1f}" if peer_seconds else ""
            line(title, status, f"{seconds:.1f}", f"{peak:.0f}", ratio)

        for repeats in (1, 10, RESULTS):
            sides = {
                side: [(f"Case{at // repeats}", draws.gauss(1000, 20)) for at in range(RESULTS)]
                for side in ("old", "new")
            }
            for write in (google, go, csv):
                for side, rows in sides.items():
                    (work / side).write_text(write(rows))
                if write is google:
                    peer_seconds = cost(work, "-c", PEER, "old", "new")[1]
                shape = f"{RESULTS // repeats:,} benchmarks x {repeats:,}"
                compare(f"{write.__name__}, {shape}", peer_seconds)
        os.truncate(work / "old", 129 << 20)
        compare("129 MiB")
        (work / "old").write_bytes(gzip.compress(bytes(1 << 26)) * 160)
        compare("10 GiB, gzipped")


if __name__ == "__main__":
    main()
