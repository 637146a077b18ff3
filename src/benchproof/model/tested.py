"""Ordinary tests as benchmarks: what their processes report, and the names of the series."""

from msgspec import Struct

from benchproof.model.counts import Queries

FORMAT = "tests"
TESTS_TIME, EDITED_TIME, TIMERS_TIME = "test_time", "edited_time", "timers_time"
"""Beside a function's `time` in one test: the whole test's, that in any edited function, and what
the timers themselves have cost.
"""
OWN_TIME, CALLS = "own_time", "calls"
"""Its time without the edited functions that it calls, and how often it is called."""
MEMORY = ("peak_memory", "kept_memory", "garbage")
"""What a test takes at most, what it leaves behind, and what it leaves to the cycle collector."""
IMPORT = "import "
"""Before a package's name, it stands for a test that only imports it."""
BROKEN_BY_THE_CHANGE = "fail on the candidate"
"""One reason to leave tests out."""
OUTSIDE = ""
"""Stands for a test, for what runs outside all of them."""


class Observation(Struct, kw_only=True):
    """One test in one process. Each list has an entry for every repetition."""

    test: str
    problem: str | None = None
    """Why it cannot be used, in words that follow `it`."""
    times: list[float] = []
    edited: list[float] = []
    functions: dict[int, list[float]] = {}
    """With what they call, by the numbers of their timers."""
    own: dict[int, list[float]] = {}
    """Without the other timers inside."""
    calls: dict[int, int] = {}
    outermost: list[int] = []
    """Those that ran while no timer did."""
    timers_ns: float = 0
    waits: bool = False
    memory: dict[str, float] = {}
    queries: Queries | None = None
    figures: dict[str, float] = {}
    """The numbers that it has recorded."""


def series_key(function: str, test: str) -> str:
    return f"{function}\t{test}"


def parts_of(key: str) -> tuple[str, str]:
    """The function, which is empty for a figure of the whole test, and the test."""
    function, _, test = key.partition("\t")
    return function, test
