"""Benchmark Python functions from inside a process. See docs/reference/functions.md.

This package runs in the project's own interpreter, which may be as old as 3.8, and is lent to it.
So it needs only the standard library. What only a run needs is imported by the run.
"""

from .pipeline import Stages
from .suite import Suite, main

__all__ = ["Stages", "Suite", "main"]
