"""What a running invocation tells whoever is watching."""

from collections.abc import Callable
from dataclasses import dataclass

from benchproof.model.analysis import Comparison


@dataclass(frozen=True)
class Progress:
    activity: str
    comparisons: tuple[Comparison, ...] = ()
    """The comparisons of the workload that has just had a round."""
    expected_seconds: tuple[float, float] | None = None
    """The least and the most measuring time in all; known once warm-up has ended."""
    elapsed_seconds: float = 0
    share_done: float | None = None
    """How far a long first run has come, from 0 to 1, if that is known."""


Listener = Callable[[Progress], None]
