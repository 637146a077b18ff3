"""What `doctor` finds."""

from msgspec import Struct

from benchproof.model.wire.host import Host


class Noise(Struct, frozen=True, kw_only=True):
    design: str
    rounds: int
    noise_percent: float
    """The spread of one round's change, when nothing changed."""
    rounds_in_10_s: int
    smallest_change_percent: float | None
    """What 10 s of such rounds can tell from no change; None if they are too few."""


class Diagnosis(Struct, frozen=True, kw_only=True):
    host: Host
    workload_ns: int
    queue_percent: float | None
    """The share of its time that the test program waited for a CPU."""
    designs: list[Noise]
    advice: list[str]
