"""A private, built copy of each side of a `check`."""
