"""An N+1 in Django and in SQLAlchemy: as a benchmark, as a plain test and as a server. Then a
harmless edit of the same function, and a logged-in scenario. With POSTGRES set to the folder of a
server's socket, both use that server through psycopg.
"""

import argparse
import os
import re
import sys
from pathlib import Path
from statistics import median

from harness import PROGRAMS, benchproof, commit, line, scratch, table

SHOPS = PROGRAMS / "shops"
EAGER = {"django": '.select_related("author")', "alchemy": ".options(joinedload(Book.author))"}
LAZY = {"django": ".all()", "alchemy": ""}
TESTS = {
    "bench_shop.py": "import shop\ndef test_speed(benchmark):\n    benchmark(shop.listing)\n",
    "test_shop.py": "import shop\ndef test_listing():\n    assert len(shop.listing()) == 20\n",
}
WAYS = {
    "benchmark": ("--", "python", "-m", "pytest", "bench_shop.py"),
    "test": ("--", "python", "-m", "pytest", "test_shop.py"),
    "server": ("--serve", "python shop.py", "--request", "/books"),
}
PASSWORD = "open&sesame 1234"


def findings(analysis):
    rows = analysis["comparisons"]
    return [row for row in rows if row["gates"] and row["verdict"] in ("regressed", "improved")]


def n_plus_one(library, way, work, source, tries):
    (work / "shop.py").write_text(source.replace(EAGER[library], LAZY[library]))
    analysis, seconds = benchproof("check", *WAYS[way], cwd=work)
    [row] = (row for row in findings(analysis) if row["metric"] == "queries")
    piece = row["pieces"][0]
    (work / "shop.py").write_text(re.sub(r"\bbooks\b(?![\"])", "found", source))
    same = [benchproof("check", "--all", *WAYS[way], cwd=work) for _ in range(tries)]
    alarms = sum(bool(findings(analysis)) for analysis, _ in same)
    told = (f"{row['baseline']:g} to {row['candidate']:g}", piece["place"], piece["name"])
    quiet = (f"{alarms} of {tries}", f"{median([took for _, took in same] or [0]):.0f}")
    line(library, way, *told, f"{seconds:.0f}", *quiet)


def scenario(library, work):
    analysis, seconds = benchproof("check", "--config", "scenario.toml", cwd=work)
    stored = b"".join(f.read_bytes() for f in (work / ".benchproof").rglob("*") if f.is_file())
    leaks = re.findall(rb"sesame|bearer-\w|sessionid=|csrftoken=", stored)
    counts = (r for r in analysis["comparisons"] if r["metric"] == "queries")
    told = ", ".join(f"{row['benchmark']} {row['candidate']:g}" for row in counts)
    alarms = f"{len(findings(analysis))} of 1"
    line(
        library, "logged in", told, f"{len(leaks)} secrets stored", "", "", alarms, f"{seconds:.0f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=4, help="of each harmless edit")
    options = parser.parse_args()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["SHOP_LOGIN"] = PASSWORD
    table("library", "as a", "queries", "line", "statement", "s", "harmless: findings", "median s")
    for library in EAGER:
        with scratch() as work:
            source = (SHOPS / f"{library}_shop.py.txt").read_text()
            config = (SHOPS / f"{library}.toml").read_text()
            for name, text in {"shop.py": source, "scenario.toml": config, **TESTS}.items():
                (work / name).write_text(text)
            commit(work)
            for way in WAYS:
                n_plus_one(library, way, work, source, options.tries)
            scenario(library, work)


if __name__ == "__main__":
    main()
