"""Programs with threads, of about 300 ms each, beside hyperfine. Needs go, node, java and cc."""

import argparse
import shlex
import shutil
import sys
import time
from statistics import median

import peers
from harness import PROGRAMS, benchproof, call, commit, line, overall, row, scratch, table, tally
from load import machine

# The source, its build, its command, and about the steps that take 300 ms.
KINDS = {
    "go": ("work.go", "go build -o app work.go", "./app", 3_000_000),
    "node": ("work.js", None, "node work.js", 2_000_000),
    "jvm": ("Work.java", "javac Work.java", "java Work", 3_000_000),
    "c": ("work.c", "cc -O2 -pthread -o app work.c", "./app", 10_000_000),
    "numpy": ("work.py.txt", None, f"{shlex.quote(sys.executable)} work.py", 3_000),
}
FAULTS = ("ONE_THREAD", "FALSE_SHARING", "LOCK", "SLEEP")
SECONDS = 0.3


def write(kind, folder, steps, fault="NONE"):
    source, build, _, _ = KINDS[kind]
    text = (PROGRAMS / "threads" / source).read_text().replace("STEPS", str(round(steps)))
    folder.mkdir(exist_ok=True)
    (folder / ".gitignore").write_text("app\n*.class\n")
    (folder / source.removesuffix(".txt")).write_text(text.replace("FAULT", fault))
    if build:
        call("sh", "-c", build, cwd=folder)


def seconds_of(kind, folder, steps):
    write(kind, folder, steps)
    times = []
    for _ in range(3):
        started = time.monotonic()
        call(*shlex.split(KINDS[kind][2]), cwd=folder)
        times.append(time.monotonic() - started)
    return min(times)


def sized(kind, folder):
    """The steps for 300 ms, and those that add 5% to the whole time, start-up included."""
    steps = KINDS[kind][3]
    start, whole = seconds_of(kind, folder, 100), seconds_of(kind, folder, steps)
    each = (whole - start) / steps
    steps = max(SECONDS - start, SECONDS / 3) / each
    return steps, 0.05 * (start + steps * each) / each


def measure(kind, work, case, tries, peer_tries):
    _, build, command, _ = KINDS[kind]
    flags = ["--setup", build] if build else []
    found = [benchproof("check", *flags, "--", command, cwd=work / "new") for _ in range(tries)]
    verdicts = [overall(analysis) for analysis, _ in found]
    sides = [["env", "-C", str(work / side), *shlex.split(command)] for side in ("old", "new")]
    theirs = [peers.hyperfine(work, *sides)(2) for _ in range(peer_tries)]
    line(
        kind,
        case,
        tally(verdicts),
        f"{median(row(analysis)['percent_change'] for analysis, _ in found):+.1f}%",
        f"{median(seconds for _, seconds in found):.0f}",
        tally(theirs),
    )
    for analysis, seconds in found:
        rows = [r for r in analysis["comparisons"] if r["gates"]]
        said = [(r["metric"], r["verdict"], round(r["percent_change"], 1)) for r in rows]
        print(
            f"{seconds:.0f} s",
            row(analysis)["rounds"],
            said,
            row(analysis)["parts"],
            file=sys.stderr,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--cases", nargs="+", default=["5%", "none", *FAULTS])
    parser.add_argument("--tries", type=int, default=10)
    parser.add_argument("--peer-tries", type=int, default=10)
    options = parser.parse_args()
    table("program", "change", "benchproof", "estimate", "median seconds", "hyperfine")
    for kind in options.kinds:
        with scratch() as work:
            steps, more = sized(kind, work / "old")
            write(kind, work / "old", steps)
            commit(shutil.copytree(work / "old", work / "new"))
            for case in (case for case in options.cases if kind == "c" or case not in FAULTS):
                fault = case if case in FAULTS else "NONE"
                write(kind, work / "new", steps + more * (case == "5%"), fault)
                with machine("loaded"):
                    measure(kind, work, case, options.tries, options.peer_tries)


if __name__ == "__main__":
    main()
