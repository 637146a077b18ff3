"""Benchmark Python functions from inside a process. See docs/reference/functions.md."""

from benchproof.agent.pipeline import Stages
from benchproof.agent.suite import Suite, main

__all__ = ["Stages", "Suite", "main"]
