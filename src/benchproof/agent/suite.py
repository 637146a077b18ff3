"""Declaring benchmarks."""

from __future__ import annotations

import sys
from itertools import product

from .case import Case
from .pipeline import check_labels

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, NoReturn, TypeVar

    from .case import Attribution, Labels, Step

    Function = TypeVar("Function", bound=Step)

_ATTRIBUTIONS = ("sample_call", "prepare_owner", "none")


class Suite:
    """A named group of benchmarks. Each is reported as `suite/name`."""

    def __init__(self, name: str) -> None:
        if not name.strip() or not name.isprintable():
            raise ValueError(f"{name!r} cannot be the name of a suite")
        self.name = name
        self._cases: dict[str, Case] = {}

    def benchmark(
        self,
        function: Step | None = None,
        /,
        *,
        name: str | None = None,
        params: Mapping[str, Iterable[object]] | None = None,
        setup: Step | None = None,
        prepare: Step | None = None,
        teardown: Step | None = None,
        units: Mapping[str, float | Step] | None = None,
        allocations: Attribution | None = None,
        gc: bool = False,
        warmup: float = 0,
        min_time: float | None = None,
    ) -> Step:
        """A decorator, with or without arguments, that adds a function and returns it as it is.

        `setup` runs once and `prepare` before each sample. Of `setup`, `prepare` and the function,
        the first gets the parameters as keywords, and each other the result of the one before.
        `teardown` runs after each sample, with the function's arguments.
        """
        if allocations is not None and allocations not in _ATTRIBUTIONS:
            raise ValueError(f"allocations must be one of {_ATTRIBUTIONS}, not {allocations!r}")

        def add(function: Function) -> Function:
            for case in self._add(function, name, params, setup, gc, warmup, min_time):
                case.prepare, case.teardown = prepare, teardown
                case.units, case.allocations = units or {}, allocations or "sample_call"
                case.insists = allocations is not None
            return function

        return add if function is None else add(function)

    def pipeline(
        self,
        function: Step | None = None,
        /,
        *,
        name: str | None = None,
        params: Mapping[str, Iterable[object]] | None = None,
        setup: Step | None = None,
        size: Callable[[Any], int] | None = None,
        leading: Labels | None = None,
        trailing: Labels | None = None,
        gc: bool = False,
        warmup: float = 0,
        min_time: float | None = None,
    ) -> Step:
        """Like `benchmark`, for a function that times its own stages.

        It is called once for each sample, with a `Stages` as its first argument. `size` measures
        what a pass takes and returns.
        """
        labels = (leading or {}, trailing or {})
        check_labels([*labels[0], *labels[1]])

        def add(function: Function) -> Function:
            for case in self._add(function, name, params, setup, gc, warmup, min_time):
                case.size, case.labels = size, labels
                case.insists = True
            return function

        return add if function is None else add(function)

    def _add(
        self,
        function: Step,
        name: str | None,
        params: Mapping[str, Iterable[object]] | None,
        setup: Step | None,
        gc: bool,
        warmup: float,
        min_time: float | None,
    ) -> list[Case]:
        """Add a case for each point of the parameters, with what benchmarks and pipelines share."""
        name = name or getattr(function, "__name__", "")
        if not callable(function) or not name.strip():
            raise TypeError(f"{function!r} is no function with a name; give one as name=")
        axes = [_labelled(key, values) for key, values in (params or {}).items()]
        cases = []
        for point in product(*axes):
            suffix = ",".join(label for label, _ in point)
            case = Case(self.name, f"{name}[{suffix}]" if point else name, function)
            case.params = {key: point[at][1] for at, key in enumerate(params or ())}
            if self._cases.setdefault(case.id, case) is not case:
                raise ValueError(f"{case.name} is defined twice; give one another name=")
            case.setup, case.gc = setup, gc
            case.warmup, case.min_time = _seconds(warmup), min_time and _seconds(min_time)
            cases.append(case)
        return cases


def _seconds(value: float) -> float:
    if not isinstance(value, (int, float)) or not 0 <= value < 1e6:
        raise ValueError(f"warmup and min_time are numbers of seconds, not {value!r}")
    return value


def _labelled(key: str, values: Iterable[object]) -> list[tuple[str, object]]:
    """Labels must be the same in every process, so none comes from an object's repr."""
    if isinstance(values, (str, bytes, set, frozenset)) or not hasattr(values, "__iter__"):
        raise TypeError(f"the values of {key!r} must be a list, or a dict from label to value")
    if isinstance(values, dict):
        labelled = [(f"{key}={label}", value) for label, value in values.items()]
    else:
        labelled = [(f"{key}={_label(value, at)}", value) for at, value in enumerate(values)]
    if not labelled:
        raise ValueError(f"the parameter {key!r} has no values")
    return labelled


def _label(value: object, index: int) -> str:
    plain = value is None or isinstance(value, (str, int, float))
    if plain and len(str(value)) <= 60:
        return str(value)
    return getattr(value, "__name__", f"#{index}").replace("<lambda>", f"#{index}")


def main(*suites: Suite) -> NoReturn:
    """Run the suites and exit: with 1 if a benchmark failed, and 3 if there was none to run."""
    from .runner import run

    if not suites:
        raise TypeError("name the suites to run, as in main(suite)")
    sys.exit(run([case for suite in suites for case in suite._cases.values()]))
