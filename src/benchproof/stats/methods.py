"""The methods by name. A better rule is a new one: other constants, or a subclass."""

from benchproof.stats.paired import Method

FIRST = Method(
    name="signs/v1",
    stakes=(0.2, 0.5, 0.8, 0.95),
    median_share=0.8,
    tail_cuts=(3, 8, 16),
    attempt_shares=(0.9, 0.1),
)
"""Also that of every run that names none."""
METHODS = {method.name: method for method in (FIRST,)}
CURRENT = [*METHODS.values()][-1]
