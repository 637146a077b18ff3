"""Edits that only move code, in a Go or C file of any repository. None may give a finding.

    harmless_edits.py CLONE FILE --slow OLD NEW -- ARGUMENTS_OF_CHECK...

Each adds a function that no benchmark runs, of another size and at another place. In Go, every
second one is called by an `init`. With --slow, three more checks also replace that text, which must
be found. The script edits the file and puts it back, so give it a clone of its own.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from statistics import median

from harness import line, table

GO = "\nfunc Harmless(n int) int {{ {body}; return n }}\n"
# Go's linker drops what nothing mentions.
GO_TEST = 'import "testing"\nfunc TestHarmless(t *testing.T) { println(Harmless) }\n'
C = "\nint harmless(int n) {{ {body}; return n; }}\n"


def with_harmless_code(text, is_go, draws, with_init):
    """After a top-level function."""
    ends = [found.end() for found in re.finditer(r"(?m)^}\n(?=\n)", text)]
    steps = (f"n = n * {draws.randrange(3, 9999)} ^ n >> 3" for _ in range(draws.randrange(1, 30)))
    added = (GO if is_go else C).format(body="; ".join(steps))
    added += "\nfunc init() { Harmless(1) }\n" if is_go and with_init else ""
    at = draws.choice(ends)
    return text[:at] + added + text[at:]


def check(clone, words):
    started = time.monotonic()
    command = [sys.executable, "-m", "benchproof", "check", "HEAD", "--json", *words]
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True, check=False)
    rows = [row for row in json.loads(done.stdout)["comparisons"] if row["gates"]]
    found = [row for row in rows if row["verdict"] in ("regressed", "improved")]
    timed = sum(not row["rests_on"] for row in rows)
    return done.returncode, found, f"{timed} of {len(rows)}", time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("file")
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--slow", nargs=2, metavar=("OLD", "NEW"))
    split = sys.argv.index("--")
    flags, words = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    file, harmless = flags.clone / flags.file, []
    original = file.read_text()
    table("edit", "exit status", "rows timed", "findings", "s")
    test = file.with_name("harmless_test.go")
    try:
        if file.suffix == ".go":
            test.write_text(re.search(r"(?m)^package \w+\n", original)[0] + GO_TEST)
        for seed in range(flags.edits + 3 * bool(flags.slow)):
            text = original if seed < flags.edits else original.replace(*flags.slow)
            file.write_text(with_harmless_code(text, file.suffix == ".go", Random(seed), seed % 2))
            status, found, timed, seconds = check(flags.clone, words)
            told = "; ".join(
                f"{r['benchmark'] or r['metric']} {r['percent_change']:+.1f}%" for r in found
            )
            line(
                "harmless" if text == original else "slower", status, timed, told, f"{seconds:.0f}"
            )
            harmless += [(bool(found), seconds)] if text == original else []
    finally:
        file.write_text(original)
        test.unlink(missing_ok=True)
    if harmless:
        alarms, times = zip(*harmless, strict=True)
        print(f"\n{sum(alarms)} of {len(alarms)} had a finding; median {median(times):.0f} s")
        print(f"The longest took {max(times):.0f} s")


if __name__ == "__main__":
    main()
