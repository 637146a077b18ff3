"""Drawing, with no decisions."""
