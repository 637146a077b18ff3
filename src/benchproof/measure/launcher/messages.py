"""What benchproof and its launcher say to each other."""

from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from benchproof.measure.launcher.shell import script_words
from benchproof.measure.launcher.talk import Begin
from benchproof.model.counts import Queries
from benchproof.stats.clocks import Usage

Output = Literal["drain", "pipe", "null", "inherit", "log"]
"""Where standard output goes. The first two are pipes, and the second is digested. `log` joins the
error output. Programs such as grep skip their work if it is `null`.
"""


class Launch(Struct, frozen=True, kw_only=True):
    command: tuple[str, ...] | str
    """Arguments to execute, or a script for the shell."""
    cwd: str
    env: dict[str, str]
    stdin: str | None = None
    output: Output = "drain"
    output_file: str | None = None
    """If set, this file takes the place of `output`."""

    @property
    def words(self) -> tuple[str, ...]:
        if isinstance(self.command, str):
            return script_words(self.command, measured=self.output != "log")
        return self.command

    def under(self, *prefix: object) -> "Launch":
        return replace(self, command=(*map(str, prefix), *self.words))


class Advice(Struct, kw_only=True):
    """What earlier processes showed of a benchmark. Both sides get it, and so choose alike."""

    call_ns: int = 0
    parallel: bool = False
    steady: bool = False
    """Its first call can count as a sample."""
    facts: dict[str, int] = {}
    """The greatest value that any process has given for each fact."""
    unlike: set[str] = set()
    """The facts for which processes have given more than one value."""


class OwnLoop(Struct, frozen=True, kw_only=True):
    """How the harness is to run the selected benchmarks by itself."""

    share: float
    """The share of its usual time that the harness gives to each benchmark."""
    in_company: bool = False
    """They run after the tests before them, and never at the same time as the other side."""
    stand_in: bool = False
    """The harness would not await a coroutine, so a long loop of ours takes its place."""


class Direction(Struct, frozen=True, kw_only=True):
    """Orders for the benchmarks inside the processes, which are named by their keys."""

    selection: list[str] | None = None
    left_out: frozenset[str] = frozenset()
    own_loop: OwnLoop | None = None
    counted: frozenset[str] = frozenset()
    """The benchmarks whose allocations are to be counted."""
    advice: dict[str, Advice] = {}
    survey: bool = False
    """Only find out which benchmarks there are, and what they are like."""
    spare_ns: int = 0
    """So much measuring of each benchmark would add little to the cost of its process."""
    cpu: int | None = None
    """The CPU on which samples are taken. The rest of a process may run anywhere."""
    patience: float = 0
    """The seconds for which one side may keep the other waiting."""


class Begun(NamedTuple):
    name: str
    offer: Begin
    insists: bool = False
    """The benchmark insists on having its allocations counted."""


class Fault(NamedTuple):
    name: str
    problem: str
    details: str


class Report(Struct):
    """What a side's benchmarks told the launcher."""

    begun: dict[str, Begun] = {}
    turned_away: dict[str, str] = {}
    """The names of the benchmarks that no longer fitted in the process's file."""
    steady: set[str] = set()
    answers: dict[str, int] = {}
    """The answers are keyed by the benchmark's name."""
    queries: dict[str, Queries] = {}
    failed: dict[str, Fault] = {}
    running: dict[str, str] = {}
    """The names of the benchmarks that began, and were never heard to end."""
    skipped: dict[str, tuple[str, str]] = {}
    """The name of each skipped benchmark, and the reason."""
    remarks: dict[str, str] = {}
    in_runner: bool = False
    out_of_step: str = ""
    """Why the sides did not keep to their turns."""


class LaunchGroup(Struct, frozen=True, kw_only=True):
    """Start these together, in this order, and wait for them all."""

    launches: list[Launch]
    timeout: float | None
    cpu: int | None = None
    watch: bool = False
    watch_files: bool = False
    """Watch for written files even if there are several launches."""
    lists_code: bool = False
    """A watch fills in `Ended.code`."""
    samples_memory: bool = False
    """A watch fills in `Usage.total_rss_kib`."""
    cpus: int = 1
    """How many CPUs a program can use when it has the machine to itself."""
    staggered: bool = False
    """They take no turns. The second starts once the first has ended, or has turned out to run
    only benchmarks and to hold nothing that they could share.
    """
    throttled: bool = False
    """The processes are stopped for two thirds of the time."""
    keep_children: bool = False
    """Let what they leave running, such as a server started by `setup`, live until we end."""
    direction: Direction | None = None
    """This is None for a step that is not measured."""


class Ended(Struct, frozen=True, kw_only=True):
    exit_code: int
    """If a signal ended the process, this is minus the signal's number."""
    timed_out: bool
    usage: Usage
    error_tail: str
    output_digest: str
    resources: frozenset[str]
    """Files seen open for writing, and `NETWORK`. Empty unless watched while alone."""
    left_children: bool
    code: frozenset[str] = frozenset()
    """The programs, libraries and named files that its processes were seen with."""
    output_bytes: int = 0
    output: str = ""
    """The beginning of the output, if it was piped."""
    overlapped: bool = False
    """It was staggered, and started before the first had ended."""
    report: Report | None = None


NETWORK = "network"
