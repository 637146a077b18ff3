"""tinybench's results, from `bench.tasks.map(({ name, result }) => ({ name, result }))`."""

from typing import Any

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.importers.quantities import number, quantity

_Record = dict[str, Any]


def _result(task: object) -> _Record:
    """Return a task's result, whose fields may also stand beside the name."""
    inner = task.get("result", task) if isinstance(task, dict) else None
    return inner if isinstance(inner, dict) else {}


def _lists(document: Document) -> list[list[object]]:
    lists = (one for one in document.json if isinstance(one, list))
    return [one for one in lists if any({"period", "totalTime"} <= _result(t).keys() for t in one)]


def _read(document: Document, out: Collector) -> None:
    for task in (t for tasks in _lists(document) for t in document.typed(tasks, list[_Record])):
        if not isinstance(task.get("name"), str):
            raise document.error("a tinybench result has no `name`; write each task's beside it")
        name, result = out.distinct(task["name"]), _result(task)
        latency = document.typed(result.get("latency", result), _Record)
        add_task(name, None if "error" in result else latency.get("mean"), latency.get("moe"), out)


def add_task(name: str, milliseconds: object, margin: object, out: Collector) -> None:
    """Add a task's mean time and margin of error. vitest runs tinybench, and so has them too."""
    mean, reach = number(milliseconds), number(margin)
    if mean is None:
        out.fail(name, "it has no time, as when it throws")
    else:
        span = None if reach is None else (mean - reach, mean + reach)
        out.add(name, quantity("ms"), mean, span=span)


FORMAT = Format(name="tinybench", recognises=_lists, read=_read)
