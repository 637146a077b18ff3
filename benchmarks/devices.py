"""A JAX product that is not waited for, with its work doubled. Give a Python that has JAX."""

import sys

from harness import benchproof, commit, line, scratch, table

SOURCE = """import jax
from benchproof import bench

values = jax.numpy.ones((500, 500))
step = jax.jit(lambda a: {})
suite = bench.Suite("jax")


@suite.benchmark
def product():
    step(values)


bench.main(suite)
"""

if __name__ == "__main__":
    table("metric", "change", "verdict", "seconds")
    with scratch() as work:
        (work / "bench.py").write_text(SOURCE.format("a @ a"))
        commit(work)
        (work / "bench.py").write_text(SOURCE.format("a @ a @ a"))
        flags = ("--metric", "time", "--threshold", 10)
        analysis, seconds = benchproof("check", *flags, "--", sys.argv[1], "bench.py", cwd=work)
    for row in (row for row in analysis["comparisons"] if row["benchmark"]):
        line(row["metric"], f"{row['percent_change']:+.0f}%", row["verdict"], f"{seconds:.0f}")
