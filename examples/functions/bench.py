"""Run it alone for a table, or compare revisions with `benchproof check -- python bench.py`."""

import asyncio
import json
import random

from benchproof import bench

suite = bench.Suite("basics")


@suite.benchmark
def join():
    return ",".join(["alpha", "beta", "gamma"])


def document(rows):
    return json.dumps([{"id": n, "name": f"row {n}"} for n in range(rows)])


@suite.benchmark(params={"rows": [10, 1000]}, setup=document, units={"bytes": len})
def parse(text):
    return json.loads(text)


def shuffled():
    return random.Random(1).sample(range(1000), 1000)


@suite.benchmark(prepare=shuffled, units={"rows": 1000})
def sort_in_place(numbers):
    numbers.sort()


@suite.benchmark
async def yield_to_the_loop():
    await asyncio.sleep(0)


if __name__ == "__main__":
    bench.main(suite)
