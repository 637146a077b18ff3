"""Three steps planted in 200 commits of recorded noise, found by the trends of `history`.

Each commit is checked against its parent, with rounds from a lockstep trace, up to a verdict.
"""

import argparse
import math
import random

from harness import line, table
from replay import COMMANDS, MOST_ROUNDS, THRESHOLD, trace

from benchproof.analysis.timeline import Placed
from benchproof.analysis.trends import trends
from benchproof.model.history import Commit, StoredFigure
from benchproof.stats.methods import CURRENT

COMMITS, PERCENT = 200, 5
LINE = [Commit(commit=str(at), date="", title="") for at in range(COMMITS)]
NAME = ("workload", None, None, "time", "ns", False)


def paired(path, coin, steps):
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
        figure = StoredFigure(str(at), *NAME, 2, math.exp(found.median), 1, *ends, found.verdict)
        yield figure, Placed(at - 1, at, f"runner {at}", "")


def trial(path, coin):
    places = [coin.randrange(low, low + 50) for low in (10, 75, 140)]
    figures = list(paired(path, coin, dict.fromkeys(places, math.log1p(PERCENT / 100))))
    [trend] = trends([f for f, _ in figures], {f.run_id: place for f, place in figures}, LINE)
    found = [int(change.commit) for change in trend.changes]
    hits = sum(any(abs(at - place) <= 1 for at in found) for place in places)
    return hits, len(found) - hits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50)
    trials = parser.parse_args().trials
    table("trace", "found", "false", "all three, and at most one false")
    for path in (path for path in COMMANDS if "lockstep" in path.name):
        coin = random.Random(f"{path.name}/{PERCENT}")
        results = [trial(path, coin) for _ in range(trials)]
        hits, false = map(sum, zip(*results, strict=True))
        passed = sum(found == 3 and wrong <= 1 for found, wrong in results)
        line(path.stem, f"{hits} of {3 * trials}", false, f"{passed} of {trials}")


if __name__ == "__main__":
    main()
