"""Profilers and counters, one a file. What they measure never feeds a timing verdict."""
