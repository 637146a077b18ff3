"""Finding the benchmarks of an asv suite, by asking asv's own runner."""

from __future__ import annotations

import importlib
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from itertools import product
from types import ModuleType
from typing import Any, NamedTuple

from .allocations import LIBRARIES


class Found(NamedTuple):
    full_name: str
    """The name as asv spells it, and as `--bench` matches it."""
    module: str
    folder: str
    benchmark: str
    """The name without the parameters."""
    place: int
    """The parameters' place among all their combinations."""
    kind: str

    @property
    def name(self) -> str:
        """Return the name within the module."""
        return self.full_name[len(self.module) + bool(self.module) :]

    def anew(self, attributes: dict[str, Any]) -> Any:
        """Return asv's object for it, with a new instance of its class."""
        made = _runner().get_benchmark_from_name(self.folder, self.benchmark, attributes)
        made.set_param_idx(self.place)
        return made


def discover(
    folder: str, wanted: Callable[[str], bool], broken: dict[str, Exception]
) -> Iterator[Found]:
    """Only `wanted` modules are imported. Those that cannot be are added to `broken`."""
    runner = _runner()
    sys.path.insert(0, os.path.dirname(folder))
    runner.disc_modules = lambda package, **_: _modules(package, wanted, broken)
    for one in runner.disc_benchmarks(folder):
        module = one._attr_sources[-1].__name__.partition(".")[2]
        module = one.name.rpartition(".")[0] if hasattr(one.func, "benchmark_name") else module
        kind = type(one).__name__.lower().replace("benchmark", "")
        for place, labels in enumerate(product(*map(_labels, one._params))):
            name = one.name + f"({', '.join(labels)})" * bool(labels)
            yield Found(name, module, folder, one.name, place, kind)


def _labels(values: list[Any]) -> list[str]:
    """Every process must agree on them, and asv's own keep an address that lies inside a value."""
    root = os.environ.get("BENCHPROOF_ROOT", "\0") + os.sep
    labels = [re.sub(r" at 0x[0-9a-fA-F]+", "", repr(v)).replace(root, "") for v in values]
    return [
        f"{label} ({labels[:at].count(label)})" if labels.count(label) > 1 else label
        for at, label in enumerate(labels)
    ]


def _modules(
    name: str, wanted: Callable[[str], bool], broken: dict[str, Exception]
) -> Iterator[ModuleType]:
    try:
        module = importlib.import_module(name)
    except Exception as error:
        broken[name.partition(".")[2] or name] = error
        return
    yield module
    for inner in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
        if inner.ispkg or wanted(inner.name.partition(".")[2]):
            yield from _modules(inner.name, wanted, broken)


def _runner() -> Any:
    """Borrow benchproof's release, so that the measured Python needs none and any will do."""
    for name in {"pympler", "asv_runner"} - sys.modules.keys():
        if (spec := PathFinder.find_spec(name, [os.environ[LIBRARIES]])) and spec.loader:
            sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
    return importlib.import_module("asv_runner.discovery")
