"""Finding the benchmarks of an asv suite, by asv's rules."""

from __future__ import annotations

import importlib
import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from itertools import product
from types import ModuleType
from typing import Any, NamedTuple

_KIND = re.compile(r"(time|timeraw|peakmem|mem|track)_.|(Time|Timeraw|PeakMem|Mem|Track)[A-Z_].")


class Found(NamedTuple):
    kind: str
    module: str
    name: str
    """The name within the module, with the parameters."""
    owner: Any
    """The benchmark's class, or else its module."""
    attribute: str
    values: tuple[Any, ...]
    home: ModuleType

    @property
    def full_name(self) -> str:
        """Return the name as asv spells it, and as `--bench` matches it."""
        return f"{self.module}.{self.name}" if self.module else self.name

    def sources(self) -> list[Any]:
        """Return its function, then where else its settings may be. A class gets a new instance."""
        if self.owner is self.home:
            return [getattr(self.home, self.attribute), self.home]
        instance = self.owner()
        return [getattr(instance, self.attribute), instance, self.home]


def setting(sources: Sequence[Any], name: str, default: Any = None) -> Any:
    return next((v for v in (getattr(s, name, None) for s in sources) if v is not None), default)


def hooks(sources: Sequence[Any], name: str) -> list[Callable[..., Any]]:
    """Find hooks in any letter case, so that `setUp` serves too. The function's own is first."""
    found = (getattr(s, key) for s in sources for key in dir(s) if key.lower() == name)
    return [hook for hook in found if hook is not None]


def discover(
    folder: str, wanted: Callable[[str], bool], broken: dict[str, Exception]
) -> Iterator[Found]:
    """Only `wanted` modules are imported. Those that cannot be are added to `broken`."""
    parent, package = os.path.split(os.path.abspath(folder))
    sys.path.insert(0, parent)
    if "asv_runner" not in sys.modules and not find_spec("asv_runner"):
        _stand_in()
    for module in _modules(package, wanted, broken):
        for key, value in list(vars(module).items()):
            if key.startswith("_"):
                continue
            if inspect.isclass(value) and not inspect.isabstract(value):
                for name, member in inspect.getmembers(value):
                    if inspect.isfunction(member) or inspect.ismethod(member):
                        yield from _found(module, value, name, f"{value.__name__}.{name}")
            elif inspect.isfunction(value):
                yield from _found(module, module, key, value.__name__)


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


def _found(home: ModuleType, owner: Any, attribute: str, name: str) -> Iterator[Found]:
    function, module = getattr(owner, attribute), home.__name__.partition(".")[2]
    if chosen := getattr(function, "benchmark_name", None):
        module, _, name = chosen.rpartition(".")
    kind = _KIND.match(name if chosen else attribute)
    if not kind or getattr(function, "skip_benchmark", False):
        return
    bare = Found((kind[1] or kind[2]).lower(), module, name, owner, attribute, (), home)
    sources = bare.sources()
    axes = list(setting(sources, "params", []))
    axes = [axes] if axes and not isinstance(axes[0], (tuple, list)) else axes
    for point in product(*(_labelled(list(axis)) for axis in axes)):
        values = tuple(value for _, value in point)
        if values not in setting(sources, "skip_params", ()):
            labels = f"({', '.join(label for label, _ in point)})" if axes else ""
            yield bare._replace(name=name + labels, values=values)


def _labelled(values: list[Any]) -> list[tuple[str, Any]]:
    """Label values without addresses or the side's folder, so that every process agrees."""
    root = os.environ.get("BENCHPROOF_ROOT", "\0") + os.sep
    labels = [re.sub(r" at 0x[0-9a-fA-F]+", "", repr(v)).replace(root, "") for v in values]
    return [
        (f"{label} ({labels[:at].count(label)})" if labels.count(label) > 1 else label, values[at])
        for at, label in enumerate(labels)
    ]


def _stand_in() -> None:
    """Provide the marks that a suite may import from asv's runner, where that is not installed."""

    def marking(**marks: Any) -> Callable[[Any], Any]:
        def mark(target: Any) -> Any:
            for name, value in marks.items():
                setattr(target, name, value)
            return target

        return mark

    def parameterize(named: dict[str, Any]) -> Callable[[Any], Any]:
        return marking(params=[list(axis) for axis in named.values()], param_names=list(named))

    for name in ("asv_runner", "asv_runner.benchmarks", "asv_runner.benchmarks.mark"):
        module = sys.modules[name] = ModuleType(name)
        parent, _, own = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], own, module)
    vars(module).update(
        SkipNotImplemented=type("SkipNotImplemented", (NotImplementedError,), {}),
        benchmark=marking,
        parameterize=parameterize,
        parameterize_class_with=parameterize,
        parameterize_func_with=parameterize,
        skip_benchmark=marking(skip_benchmark=True),
        skip_benchmark_if=lambda condition: marking(skip_benchmark=condition),
        skip_for_params=lambda points: marking(skip_params=points),
        skip_params_if=lambda points, condition: marking(skip_params=points if condition else []),
    )
