"""What `history` finds in the stored runs."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

SCHEMA = "benchproof.history/v1"


class StoredRun(Struct, frozen=True, kw_only=True):
    run_id: str
    folder: str
    kind: str
    created: str
    label: str | None = None
    commit: str | None = None
    uncommitted: bool = False
    baseline_commit: str | None = None
    host: str = ""


class Commit(Struct, frozen=True, kw_only=True):
    """Outside a repository each run stands in for one, with its id for a hash."""

    commit: str
    date: str
    title: str


class Point(Struct, frozen=True, kw_only=True):
    commit: str
    value: float
    gap: bool = False
    """No comparison links it to the point before."""


class Change(Struct, frozen=True, kw_only=True):
    """It happened after the commit `since`, and by `commit`."""

    kind: Literal["step", "creep"]
    since: str
    commit: str
    percent_change: float | None
    """This is None for a rise from zero."""
    worse: bool
    proved: bool
    """Paired rounds have proved the change. Otherwise it is a lead."""
    commits: int = 1
    """How many commits the change may lie in."""
    command: str | None = None
    """What would prove a lead, or find a step's commit."""
    low_percent: float | None = None
    high_percent: float | None = None
    folder: str | None = None
    """The run or the bisection that measured it, if one did."""
    fixed_by: str | None = None
    """The commit by which later changes for the better had undone it."""
    left_percent: float | None = None
    """How much worse it still makes today's figure, if that is only a part of it."""
    broken: int = 0
    """How many of the commits before its last do not build or run."""


class Trend(Struct, frozen=True, kw_only=True):
    workload: str
    benchmark: str | None = None
    metric: str
    unit: str = ""
    higher_is_better: bool = False
    evidence: Literal["paired", "unpaired"]
    """Paired values are chained ratios, scaled to the oldest figure that had rounds."""
    host: str | None = None
    """The one host of an unpaired trend."""
    points: list[Point] = []
    changes: list[Change] = []
    removed_by: str | None = None
    """The commit that no longer has the benchmark."""
    threshold_percent: float = 0
    best_commit: str | None = None
    """If it is worse now: the last commit at its best level."""
    since_best_percent: float | None = None
    """The change from there to today. None for a rise from zero."""

    @property
    def worse_now(self) -> list[Change]:
        return [c for c in self.changes if c.worse and not (c.fixed_by or self.removed_by)]


HoleKind = Literal["failed", "cut", "open", "unlinked"]


class Hole(Struct, frozen=True, kw_only=True):
    """A commit at which a workload was not fully judged."""

    commit: str
    workload: str
    kind: HoleKind
    detail: str = ""
    command: str | None = None
    """What would judge it."""
    benchmarks: tuple[str, ...] = ()
    """The benchmarks that it concerns, with "" for their process, or none for all of them."""
    error_output: str = ""

    def concerns(self, trend: Trend) -> bool:
        named = not self.benchmarks or (trend.benchmark or "") in self.benchmarks
        return self.workload == trend.workload and named


class History(Struct, frozen=True, kw_only=True):
    """What `history --json` prints. Every list runs from the oldest to the newest."""

    schema: str = SCHEMA
    commits: list[Commit] = []
    trends: list[Trend] = []
    runs: list[StoredRun] = []
    notes: list[str] = []
    holes: list[Hole] = []
    newer_commits: int = 0
    """How many commits the branch has after the last one that was measured."""


class StoredFigure(Struct, frozen=True, gc=False, array_like=True):
    """What the index keeps of one series in one run. Only a paired one has a baseline."""

    run_id: str
    workload: str
    benchmark: str | None
    key: str | None
    metric: str
    unit: str
    higher_is_better: bool
    threshold_percent: float
    value: float
    baseline: float | None = None
    low_percent: float | None = None
    high_percent: float | None = None
    verdict: str | None = None
    is_timed: bool = True
    """Otherwise the sides are known to be alike, and their figure is only a rough one."""


class Lack(Struct, frozen=True, kw_only=True):
    """Why a run has no verdict on a workload, or on one benchmark of it."""

    workload: str
    benchmark: str | None = None
    kind: Literal["failed", "cut", "open", "removed"]
    side: str = "candidate"
    detail: str = ""
    still_open: tuple[str, ...] = ()
    """The benchmarks that are open, with "" for their process, or none if all are."""
    error_output: str = ""


class Indexed(Struct, frozen=True, kw_only=True):
    """What the index keeps of a run."""

    run: StoredRun
    finished: bool
    trees: dict[str, str]
    """By side, the git tree that was measured."""
    machine: str
    """The whole host record and the build mode."""
    arguments: dict[str, str]
    """By workload, the end of a command line that measures it."""
    directory: str
    """Where that is to be typed, from the repository's root."""
    shares_files: bool
    """Both sides got files of the working tree, as `check` of two commits cannot give them."""
    plan: str
    """A digest of the workloads and their rules."""
    plans: dict[str, str]
    """A digest of each workload's own plan."""
    lacks: list[Lack]
    whole: bool
    """It measured every workload of the project."""
    tested: Sequence[str] = ()
    """The workloads of tests that it judged, though they have figures only for what was edited."""

    def failures(self) -> dict[tuple[str, str], set[str | None]]:
        """Map each commit and workload to its failed benchmarks, with None for the whole. A side is
        left out where the other's failure may have kept it from running."""
        commits = {"baseline": self.run.baseline_commit, "candidate": self.run.commit}
        found: dict[tuple[str, str], set[str | None]] = {}
        for workload in self.plans:
            failed = [one for one in self.lacks if (one.workload, one.kind) == (workload, "failed")]
            for side, commit in commits.items():
                own = {one.benchmark for one in failed if one.side == side}
                if commit and (own or (self.finished and all(one.benchmark for one in failed))):
                    found[commit, workload] = own
        return found
