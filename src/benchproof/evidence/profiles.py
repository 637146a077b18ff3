"""What both sides' profiles of one benchmark say of a change."""

from collections import Counter
from collections.abc import Mapping

from benchproof.model.counts import Cost

Profile = Mapping[str, Cost]

_BY_CHANCE = 2  # times as long, for the same code in two short profiles


def most_added_ns(old: Profile, new: Profile) -> float:
    """Bound what the second side adds, if the same code costs the same in each of its calls.

    Code that the first side lacks counts whole, with the functions to which it hands its data.
    """
    return sum(
        max(cost.calls - old[key].calls, 0) * cost.own_ns / cost.calls
        if key in old
        else cost.near_ns
        for key, cost in new.items()
    )


def growths(old: Profile, new: Profile) -> Counter[str]:
    """Return the nanoseconds that each edited function adds beyond chance, with all it calls."""
    found = Counter[str]()
    for weight, profile in ((-_BY_CHANCE, old), (1, new)):
        for key, cost in profile.items():
            if function := key.partition("\t")[0]:
                found[function] += round(weight * cost.total_ns)
    return found
