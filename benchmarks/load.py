"""A bursty neighbour: on every CPU, spells of copying memory alternate with spells of rest."""

import multiprocessing
import os
import random
import time
from contextlib import contextmanager

MEAN_SPELL_SECONDS = 2
BLOCK_BYTES = 64 << 20


def _burst(seed, parent):
    spells = random.Random(seed)
    source, target = bytearray(b"\x5a" * BLOCK_BYTES), bytearray(BLOCK_BYTES)
    working = spells.random() < 0.5
    while os.getppid() == parent:
        until = time.monotonic() + spells.expovariate(1 / MEAN_SPELL_SECONDS)
        while working and time.monotonic() < until:
            target[:] = source
        time.sleep(max(until - time.monotonic(), 0))
        working = not working


@contextmanager
def machine(state):
    """Run the block on an `idle` or a `loaded` machine."""
    count = len(os.sched_getaffinity(0)) if state == "loaded" else 0
    workers = [
        multiprocessing.Process(target=_burst, args=(random.random(), os.getpid()), daemon=True)
        for _ in range(count)
    ]
    for worker in workers:
        worker.start()
    try:
        yield
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
