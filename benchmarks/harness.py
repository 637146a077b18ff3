"""What the scripts share: scratch repositories, calling benchproof, and printing tables."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
STATES = ("idle", "loaded")


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = str(Path(folder, "cache"))
        work = Path(folder, "work")
        work.mkdir()
        yield work


def call(*command, cwd=None):
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=cwd, check=True, capture_output=True, text=True).stdout


def commit(folder):
    call("git", "init", "-q", "-b", "main", cwd=folder)
    call("git", "add", "-A", cwd=folder)
    author = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
    call("git", *author, "commit", "-q", "--allow-empty", "-m", "state", cwd=folder)


def benchproof(verb, *arguments, cwd):
    """The analysis, and the seconds from start to exit."""
    started = time.monotonic()
    command = [sys.executable, "-m", "benchproof", verb, "--json", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - started
    if done.returncode not in (0, 1):
        sys.exit(f"benchproof exited with {done.returncode}:\n{done.stderr}{done.stdout[-3000:]}")
    return json.loads(done.stdout), seconds


def calibrated_size(work, target_ns):
    """The size at which the copy of `words.py` in the folder takes about so long."""
    size = 100_000
    for _ in range(4):
        text = shlex.join([sys.executable, "words.py", str(size), "0"])
        analysis, _ = benchproof("race", "--rounds", 10, text, text, cwd=work)
        size = round(size * target_ns / row(analysis)["baseline"])
    return size


def row(analysis, metric="time"):
    return next(row for row in analysis["comparisons"] if row["metric"] == metric)


def overall(analysis):
    verdicts = {row["verdict"] for row in analysis["comparisons"] if row["gates"]}
    return next(v for v in ("regressed", "improved", "inconclusive", "unchanged") if v in verdicts)


def table(*titles):
    line(*titles)
    line(*["---"] * len(titles))


def line(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def tally(verdicts):
    return ", ".join(f"{count} {word}" for word, count in Counter(verdicts).most_common())
