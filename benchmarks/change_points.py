"""Three steps planted in 200 commits of recorded noise, found by the trends of `history`.

Paired: each commit is checked against its parent, with rounds from a lockstep trace, until there is
a verdict. Unpaired: each commit is a `run` of ten consecutive processes from a serial trace.
"""

import argparse
import csv
import math
import random
from statistics import median

from harness import line, table
from replay import COMMANDS, MOST_ROUNDS, THRESHOLD, trace

from benchproof.analysis.timeline import Placed
from benchproof.analysis.trends import trends
from benchproof.analysis.unpaired import LEAST_THRESHOLD
from benchproof.model.history import Commit, StoredFigure
from benchproof.stats.methods import CURRENT

COMMITS = 200
LINE = [Commit(commit=str(at), date="", title="") for at in range(COMMITS)]
NAME = ("workload", None, None, "time", "ns", False)


def paired(path, coin, steps, threshold):
    noise, alpha = trace(path), CURRENT.alpha(0.01, 2, restarted=False)  # with peak memory
    place = coin.randrange(len(noise))
    for at in range(1, COMMITS):
        changes = []
        while len(changes) < MOST_ROUNDS:
            place += 1
            changes.append(noise[place % len(noise)] * coin.choice((1, -1)) + steps.get(at, 0))
            if len(changes) >= CURRENT.rounds_to_decide(alpha):
                found = CURRENT.judge(changes, THRESHOLD, alpha)
                if found.verdict != "inconclusive":
                    break
        ends = (100 * math.expm1(end) for end in found.interval)
        figure = StoredFigure(
            str(at), *NAME, threshold, math.exp(found.median), 1, *ends, found.verdict
        )
        yield figure, Placed(at - 1, at, f"runner {at}", "")


def unpaired(path, coin, steps, threshold):
    with path.open() as file:
        times = [int(time) for record in csv.DictReader(file) for time in record.values()]
    start = coin.randrange(len(times))
    for at in range(COMMITS):
        level = math.exp(sum(size for place, size in steps.items() if place <= at))
        value = median(times[(start + at * 10 + n) % len(times)] for n in range(10))
        yield StoredFigure(str(at), *NAME, threshold, value * level), Placed(None, at, "one", "one")


def trial(make, path, percent, threshold, coin):
    places = [coin.randrange(low, low + 50) for low in (10, 75, 140)]
    figures = list(make(path, coin, dict.fromkeys(places, math.log1p(percent / 100)), threshold))
    [trend] = trends([f for f, _ in figures], {f.run_id: place for f, place in figures}, LINE)
    found = [int(change.commit) for change in trend.changes]
    hits = sum(any(abs(at - place) <= 1 for at in found) for place in places)
    return hits, len(found) - hits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50)
    trials = parser.parse_args().trials
    table("evidence", "trace", "steps", "found", "false", "all three, and at most one false")
    cases = [
        (paired, "lockstep", 5, 2),
        *((unpaired, "serial", p, LEAST_THRESHOLD) for p in (5, 25)),
    ]
    for make, design, percent, threshold in cases:
        for path in (path for path in COMMANDS if design in path.name):
            coin = random.Random(f"{path.name}/{percent}")
            results = [trial(make, path, percent, threshold, coin) for _ in range(trials)]
            hits, false = map(sum, zip(*results, strict=True))
            passed = sum(found == 3 and wrong <= 1 for found, wrong in results)
            counts = (f"{hits} of {3 * trials}", false, f"{passed} of {trials}")
            line(make.__name__, path.stem, f"{percent}%", *counts)


if __name__ == "__main__":
    main()
