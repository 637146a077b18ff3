"""The benchmark suites of real projects, unchanged, each against itself for two rounds. Needs pip.

Each runs in a virtual environment of its own, without benchproof.
"""

import sys

from harness import benchproof, call, commit, line, scratch, table, unpack_source

# The project, its suite, and what else is installed.
PROJECTS = (
    ("attrs==25.3.0", "bench", ["hypothesis"]),
    ("cattrs==24.1.2", "bench", ["attrs"]),
)


def measure(requirement, suite, packages):
    with scratch() as work:
        project, python = unpack_source(requirement, work), work / "env/bin/python"
        commit(project)
        call(sys.executable, "-m", "venv", work / "env")
        call(python, "-m", "pip", "install", "pytest<9", *packages, "-e", project)
        return benchproof("check", "--rounds", 2, "--", python, "-m", "pytest", suite, cwd=project)


if __name__ == "__main__":
    table("project", "benchmarks", "failures", "design", "seconds")
    for project in PROJECTS:
        if sys.argv[1:] and not project[0].startswith(tuple(sys.argv[1:])):
            continue
        analysis, seconds = measure(*project)
        benchmarks = len({row["benchmark"] for row in analysis["comparisons"]} - {None})
        design = analysis["workloads"][0]["design"]
        line(project[0], benchmarks, len(analysis["failures"]), design, f"{seconds:.0f}")
