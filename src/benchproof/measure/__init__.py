"""Checkouts, launching, and rounds."""
