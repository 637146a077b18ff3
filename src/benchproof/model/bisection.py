"""What `bisect` adds to an analysis."""

from typing import Literal

from msgspec import Struct


class Stretch(Struct, frozen=True, kw_only=True):
    """One paired comparison: of the commit `bad` with its ancestor `good`."""

    good: str
    bad: str
    title: str = ""
    """The first line of `bad`'s message."""
    commits: int = 1
    """How many commits lie after `good`, up to and including `bad`."""
    purpose: Literal["verdict", "search"] = "verdict"
    verdict: str = ""
    """A verdict; for a search, `good` or `bad`; or `skipped`."""
    percent_change: float | None = None
    low_percent: float | None = None
    high_percent: float | None = None
    folder: str = ""
    """Its run, within the bisection's folder."""


class Bisection(Struct, frozen=True, kw_only=True):
    outcome: Literal["found", "spread", "skipped", "no_regression", "unsettled"]
    workload: str | None = None
    benchmark: str | None = None
    metric: str | None = None
    culprits: list[Stretch] = []
    """The commits that are proved worse than their parents, oldest first."""
    ranges: list[Stretch] = []
    """The stretches that are proved worse as a whole, with no one commit to blame."""
    skipped: list[str] = []
    steps: list[Stretch] = []
