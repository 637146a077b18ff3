"""The order in which a workload's processes ran."""

from msgspec import Struct

INTERLEAVED = {
    "method": "random_interleaved",
    "schedule_algorithm": "xoshiro256_flat_multiset_fisher_yates",
    "setup_order": "selected_workload_order_before_measurement",
    "warmup_placement": "before_first_scheduled_measurement",
    "failure_policy": "skip_failed_workload_remaining_positions",
}
OWN_METHODS = ("_rounds", "fixed_passes", "random_passes", "imported")
"""How the names of our own methods end. Paired rounds go by their design."""
MOST_WORKLOADS = 4096


class Acquisition(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A blocked one has a position and predecessors; an interleaved one has most of the rest."""

    method: str = "blocked"
    schedule_algorithm: str | None = None
    setup_order: str | None = None
    warmup_placement: str | None = None
    failure_policy: str | None = None
    seed: int | None = None
    repeat_count: int | None = None
    position: int | None = None
    workload_count: int | None = None
    predecessors: list[str] | None = None
    selected_workloads: list[str] | None = None
    positions: list[int] | None = None
