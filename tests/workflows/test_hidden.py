"""What a median, a single process or a call that returns early would hide."""

import pytest

from benchproof import Settings, check, verify
from benchproof.checking.rounds.effort import _looks_changed
from benchproof.model.analysis import Comparison

CLEAR = Settings(threshold=20, confidence=50)
SUITE = """from benchproof import bench
import lib
suite = bench.Suite("s")
def call(): lib.call()
suite.benchmark(call)
bench.main(suite)
"""


def rows(repo, template, old, new):
    repo.commit({"bench.py": SUITE, "lib.py": template.format(old)})
    repo.write({"lib.py": template.format(new)})
    result = check("python bench.py", settings=CLEAR)
    assert verify(result.folder)
    found = {row.metric: row for row in result.analysis.comparisons if row.benchmark}
    return found, " ".join(note.message for note in result.analysis.notes)


@pytest.mark.slow
@pytest.mark.usefixtures("unaudited")
def test_every_fourth_call_becomes_slow(repo):
    """A call is so long that a sample has only one. With two, half the samples would be slow."""
    source = (
        "import itertools\ncalls = itertools.count()\n"
        "def call(): sum(range(40_000 * ({} if next(calls) % 4 == 0 else 1)))\n"
    )
    time = rows(repo, source, 1, 12)[0]["time"]
    assert (time.verdict, time.tail) == ("regressed", True) and time.mean_percent_change > 80


@pytest.mark.parametrize(
    ("median", "mean", "kept"), [(0.6, 50, True), (0.6, 4, False), (3, 0, True)]
)
def test_a_mean_that_stands_out_is_not_given_up_when_the_time_is_up(median, mean, kept):
    figures = {"percent_change": median, "mean_percent_change": mean, "threshold_percent": 2}
    row = Comparison(workload="w", key="k", metric="time", verdict="inconclusive", **figures)
    assert _looks_changed(row) == kept


def test_a_first_call_has_its_own_row_and_does_not_bend_the_steady_one(repo):
    source = "import functools\n@functools.cache\ndef call(): return sum(range({}))\n"
    found, notes = rows(repo, source, 200_000, 2_000_000)
    assert (found["first_call"].verdict, found["time"].verdict) == ("regressed", "unchanged")
    assert "first call" in notes


@pytest.mark.slow
def test_a_sample_waits_for_the_device_and_its_memory_is_compared(repo):
    """The stand-in has only what is used of PyTorch. benchmarks/devices.py runs JAX itself."""
    source = """import sys, time, types
queued = []
def synchronize():
    time.sleep(sum(queued))
    queued.clear()
cuda = types.SimpleNamespace(
    is_initialized=lambda: True, synchronize=synchronize, max_memory_allocated=lambda: {0} << 22
)
sys.modules["torch"] = types.SimpleNamespace(cuda=cuda)
def call(): queued.append({0} / 1000)
"""
    found, _ = rows(repo, source, 1, 3)
    assert (found["time"].verdict, found["device_memory"].verdict) == ("regressed", "regressed")


@pytest.mark.slow
def test_one_worker_becomes_four_and_shared_pages_count_once(repo):
    source = """import os, time
shared = b"x" * (60 << 20)
for _ in range({}):
    if not os.fork():
        own = b"x" * (20 << 20)
        time.sleep(0.15)
        os._exit(0)
for _ in range({}): os.wait()
"""
    repo.commit({"a.py": source.format(1, 1)})
    repo.write({"a.py": source.format(4, 4)})
    settings = Settings(confidence=50, metrics=("peak_memory", "total_memory"))
    result = check("python a.py", settings=settings)
    peak, total = (row for row in result.analysis.comparisons if row.gates)
    assert (peak.verdict, total.verdict, result.exit_status) == ("unchanged", "regressed", 1)
    assert 50 << 20 < total.candidate - total.baseline < 75 << 20
    assert verify(result.folder)
