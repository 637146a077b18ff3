"""Giving rounds to what is still open, and deciding when to stop."""
