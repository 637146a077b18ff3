"""Sparing a round the test files that it does not need."""

from __future__ import annotations

import pytest


def can_be_spared(module: object, parent: pytest.Collector) -> bool:
    typed = any("::" in word for word in parent.config.args)  # which must then be found
    return not typed and type(module) is pytest.Module
