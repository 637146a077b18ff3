"""Record a suite's noise into `traces/NAME/`, from stored checks of one commit against itself.

Each benchmark gets a file, with a row for each round: its baseline's time, then its candidate's.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from benchproof.runs.verification import open_run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("runs", nargs="+")
    options, rows = parser.parse_args(), defaultdict(list)
    for name in options.runs:
        for state in open_run(name, Path.cwd())[0].workloads.values():
            for series in (s for s in state.deciding() if s.benchmark and s.metric == "time"):
                pairs = zip(*series.values.values(), strict=True)
                rows[series.benchmark] += [f"{old:.0f},{new:.0f}\n" for old, new in pairs]
    (folder := Path(__file__).parent / "traces" / options.name).mkdir(exist_ok=True)
    for number, benchmark in enumerate(sorted(rows), 1):
        (folder / f"{number:02}.csv").write_text(
            "".join(["first_ns,second_ns\n", *rows[benchmark]])
        )
