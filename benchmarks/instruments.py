"""`explain` on two releases of idna, a 0.2% rise in instructions, and Coz. Needs pip, cc, valgrind
and coz.
"""

import shutil
import sys
from pathlib import Path

from harness import benchproof, commit, row, scratch
from real_projects import commit_idna

LOOP = "total = 0\nfor n in range({}):\n    total += n * n\n"
STEPS = 200_000


def idna():
    with scratch() as work:
        commit_idna(work)
        for revisions in (("HEAD~1", "HEAD"), ("HEAD", "HEAD~1")):
            benchproof("check", *revisions, "--", sys.executable, "bench.py", "joiners", cwd=work)
            analysis, seconds = benchproof("explain", cwd=work)
            first = analysis["explanations"][0]["functions"][0]
            named = f"{first['file']}:{first['line']} {first['function']}"
            growth = f"{first['growth_ns'] / 1e6:+.1f} ms, edited {first['edited']}"
            print(f"idna {row(analysis)['verdict']}: {named} {growth}, in {seconds:.0f} s")


def instructions():
    with scratch() as work:
        (work / "loop.py").write_text(LOOP.format(STEPS))
        commit(work)
        flags = ("--metric", "instructions", "--threshold", "0.1")
        for steps in (STEPS, STEPS + 500):
            (work / "loop.py").write_text(LOOP.format(steps))
            analysis, seconds = benchproof(
                "check", *flags, "--", sys.executable, "loop.py", cwd=work
            )
            counted = row(analysis, "instructions")
            change = "{percent_change:+.3f}% [{low_percent:+.3f}, {high_percent:+.3f}]".format(
                **counted
            )
            print(f"instructions {change}: {counted['verdict']}, in {seconds:.0f} s")


def coz():
    with scratch() as work:
        shutil.copytree(Path(__file__).parents[1] / "examples/coz", work, dirs_exist_ok=True)
        commit(work)
        source = work / "pipeline.c"
        source.write_text(source.read_text().replace("2000000", "4000000"))
        before, _ = benchproof("check", "--metric", "time", cwd=work)
        after, seconds = benchproof("explain", "--instrument", "coz", cwd=work)
        for one in after["coz_results"]:
            print(
                f"Coz {one['file']}:{one['line']}: {one['max_program_speedup']:.3f}, "
                f"{one['support']}"
            )
        old, new = (analysis["priority"]["items"][0]["score"] for analysis in (before, after))
        print(
            f"the score went from {old:.3f} to {new:.3f}, times {new / old:.3f}, in {seconds:.0f} s"
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("idna", "instructions", "coz"):
        {"idna": idna, "instructions": instructions, "coz": coz}[name]()
