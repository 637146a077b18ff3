"""Typed records."""
