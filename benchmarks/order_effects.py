"""`order --reset` on real processes, of which one depends on a file that another leaves.
Needs cc.
"""

from harness import PROGRAMS, benchproof, call, line, scratch, table

WORKLOADS = {
    "fills the cache": "./hash 500000 0; touch cache",
    "uses the cache": "test -e cache || ./hash 1000000 0; ./hash 500000 0",
    "independent": "./hash 500000 0",
    "independent, sleeps": "sleep 0.005",
}


def main():
    table("workload", "random against fixed", "p", "classification")
    with scratch() as work:
        call("cc", "-O2", "-o", "hash", PROGRAMS / "hash.c", cwd=work)
        tables = (f'[workloads."{name}"]\ncommand = "{text}"\n' for name, text in WORKLOADS.items())
        (work / "benchproof.toml").write_text("".join(tables))
        analysis, _ = benchproof("order", "--reset", "rm -f cache", cwd=work)
    for row in analysis["order_effects"]["rows"]:
        change = f"{row['mean_percent_change']:+.1f}%"
        line(row["workload"], change, f"{row['p_value']:.2g}", f"`{row['classification']}`")


if __name__ == "__main__":
    main()
