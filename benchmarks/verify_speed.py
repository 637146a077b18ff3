"""`benchproof verify` on 100 processes of 256 benchmarks, beside `json.loads` over the same
lines.
"""

import json
import sys
import time
from pathlib import Path
from statistics import median

from harness import benchproof, call, line, scratch, table

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from rows import suite_text


def parse_all(folder):
    started = time.perf_counter()
    for path in folder.glob("raw/*.jsonl"):
        with path.open("rb") as file:
            for text in file:
                json.loads(text)
    return time.perf_counter() - started


def verify(folder):
    """Seconds from start to exit, and peak memory in MiB."""
    peak = folder.parent / "peak"
    started = time.perf_counter()
    call(
        "/usr/bin/time",
        "-f",
        "%M",
        "-o",
        peak,
        sys.executable,
        "-m",
        "benchproof",
        "verify",
        folder,
    )
    return time.perf_counter() - started, int(peak.read_text()) / 1024


def main():
    table("samples", "files", "verify", "json.loads", "ratio", "peak memory", "against 100 samples")
    first = None
    for samples in (100, 1000):
        with scratch() as work:
            timings = {
                f"benchmark{n}": [50_000 + (n * 7919 + i * 104_729) % 9973 for i in range(samples)]
                for n in range(256)
            }
            (work / "rows").write_text(suite_text(timings, evals=4))
            flags = ("--rounds", 100, "--warmup", 0, "--out", "run")
            benchproof("run", *flags, "--", 'cat rows > "$BENCH_JSONL"', cwd=work)
            tries = [(*verify(work / "run"), parse_all(work / "run")) for _ in range(3)]
            ours, peak, theirs = map(median, zip(*tries, strict=True))
            first = first or ours
            size = sum(path.stat().st_size for path in work.glob("run/raw/*")) / 2**20
            figures = (
                f"{ours:.2f} s",
                f"{theirs:.2f} s",
                f"{ours / theirs:.2f}",
                f"{peak:.0f} MiB",
            )
            line(samples, f"{size:.0f} MiB", *figures, f"{ours / first:.1f}")


if __name__ == "__main__":
    main()
