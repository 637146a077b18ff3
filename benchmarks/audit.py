"""What the audit does on another project's suite. Give a scratch clone, and its command after `--`.

By default the suite is checked against itself. With `--plant`, one function gets slowdowns that
only a long run shows. Both sides get the planted code, and only the candidate's costs anything.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from harness import call, commit, line, table

# When a call does more, and for how many nanoseconds. `n` counts calls, and N of them fill 50 ms.
KINDS = {
    "a flush now and then": ("n % (N*2) == 0", "150000000"),
    "a cache that overflows": ("n > N*3", "100000000/N"),
    "a list that is scanned": ("n > N*2", "25000000/N*n/N"),
    "a mode that a neighbour sets": ("mode > 0", "100000000/N"),
}
CODE = {
    ".py": (
        "_lurk()",
        "_set_mode()",
        """
import time as _time
_n = _mode = 0
def _set_mode():
    global _mode
    _mode = 1
def _lurk():
    global _n
    _n += 1
    n, mode, N = _n, _mode, {calls}
    if {when}:
        end = _time.perf_counter_ns() + {cost}*{much}
        while _time.perf_counter_ns() < end: pass
""",
    ),
    ".go": (
        "lurk()",
        "lurkMode = 1",
        """
var lurkCalls, lurkMode, lurkSink int
func lurk() {{
    lurkCalls++
    n, mode, N := lurkCalls, lurkMode, {calls}
    _, _ = n, mode
    if {when} {{
        for i := {cost}*{much}; i > 0; i-- {{ lurkSink += i }}
    }}
}}
""",
    ),
    ".ts": (
        "lurk();",
        "lurkMode = 1;",
        """
var lurkCalls = 0, lurkMode = 0;
function lurk() {{
  const n = ++lurkCalls, mode = lurkMode, N = {calls};
  if ({when}) for (const end = performance.now() + {cost}*{much}/1e6; performance.now() < end; );
}}
""",
    ),
}


def check(options, *flags):
    words = [sys.executable, "-m", "benchproof", "check", "HEAD", "--json", *flags, "--"]
    started = time.monotonic()
    done = subprocess.run([*words, *options.command], cwd=options.folder, capture_output=True)
    analysis = json.loads(done.stdout)
    root = Path(call("git", "rev-parse", "--show-toplevel", cwd=options.folder).strip())
    journal = root / ".benchproof/runs" / analysis["candidate"]["run_id"] / "journal.jsonl"
    events = [json.loads(text) for text in journal.read_text().splitlines()]
    ways = [event for event in events if event["event"] == "ownway"]
    audits = [e for e in events if e["event"] == "round" and e["purpose"] == "audit"]
    spent = sum(p["usage"]["wall_ns"] for one in audits for p in one["processes"]) / 1e9
    print(*(f"{way['benchmark']}: {way['reason']}" for way in ways), sep="\n", file=sys.stderr)
    print(analysis["failures"], *(note["message"] for note in analysis["notes"]), file=sys.stderr)
    rows = [row for row in analysis["comparisons"] if row["gates"] and not row["rests_on"]]
    found = [row for row in rows if row["verdict"] in ("regressed", "improved")]
    timed = len({row["benchmark"] for row in rows} - {None})
    seconds = f"{time.monotonic() - started:.0f}"
    return done.returncode, len(found), f"{len(ways)} of {timed}", f"{spent:.0f}", seconds


def planted(text, suffix, options, kind, much):
    lurk, set_mode, helper = CODE[suffix]
    lines = text.splitlines(keepends=True)
    sites = [(options.line, lurk), *([(options.neighbour, set_mode)] if options.neighbour else [])]
    for number, statement in sorted(sites, reverse=True):
        before = lines[number - 1]
        lines.insert(number - 1, before[: len(before) - len(before.lstrip())] + statement + "\n")
    when, cost = KINDS[kind]
    return "".join(lines) + helper.format(calls=options.calls, when=when, cost=cost, much=much)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plant", type=Path, help="a source file")
    parser.add_argument("--line", type=int, help="that of the function's first statement")
    parser.add_argument("--neighbour", type=int, help="a line that only an earlier benchmark runs")
    parser.add_argument("--calls", type=int, help="about how many of its calls fill 50 ms")
    parser.add_argument("--kinds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--rounds", help="against itself; by default, until it is settled")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    table("planted", "exit", "findings", "in the harness's own way", "audit, s", "in all, s")
    if not options.plant:
        line("nothing", *check(options, *(["--rounds", options.rounds] if options.rounds else [])))
        return
    file = options.folder / options.plant
    text, head = file.read_text(), call("git", "rev-parse", "HEAD", cwd=options.folder).strip()
    for kind in ([*KINDS][number] for number in options.kinds):
        try:
            file.write_text(planted(text, file.suffix, options, kind, 0))
            commit(options.folder)
            file.write_text(planted(text, file.suffix, options, kind, 1))
            line(kind, *check(options))
        finally:
            call("git", "reset", "--hard", head, cwd=options.folder)


if __name__ == "__main__":
    main()
