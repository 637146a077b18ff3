"""Our pytest plugin. An older Python's pytest runs as it would without us."""

import sys

if sys.version_info >= (3, 8):
    from benchproof.agent.pytest_plugin import *  # noqa: F403
