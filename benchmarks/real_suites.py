"""The benchmark suites of real projects, unchanged, each against itself. Needs pip.

Each runs in a virtual environment of its own, without benchproof.
"""

import sys
import tarfile
from collections import Counter

from harness import benchproof, call, commit, line, scratch, table

VERDICTS = ("regressed", "improved", "unchanged", "inconclusive")
# The project, its suite, what else is installed, and our flags.
PROJECTS = (
    ("attrs==25.3.0", "bench", ["hypothesis"], ["--rounds", 2]),
    ("graphql-core==3.2.6", "tests/benchmarks", ["pytest-benchmark", "pytest-asyncio"], []),
    ("cattrs==24.1.2", "bench", ["attrs"], ["--rounds", 2]),
)


def measure(requirement, suite, packages, flags):
    with scratch() as work:
        pip, name = (sys.executable, "-m", "pip"), requirement.partition("=")[0]
        call(*pip, "download", "--no-deps", "--no-binary", name, "--dest", work, requirement)
        with tarfile.open(next(work.glob("*.tar.gz"))) as archive:
            archive.extractall(work / "source", filter="data")
        [project], python = (work / "source").iterdir(), work / "env/bin/python"
        commit(project)
        call(sys.executable, "-m", "venv", work / "env")
        call(python, "-m", "pip", "install", "pytest<9", *packages, "-e", project)
        return benchproof("check", *flags, "--", python, "-m", "pytest", suite, cwd=project)


if __name__ == "__main__":
    table("project", "benchmarks", "design", "rounds", *VERDICTS, "seconds")
    for project in PROJECTS:
        if sys.argv[1:] and not project[0].startswith(tuple(sys.argv[1:])):
            continue
        analysis, seconds = measure(*project)
        rows = [row for row in analysis["comparisons"] if row["gates"]]
        counts, [workload] = Counter(row["verdict"] for row in rows), analysis["workloads"]
        benchmarks = len({row["benchmark"] for row in rows} - {None})
        effort = (workload["design"], workload["rounds"])
        line(project[0], benchmarks, *effort, *(counts[v] for v in VERDICTS), f"{seconds:.0f}")
