"""Running a file's suites."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from functools import partial
from types import AsyncGeneratorType, GeneratorType

from . import records
from .case import Case
from .harness import BadSetting, Harness
from .stage_runs import StageRuns
from .work import Work, settle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .work import Arguments

_FAILED, _BAD_INPUT, _NOTHING = 1, 2, 3
_GENERATOR, _ASYNC_GENERATOR = 0x20, 0x200  # inspect's flags; importing it would take 10 ms


def run(cases: list[Case]) -> int:
    try:
        harness = Harness()
        chosen = _chosen(cases, harness)
    except BadSetting as error:
        print(error, file=sys.stderr)
        return _BAD_INPUT
    pipelines: dict[str, StageRuns] = {}
    for case in chosen:
        measured, count = harness.turns.announce(case)
        if measured:
            harness.guard(case, partial(_measure, harness, case, count, pipelines))
    harness.count_allocations()
    for key, runs in pipelines.items():
        harness.summaries += [] if key in harness.failed else runs.summaries()
    # The launcher has heard of every failure, and a command's later files should still run.
    failed = bool(harness.failed) and not harness.turns.connected
    harness.write(cases)
    if not os.environ.get("BENCH_JSONL"):
        from .table import show

        if not chosen:
            print("no benchmark is selected" if cases else "no benchmark", file=sys.stderr)
            return _NOTHING
        show(list(harness.rows.values()), harness.summaries, list(harness.failed.values()))
    return _FAILED if failed else 0


def _chosen(cases: list[Case], harness: Harness) -> list[Case]:
    seen: dict[str, Case] = {}
    for case in cases:
        if seen.setdefault(case.name, case) is not case:
            raise BadSetting(f"{case.name} is defined twice")
    places = {case: place for case in seen.values() if (place := harness.place(case)) is not None}
    rows = sum(case.labels is None for case in places)
    if rows > records.MOST_ROWS and os.environ.get("BENCH_JSONL") and not harness.turns.connected:
        raise BadSetting(
            f"BENCH_JSONL can hold {records.MOST_ROWS} benchmarks, not {rows}; choose some with "
            "BENCH_FILTER or BENCH_SELECT, or let benchproof run the file"
        )
    return sorted(places, key=places.__getitem__)


def _measure(
    harness: Harness, case: Case, count: bool | None, pipelines: dict[str, StageRuns]
) -> None:
    if _flags(case.function) & (_GENERATOR | _ASYNC_GENERATOR):
        raise TypeError("calling a generator runs none of it; benchmark a function that drains it")
    with ExitStack() as stack:
        arguments: Arguments = ((), case.params)
        if case.setup:
            arguments = ((_set_up(case.setup, case, stack),), {})
        if case.labels is None:
            units = {
                unit: float(size(*arguments[0], **arguments[1]) if callable(size) else size)
                for unit, size in case.units.items()
            }
            work = Work(case.function, partial(_prepared, case, arguments), case.teardown, case.gc)
            counted = None if case.allocations == "none" else work
            if case.allocations == "prepare_owner":
                counted = work.owner(case.prepare, arguments)
            row = harness.measure(case, work, counted, count)
            work.result = None
            if units:
                row["units"] = records.plain(units)
        else:
            pipelines[case.key] = StageRuns(case, arguments)
            pipelines[case.key].measure(harness, count is not False)
        if case.setup:  # what it made is about to go
            harness.count_allocations()


def _flags(function: object) -> int:
    return int(getattr(getattr(function, "__code__", None), "co_flags", 0))


def _set_up(setup: Callable[..., Any], case: Case, stack: ExitStack) -> Any:
    made = settle(setup(**case.params))
    if isinstance(made, GeneratorType) and _flags(setup) & _GENERATOR:
        return stack.enter_context(contextmanager(lambda: made)())
    if isinstance(made, AsyncGeneratorType):

        async def advance() -> Any:
            async for value in made:
                return value

        stack.callback(lambda: settle(advance()))
        return settle(advance())
    return made


def _prepared(case: Case, arguments: Arguments) -> Arguments:
    if case.prepare is None:
        return arguments
    return (settle(case.prepare(*arguments[0], **arguments[1])),), {}
