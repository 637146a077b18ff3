"""Slowdowns planted in another project, on a loaded machine: what is found, and who is blamed?

Give a scratch clone, patches that are named after the function that they make slower, and after
`--` the arguments of `check`.
"""

import argparse
from pathlib import Path

from harness import benchproof, call, line, table
from load import machine


def attempt(folder, arguments, guilty):
    checked, seconds = benchproof("check", *arguments, cwd=folder)
    explained, more = benchproof("explain", "--instrument", "profile", cwd=folder)
    times = [row for row in checked["comparisons"] if row["gates"] and row["metric"] == "time"]
    moved = [row for row in times if row["verdict"] in ("regressed", "improved")]
    found = (f"{row['benchmark'] or 'time'} {row['percent_change']:+.0f}%" for row in moved)
    first = next(iter(explained["explanations"]), {"functions": [], "unavailable": []})
    blamed = [
        f"{one['function']} ({one['file']}:{one['hottest_line'] or one['line']})"
        for one in first["functions"]
        if one["blamed"]
    ]
    line(
        guilty,
        f"{', '.join(found)}; {len(moved)} of {len(times)}",
        f"{seconds:.0f}",
        first.get("profiler"),
        ", ".join(blamed[:3]) or [gap["reason"] for gap in first["unavailable"]],
        f"{more:.0f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--patch", type=Path, nargs="+", required=True)
    parser.add_argument("check", nargs="+")
    options = parser.parse_args()
    table("guilty", "findings", "check, s", "profiler", "blamed", "explain, s")
    for patch in options.patch:
        call("git", "apply", patch.resolve(), cwd=options.folder)
        try:
            with machine("loaded"):
                attempt(options.folder, options.check, patch.stem)
        finally:
            call("git", "apply", "--reverse", patch.resolve(), cwd=options.folder)


if __name__ == "__main__":
    main()
