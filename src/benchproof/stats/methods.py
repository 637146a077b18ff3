"""The methods by name. A better rule is a new one: other constants, or a subclass."""

import math
from dataclasses import asdict, replace

from benchproof.stats.beyond_median import BeyondMedian
from benchproof.stats.paired import InTests, Limits, Method
from benchproof.stats.shortcuts import Shortcuts

_INFORMS = Limits(gates=False)
_LIMITS = {
    **dict.fromkeys(("time", "allocations", "allocated_bytes", "memory", "throughput"), Limits()),
    **dict.fromkeys(("queries", "size"), Limits()),
    **dict.fromkeys(("cpu_time", "p99", "ready", "response_size", "instructions"), _INFORMS),
    **dict.fromkeys(("peak_memory", "device_memory"), Limits(floor=2**20)),
    "total_memory": Limits(floor=4 * 2**20, least_percent=10),
    "first_call": Limits(floor=50_000, least_percent=25),
}

FIRST = Method(
    name="signs/v1",
    percent=2.0,
    limits=_LIMITS,
    stakes=(0.2, 0.5, 0.8, 0.95),
    median_share=0.8,
    tail_share=1 - 0.8,
    tail_cuts=(3, 8, 16),
    attempt_shares=(0.9, 0.1),
)
"""Also that of every run that names none."""
SECOND = Shortcuts(
    name="signs/v2",
    percent=FIRST.percent,
    limits=_LIMITS,
    stakes=(0.2, 0.5, 0.8, 0.97, 0.97),
    median_share=0.7,
    tail_share=0.15,
    large_share=0.15,
    tail_cuts=(3, 8, 16),
    attempt_shares=(0.9, 0.1),
    clear_stakes=(0.25, 0.55, *[0.85] * 10),
    counts=("allocations", "allocated_bytes", "instructions"),
    count_share=0.1,
    count_rounds=3,
    count_tolerance=0.25,
    luck_odds=20,
    luck_factor=2,
    luck_quantile=0.98,
    enough_jumps=40,
    least_margins=(math.log(1.4), 3),
)
_REVISED = replace(
    SECOND,
    name="signs/v3",
    tail_share=0.08,
    attempt_shares=(0.9, 0.09, 0.01),
    floors=(("ns", 0.25), ("bytes", 0.5), ("count", 0.01)),
)
THIRD = BeyondMedian(
    **asdict(_REVISED),
    mean_share=0.07,
    mean_errors=2,
    solo_share=0.25,
    coarse=math.log(1.25),
    fewest_solo=3,
)
FOURTH = replace(
    THIRD, name="signs/v4", knows_rates=True, pass_bound=5, gross=(math.log(1.25), math.log(1.6))
)
_IN_TESTS = InTests(
    percent=10,
    own_percent=100,
    least_percent=2,
    shortest_test_ns=20_000,
    import_percent=25,
    import_floor_ns=5e6,
    memory_percent=25,
    memory_floors=(64 << 10, 2 << 10, 16 << 10),
)
FIFTH = replace(
    FOURTH,
    name="signs/v5",
    obeyed=("first_call", "total_memory"),
    proves_finer=True,
    in_tests=_IN_TESTS,
)
SIXTH = replace(FIFTH, name="signs/v6", counts=(*FIFTH.counts, "custom:"), fewest_in_tests=2)
_IN_ANY_TEST = _IN_TESTS._replace(
    own_percent=50,
    any_share_percent=100,
    import_floor_ns=25e6,
    test_percent=25,
    test_floor_ns=20e3,
    function_floor_ns=5e3,
    first_percent=50,
    first_floor_ns=1e6,
)
SEVENTH = replace(SIXTH, name="signs/v7", in_tests=_IN_ANY_TEST)
EIGHTH = replace(SEVENTH, name="signs/v8", in_tests=_IN_ANY_TEST._replace(steep=((4, 1e3),)))
CURRENT = replace(
    EIGHTH,
    name="signs/v9",
    turns_a_block=(("go", 6),),
    in_tests=_IN_ANY_TEST._replace(steep=((4, 1e3), (1, 3e3))),
)

_EARLIER = (FIRST, SECOND, THIRD, FOURTH, FIFTH, SIXTH, SEVENTH, EIGHTH)
METHODS = {method.name: method for method in (*_EARLIER, CURRENT)}
