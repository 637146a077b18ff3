"""Typed records, and the wire formats."""
