import sys
from pathlib import Path

import pytest

from benchproof import BenchproofError

sys.path.append(str(Path(__file__).parents[1] / "fuzz"))
from random import Random

from mutations import mutated
from seeds import SEEDS
from targets import READERS, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_reads_its_seeds_and_no_mutation_of_them_crashes_it(name):
    assert SEEDS[name]
    for seed in SEEDS[name]:
        READERS[name](seed)
    seed = min(SEEDS[name], key=len)
    mutations = {mutated(seed, Random(draw)) for draw in range(20)} - {seed}
    assert len(mutations) >= 3
    for data in mutations:
        TARGETS[name](data)  # raises on anything but a refusal


def test_a_target_passes_over_a_refusal_and_over_nothing_else(monkeypatch):
    with pytest.raises(BenchproofError):
        READERS["receipt"](b"{")
    TARGETS["receipt"](b"{")
    monkeypatch.setattr("benchproof.formats.parse_receipt", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        TARGETS["receipt"](b"{")
