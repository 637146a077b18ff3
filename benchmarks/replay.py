"""Both promises, replayed on recorded noise with a known change put in.

A trial draws consecutive rounds from a trace in `traces/`, flips a coin for which process of each
round is the candidate, and stops as benchproof would. The comparisons of a trial advance together,
as a suite's benchmarks do, and see each other's luck.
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
from benchproof.stats.paired import Facts

THRESHOLD = math.log(1.02)
MOST_ROUNDS, LUCK_ROUNDS = 150, 8
FOLDER = Path(__file__).parent / "traces"
COMMANDS, SUITE = sorted(FOLDER.glob("*.csv")), sorted(FOLDER.glob("graphql-core/*.csv"))
# The traces, and what is added to each process's log time on top of the recording.
SHAPES = {
    "recorded": (COMMANDS, lambda coin, _: 0),
    "skewed": (COMMANDS, lambda coin, _: coin.expovariate(1 / 0.015)),
    "two-humped": (COMMANDS, lambda coin, _: 0.1 * (coin.random() < 0.15)),
    "graphql-core": (SUITE, lambda coin, _: 0),
    "graphql-core, one with two speeds": (
        SUITE,
        lambda coin, at: 0.7 * coin.getrandbits(1) * (at == 0),
    ),
}


@cache
def trace(path):
    with path.open() as file:
        return [
            math.log(float(r["second_ns"]) / float(r["first_ns"])) for r in csv.DictReader(file)
        ]


def changes(coin, shape, effect, index):
    """One comparison's rounds. With no effect given, 30% of them are 50% slower."""
    traces, extra = SHAPES[shape]
    noise = trace(coin.choice(traces))
    start = coin.randrange(len(noise))
    for at in range(start, start + MOST_ROUNDS):
        change = (
            noise[at % len(noise)] * coin.choice((1, -1)) + extra(coin, index) - extra(coin, index)
        )
        yield change + (math.log(1.5) * (coin.random() < 0.3) if effect is None else effect)


def suite(coin, shape, effects, family):
    """Of each comparison: its verdict, and whether its last interval held the effect."""
    sources = [changes(coin, shape, effect, at) for at, effect in enumerate(effects)]
    seen = [[next(source) for _ in range(LUCK_ROUNDS)] for source in sources]
    jumps = [abs(own[at] - own[at - 1]) for at in range(1, LUCK_ROUNDS) for own in seen]
    alpha = CURRENT.alpha(0.01, family, restarted=False)
    facts = Facts(jumps=lambda rounds: jumps[: (rounds - 1) * len(seen)])
    for own, source, effect in zip(seen, sources, effects, strict=True):
        for rounds in range(CURRENT.fewest_rounds(alpha, facts), MOST_ROUNDS + 1):
            own += [next(source)] if rounds > len(own) else []
            if rounds % (1 + rounds // 32) == 0:
                found = CURRENT.judge(own[:rounds], THRESHOLD, alpha, facts)
                if found.verdict != "inconclusive":
                    break
        low, high = found.interval
        yield found.verdict, effect is None or low <= effect <= high


def trial(arguments):
    seed, shape, count = arguments
    coin = random.Random(f"{seed}/{shape}/{count}")
    same = list(suite(coin, shape, [0] * count, count))
    changed = list(suite(coin, shape, [THRESHOLD] * min(count, 5), count))
    sometimes, _ = next(suite(coin, shape, [None], count))
    return (
        any(verdict in ("regressed", "improved") for verdict, _ in same),
        sum(verdict == "unchanged" for verdict, _ in changed) / len(changed),
        sum(covered for _, covered in changed) / len(changed),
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
        "a 2% change `unchanged`",
        "its interval covers",
        "30% slow: `unchanged`",
        "30% slow: `regressed`",
    )
    with ProcessPoolExecutor() as pool:
        for shape in SHAPES:
            for count in (1, 100):
                cases = [(seed, shape, count) for seed in range(trials)]
                results = pool.map(trial, cases, chunksize=20)
                line(shape, count, *(f"{sum(c) / trials:.2%}" for c in zip(*results, strict=True)))


if __name__ == "__main__":
    main()
