"""What a suite may expect of pytest-benchmark and pytest-codspeed, where they are not installed."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from typing import Any

import pytest

from .pytest_fixture import BenchmarkFixture

# For each package: the modules that suites import from, and its flags by their kind of value.
_PACKAGES = {
    "pytest_benchmark": (
        ("fixture", "plugin"),
        "benchmark",
        "disable-gc skip disable enable only autosave save-data verbose quiet",
        "min-time max-time min-rounds timer calibration-precision warmup-iterations save json "
        "compare-fail cprofile cprofile-loops cprofile-top storage netrc sort group-by columns "
        "name time-unit precision confidence",
        "warmup compare histogram cprofile-dump",
    ),
    "pytest_codspeed": (("plugin",), "codspeed", "", "mode warmup-time max-time max-rounds", ""),
}
_HOOKS = ("pytest_benchmark_", "pytest_codspeed_")


def stand_in(parser: pytest.Parser) -> None:
    for package, (modules, prefix, switches, valued, optional) in _PACKAGES.items():
        if package in sys.modules or find_spec(package):
            continue
        for name in (package, *(f"{package}.{module}" for module in modules)):
            module = sys.modules[name] = module_from_spec(ModuleSpec(name, None, is_package=True))
            vars(module)["BenchmarkFixture"] = BenchmarkFixture
            if "." in name:
                setattr(sys.modules[package], name.partition(".")[2], module)
        group = parser.getgroup(prefix)
        if prefix == "codspeed":
            group.addoption("--codspeed", action="store_true")
        kinds: list[dict[str, Any]] = [{"action": "store_true"}, {}, {"nargs": "?"}]
        for names, kind in zip((switches, valued, optional), kinds):
            for name in names.split():
                group.addoption(f"--{prefix}-{name}", **kind)


def allow_hooks(plugin: object, manager: pytest.PytestPluginManager) -> None:
    """A conftest may implement their hooks, which pytest would refuse as unknown."""
    for name in dir(plugin):
        if name.startswith(_HOOKS) and (hook := getattr(manager.hook, name, None)):
            for implementation in hook.get_hookimpls():
                implementation.optionalhook = True
