"""Both promises, replayed on recorded noise with a known change put in.

A trial draws consecutive rounds from a trace in `traces/`, flips a coin for which process of each
round is the candidate, and stops as benchproof would. It takes about ten minutes.
"""

import argparse
import csv
import math
import random
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from harness import line, table

from benchproof.stats.methods import CURRENT

THRESHOLD = math.log(1.02)
ALPHA = 0.01 * 0.9  # a first attempt's share
MOST_ROUNDS = 150
TRACES = sorted((Path(__file__).parent / "traces").glob("*.csv"))
# What is added to each process's log time, on top of the recording.
SHAPES = {
    "recorded": lambda coin: 0,
    "skewed": lambda coin: coin.expovariate(1 / 0.015),
    "two-humped": lambda coin: 0.1 * (coin.random() < 0.15),
}


@cache
def trace(path):
    with path.open() as file:
        return [math.log(int(r["second_ns"]) / int(r["first_ns"])) for r in csv.DictReader(file)]


def comparison(coin, shape, effect, alpha):
    """The final judgement, and whether every interval on the way held the effect."""
    noise, extra = trace(coin.choice(TRACES)), SHAPES[shape]
    start, fewest = coin.randrange(len(noise)), CURRENT.rounds_to_decide(alpha)
    changes, covered = [], True
    for rounds in range(1, MOST_ROUNDS + 1):
        change = (
            noise[(start + rounds) % len(noise)] * coin.choice((1, -1)) + extra(coin) - extra(coin)
        )
        changes.append(
            change + (math.log(1.5) * (coin.random() < 0.3) if effect is None else effect)
        )
        if rounds >= fewest and rounds % (1 + rounds // 32) == 0:
            judgement = CURRENT.judge(changes, THRESHOLD, alpha)
            low, high = judgement.interval
            covered &= effect is None or low <= effect <= high
            if judgement.verdict != "inconclusive":
                break
    return judgement.verdict, covered


def trial(arguments):
    """Of `count` comparisons of unchanged code, and as many with a change of just the threshold."""
    seed, shape, count = arguments
    coin = random.Random(f"{seed}/{shape}/{count}")
    same = [comparison(coin, shape, 0, ALPHA / count) for _ in range(count)]
    changed = [comparison(coin, shape, THRESHOLD, ALPHA / count) for _ in range(count)]
    sometimes, _ = comparison(coin, shape, None, ALPHA / count)
    return (
        any(verdict in ("regressed", "improved") for verdict, _ in same),
        any(verdict == "unchanged" for verdict, _ in changed),
        all(covered for _, covered in changed),
        sometimes == "unchanged",
        sometimes == "regressed",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    table(
        "noise",
        "comparisons",
        "any false alarm",
        "any 2% change `unchanged`",
        "all intervals cover",
        "30% slow: `unchanged`",
        "30% slow: `regressed`",
    )
    with ProcessPoolExecutor() as pool:
        for shape in SHAPES:
            for count in (1, 100):
                results = pool.map(
                    trial, [(seed, shape, count) for seed in range(trials)], chunksize=20
                )
                line(shape, count, *(f"{sum(c) / trials:.2%}" for c in zip(*results, strict=True)))


if __name__ == "__main__":
    main()
