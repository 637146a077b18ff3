"""A diff, as the units that a check must account for."""
