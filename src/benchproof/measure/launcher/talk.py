"""What a benchmark process says to the launcher. `agent/turns.py` is the other end."""

from msgspec import Struct

from benchproof.model.counts import Cost, Queries


class _Message(Struct, tag_field="say", tag=str.lower):
    pass


class Next(_Message):
    key: str
    name: str
    insists: bool = False
    only_benchmarks: bool = False
    in_runner: bool = False


class Begin(_Message):
    evals: int
    call_ns: int
    parallel: bool
    at_once: bool = False
    """The benchmark would rather take each sample at the same time as the other side."""
    thread: int = 0
    """The id of a thread that cannot move itself to the CPU of the samples."""
    fingerprint: str = ""
    """A digest of the code that it runs, if its warm-up was watched and all of that was seen."""
    rest: str = ""
    """The same, but for the code that it was seen to run."""
    profile: dict[str, Cost] = {}
    """What that code costs. A key is an edited function's key or nothing, a tab, and a digest."""
    closed: bool = False
    """The fingerprint also covers all the data that it reads."""
    files: list[str] | None = None
    """The side's files whose code the benchmark runs, if they are known."""
    native: bool = False
    """It is machine code, whose speed depends on its address."""
    facts: dict[str, int] = {}


class Steady(_Message):
    """The benchmark's first call took no longer than the later ones."""


class BenchmarkFailed(_Message, tag="failed"):
    key: str
    name: str
    problem: str
    details: str


class Returned(_Message):
    """A digest of what the benchmark returns, if that is always the same."""

    digest: int


class Queried(_Message):
    queries: Queries


class Running(_Message):
    """What a hang or a crash is to be put down to, in place of the benchmark last announced."""

    key: str = ""
    name: str = ""


class Withdrawn(_Message):
    key: str
    name: str = ""
    """The name may also be that of a group."""
    reason: str = ""


class Remark(_Message):
    kind: str
    message: str


Message = (
    Next | Begin | Steady | Returned | Queried | Running | BenchmarkFailed | Withdrawn | Remark
)
