"""Noting which functions run, at next to no cost: each is reported once. It needs Python 3.12."""

from __future__ import annotations

import sys
from collections.abc import Callable

_TOOL = 4  # one that Python has not set aside for debuggers, coverage or profilers
_monitoring = getattr(sys, "monitoring", None)


def watch(note: Callable[[object], None]) -> bool:
    """From now on, give it the code of each function that starts. Return whether that works."""
    if not _monitoring or _monitoring.get_tool(_TOOL):
        return False

    def started(code: object, _offset: int) -> object:
        note(code)
        return _monitoring.DISABLE

    _monitoring.use_tool_id(_TOOL, "benchproof")
    _monitoring.register_callback(_TOOL, _monitoring.events.PY_START, started)
    _monitoring.set_events(_TOOL, _monitoring.events.PY_START)
    _monitoring.restart_events()
    return True


def stop() -> None:
    assert _monitoring
    _monitoring.set_events(_TOOL, 0)
    _monitoring.free_tool_id(_TOOL)
