"""`journal.jsonl`: everything that happened, one event a line, appended as it happens."""

from typing import Literal

from msgspec import Struct, field

from benchproof.model.counts import ExactFigure
from benchproof.model.manifest import Side
from benchproof.model.tested import LargerInput
from benchproof.stats.clocks import Count, Usage
from benchproof.stats.paired import ClockName

Purpose = Literal["warmup", "probe", "audit", "measurement", "discarded"]
Step = Literal["setup", "prepare", "command", "conclude", "reset"]
ResultKind = Literal["suite", "summary", "results"]
Ending = Literal["finished", "budget", "interrupted"]

Basis = Literal["same_files", "same_code", "moved_code", "small_edit"]
"""Why a benchmark is known to run the same on both sides."""
WHOLE = ""
"""Stands for the whole process among the names of benchmarks."""

PARALLEL = "it uses more than one CPU at a time"
"""One reason of a `Choice`."""
MIXED = "mixed"
"""The design whose rounds are of two kinds: both sides on one CPU, and each alone on all."""


class _Event(Struct, frozen=True, kw_only=True, tag_field="event", tag=str.lower):
    pass


class Process(Struct, frozen=True, kw_only=True, omit_defaults=True):
    side: Side
    exit_code: int
    usage: Usage
    wrote: tuple[ResultKind, ...] = ()
    took_turns: bool = field(default=False, name="refereed")
    """Its benchmarks asked for their turns, so in lockstep the sides' samples pair up by index."""
    in_runner: bool = False
    """They ran inside a test runner, whose memory would hide theirs."""
    instructions: Count | None = None
    """If it ran under valgrind. Its usage then says nothing."""


class Round(_Event, frozen=True, kw_only=True):
    """One process of each side, in the order that they were started; in a `run`, one process."""

    workload: str
    number: Count
    """From 1 for each workload, whatever the purpose. It names the round's raw files."""
    position: Count | None = None
    """Its turn in a schedule of all workloads, where there is one."""
    purpose: Purpose
    """Only a measurement feeds a verdict. A probe runs each side alone, to check on lockstep.
    An audit runs benchmarks in their harness's own way, to check on our samples.
    """
    design: str
    clock: Literal["own", "wall"] | None = None
    """Which gives `time`. Formats before v4 do not say."""
    cpu: int | None
    hash_seed: str
    padding: int
    processes: list[Process]
    part: Count = 1
    parts: Count = 1
    """A suite that is too large for one file takes several processes, recorded one by one."""
    subset: bool = False
    """Settled benchmarks were left out, so the figures of the whole process mean nothing."""
    own_way: bool = False
    """The harness ran its own loop. Such a round counts only for the benchmarks in it."""

    @property
    def own_clock(self) -> bool:
        """The sides ran at once, and each is charged only the time that it had to itself."""
        return self.clock == "own" if self.clock else self.design == "lockstep"

    @property
    def time_clock(self) -> ClockName:
        return "free" if self.design == MIXED else "own" if self.own_clock else "wall"

    def usage(self, side: Side) -> Usage:
        return next(process.usage for process in self.processes if process.side == side)


class Import(_Event, frozen=True, kw_only=True):
    """Another tool's results, which were measured before."""

    workload: str
    number: Count


class Choice(_Event, frozen=True, kw_only=True):
    """From here on a workload is measured in this design. Its earlier rounds no longer count."""

    workload: str
    design: str
    reason: str
    kept_probes: Count = 0
    """So many of the first probes ran just as its rounds will, and now count as such."""
    blind: bool = False
    """The reason would be the same with the sides swapped, and so favours no verdict."""


class Doubt(_Event, frozen=True, kw_only=True):
    """Why lockstep's `time` cannot be trusted for a workload, or None once it can be again."""

    workload: str
    reason: str | None


class Reach(_Event, frozen=True, kw_only=True):
    """Which of a workload's benchmarks the change can reach."""

    workload: str
    first: list[str]
    """Seen to run other code on each side, and so measured first."""
    left_out: list[str] = []
    """Not reached, and given no rows. Formats since v6 have `same` instead."""
    same: dict[str, Basis] = {}
    """Not reached, or hardly, and so settled by that and by a timed look."""
    unrun: list[str] = []
    """The edited functions that it does not run."""
    elsewhere: list[str] = []
    """Other shards measure these."""
    unlike: list[str] = []
    """Those that are not the same benchmark on both sides, whose rows only inform."""


class Relayout(_Event, frozen=True, kw_only=True):
    """These look changed. Their rounds begin again, each with the code at other addresses."""

    workload: str
    benchmarks: list[str]


class Audited(_Event, frozen=True, kw_only=True):
    """These have been held against their harness. The first names none, and says that it is due."""

    workload: str
    benchmarks: list[str]


class OwnWay(_Event, frozen=True, kw_only=True):
    """Our samples misjudge this benchmark. Its rounds begin again, in its harness's own way."""

    workload: str
    benchmark: str
    share: float
    """Of the time for which the harness runs a benchmark."""
    in_company: bool
    """What comes before it in the suite runs too."""
    reason: str


class SetAside(_Event, frozen=True, kw_only=True):
    """It does not do on the candidate what it did. Unless it is accepted, nothing can pass."""

    workload: str
    benchmark: str
    reason: str


class Tested(_Event, frozen=True, kw_only=True):
    """What a pass over a project's tests has found."""

    workload: str
    tests: Count = 0
    reaching: Count = 0
    """Those that run edited code."""
    left_out: dict[str, Count] = {}
    """How many of those, for each reason."""
    unrun: list[str] = []
    """The edits that no test runs."""
    untimed: list[str] = []
    """The edits that have no timer, and that the whole tests stand for."""
    unmeasured: dict[str, str] = {}
    """The edits that a test may run and that have no figure, each with the reason."""
    unloaded: dict[str, str] = {}
    """The files of tests that do not load, each with its error."""
    grown: list[str] = []
    """The tests that look worse, and so must have rounds before anything can pass."""
    larger: list[LargerInput] = []


class Counted(_Event, frozen=True, kw_only=True):
    """Figures that need no rounds."""

    workload: str
    figures: list[ExactFigure]


class Family(_Event, frozen=True, kw_only=True):
    """The number of comparisons that share the error rate, fixed before the first measurement."""

    comparisons: Count


class Failure(_Event, frozen=True, kw_only=True):
    workload: str
    benchmark: str | None = None
    """If only this one failed. The workload then goes on without it."""
    side: Side
    step: Step
    command: str
    exit_code: int | None
    problem: str
    error_output: str
    error: str | None = None
    """The name of the format error, if its results were the trouble."""


class Note(_Event, frozen=True, kw_only=True):
    workload: str | None
    kind: str
    message: str


class Resume(_Event, frozen=True, kw_only=True):
    """A later invocation went on from here."""


class End(_Event, frozen=True, kw_only=True):
    reason: Ending
    elapsed_ns: Count


Event = (
    Round
    | Import
    | Choice
    | Doubt
    | Reach
    | Relayout
    | Audited
    | OwnWay
    | SetAside
    | Tested
    | Counted
    | Family
    | Failure
    | Note
    | Resume
    | End
)
