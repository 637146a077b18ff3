"""Sparing a round the test files that it does not need."""

from __future__ import annotations

import pytest


def collect_only_if_selected(module: object, parent: pytest.Collector, selected: str) -> None:
    typed = any("::" in word for word in parent.config.args)  # which must then be found
    if selected and not typed and type(module) is pytest.Module and module.nodeid not in selected:
        vars(module)["collect"] = list
