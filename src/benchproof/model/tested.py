"""Ordinary tests as cases: what their processes are told and report, and the series' names."""

from typing import NamedTuple

from msgspec import Struct

from benchproof.agent.policy import IMPORT, START_UP
from benchproof.model.counts import Queries

FORMAT = "tests"
TESTS_TIME, EDITED_TIME, TIMERS_TIME = "test_time", "edited_time", "timers_time"
"""Beside a function's `time` in one test: the whole test's, that in any edited function, and what
the timers themselves have cost.
"""
OWN_TIME, CALLS = "own_time", "calls"
"""Its time without the edited functions that it calls, and how often it is called."""
FIRST_RUN = "first_call"
"""The metric of a repeated test's first run, and the method of a `time` that is from one."""
MEMORY = ("peak_memory", "kept_memory", "garbage")
"""What a test takes at most, what it leaves behind, and what it leaves to the cycle collector."""
AS_EDITED, IN_COMPANY = " (as edited)", " (among all tests)"
"""These follow a test's name, if it has been measured in another way too."""
WITH_A_LARGER = ", with a larger "
"""This stands between a test's name and that of a value which has been made larger."""
STEEPER = 0.5
"""A time grows faster with the size than before if its power is higher by so much."""
BROKEN_BY_THE_CHANGE = "fail on the candidate"
"""One reason to leave tests out."""


class Timer(NamedTuple):
    number: int
    only_marks: bool
    """It notes that the function has run, and reads no clock."""


class Larger(Struct):
    """Orders to make the tests' calls again, with larger values, once all have run."""

    wanted: dict[str, int]
    """By an input's name, the `n` at which it is run, or 0 for a whole curve."""
    seconds: float
    """If none is wanted, it searches for so long."""
    of_tests: list[str]
    """What these files pass to the project's other code enters from the tests."""


class Orders(Struct, kw_only=True):
    """What one process of tests is to do. Files are named from the side's root."""

    tests: list[str] | None = None
    """None stands for all of them."""
    files: list[str] = []
    """Their tests run too."""
    spared: list[str] = []
    """These tests, and those of these files, need not run."""
    part: tuple[int, int] = (0, 1)
    """Of the tests, only those run for whose group, such as a file, `is_in_part` holds."""
    follows: bool = False
    """It counts each test's work, and notices its effects."""
    coverage: str | None = None
    """If it follows, it adds a line of `Coverage` to this file, if its runner can."""
    yardstick: str | None = None
    """The file of the baseline's first observations. A test that is far slower is stopped."""
    overdue: list[str] = []
    """These have been stopped while it followed. No others may be now."""
    shares_processes: bool = False
    """Files of tests may share a process, although their runner would give each its own."""
    counts_queries: bool = False
    repeats: bool = False
    """It takes the tests in the order given, and repeats each in turns with the other side."""
    rounds: int = 1
    """It may go through them so many times, each in other processes or in a fork."""
    briefly: bool = False
    """It repeats each only a few times. If it does not repeat, it may cut a long test short."""
    once: list[str] = []
    weighed: list[str] = []
    timers: dict[str, dict[str, Timer]] = {}
    """They are keyed by file and by function."""
    packages: list[str] = []
    """Their imports are cases of their own."""
    modules: dict[str, list[str]] = {}
    """What each such case was seen to load."""
    larger: Larger | None = None


class Spent(NamedTuple):
    time: float
    own: float
    """Its time without the other timers inside."""
    calls: int


class OneRun(Struct, kw_only=True):
    time: float
    functions: dict[int, Spent] = {}
    """Those that it has entered, by the numbers of their timers."""
    edited: float = 0
    timers_ns: float = 0
    peak: int = 0
    """The memory that a larger input has taken, with the input itself, if it was weighed."""
    queries: Queries | None = None
    """Those that a larger input has sent."""

    @property
    def untimed(self) -> float:
        """Its time without the timers. Their cost is an estimate, which must not hide a growth."""
        return max(self.time - self.timers_ns, self.time / 2, 1)


class Grown(Struct, kw_only=True):
    """How an observation has made a value of a test larger. Each run has its own size."""

    test: str
    name: str
    unit: str
    is_whole: bool
    """Otherwise something inside the value has grown."""
    is_inner: bool
    """The project has made the value, and not the test."""
    n: list[int]
    sizes: list[int]
    answers: list[str | None]
    """Each begins with `returns` or `raises`. A run that was stopped has none."""
    modules: list[str]
    given: list[str]
    lines: list[tuple[str, str]]
    """Each is a name and its source. They use the modules, `n`, and the objects that are given.

    A value's source is in Python, whatever the language of the call.
    """
    types: list[str]

    def shown_sizes(self, n: int) -> str:
        """Return the values of `n` that a program goes through."""
        return f"{max(n // 4, 1)}, {max(n // 2, 1)}, {n}"


class LargerInput(Struct, frozen=True, kw_only=True):
    """A value of a test, made so large that the candidate looks far worse."""

    function: str
    case: str
    """These two are the parts of the key of its series. The first is empty if no edited function
    is seen to be the cause.
    """
    test: str
    value: str
    size: int
    unit: str
    stopped: bool
    """The candidate would have taken even longer."""
    powers: tuple[float, float]
    """On each side, the cost grows with this power of the size."""
    sizes: list[int]
    times: tuple[list[float], list[float]]
    """Each side has a cost for each size, up to the largest that it was given."""
    program: str
    metric: str = "time"
    """That of the costs. Rounds prove a time, and anything else is counted."""

    @property
    def series(self) -> tuple[str, str]:
        return series_key(self.function, self.case), self.metric


class Observation(Struct, kw_only=True):
    """One case in one process."""

    test: str
    problem: str | None = None
    error: str = ""
    runs: list[OneRun] = []
    """The first one meets cold caches, and sets up the fixtures that tests share."""
    work: int = 0
    """A count that load cannot disturb: of calls, or in Go of allocations. -1 if given up."""
    touched: int = 0
    """The bytes of memory that its first run has newly used."""
    stopped: bool = False
    """It would have taken even longer."""
    starts_a_process: bool = False
    has_effects: bool = False
    """It writes outside its checkout, or talks to a server that is not its own."""
    modules: list[str] = []
    """Those that an import has loaded without an error."""
    memory: dict[str, float] = {}
    queries: Queries | None = None
    figures: dict[str, float] = {}
    """The numbers that it has recorded."""
    grown: Grown | None = None

    def has_loaded_more_than(self, other: "Observation") -> bool:
        """Whether it has loaded any module that the other has not."""
        return not set(self.modules) <= set(other.modules)

    def chosen_runs(self, first: bool) -> list[OneRun]:
        return self.runs[:1] if first else self.runs[1:] or self.runs


class Coverage(Struct):
    """What the tests of one process have run. The empty name is for fixtures that files share."""

    ran: dict[str, list[str]]
    """By a file of tests, each function as its file, a space, and the last part of its name."""
    unknown: list[str]
    """These files may have run more."""
    packages: list[str]
    """The folders of the installed packages."""


def is_a_test(case: str) -> bool:
    return not case.startswith((IMPORT, START_UP))


def series_key(function: str, test: str) -> str:
    return f"{function}\t{test}"


def parts_of(key: str) -> tuple[str, str]:
    """Return the function, which is empty for a figure of the whole test, and the test."""
    function, _, test = key.partition("\t")
    return function, test
