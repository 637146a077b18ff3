"""Structured rows: each line of a raw file, wrapped with where it came from."""

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import UNSET, Raw, Struct

from benchproof import errors
from benchproof.model.lines import NOT_JSON, json_object, numbered, same_json

SCHEMA = "tiny.profiling.structured/v1"
KINDS = {"suite": "bench_jsonl", "summary": "summary_jsonl"}


class _Source(Struct):
    kind: str
    path: Any = None
    line: Any = None


class _Wrapper(Struct, kw_only=True):
    schema: Any = UNSET
    source: _Source
    row: Raw = msgspec.field(default_factory=Raw)


_decode = msgspec.json.Decoder(_Wrapper).decode


def wrap(raw: bytes, path: str, kind: str) -> bytes:
    """Rows are copied byte for byte, so that no number is ever rounded on the way."""
    return msgspec.json.Encoder().encode_lines(
        _Wrapper(schema=SCHEMA, source=_Source(kind, path, number), row=Raw(line))
        for number, line in numbered(raw)
    )


def check_wrappers(
    content: bytes, name: str, raw: bytes, path: str, kind: str, required: Collection[int]
) -> None:
    """`path` is the raw file's as the wrappers spell it; `required` are its lines that need one."""
    lines, previous = dict(numbered(raw)), 0
    wrappers = _wrappers(content, name, kind)
    for number, spelled, line, row in wrappers:
        problem = None
        if spelled != path:
            problem = f"it wraps {spelled}, not {path}"
        elif line <= previous:
            problem = f"line {line} is wrapped out of order"
        elif line not in lines:
            problem = f"line {line} of the raw file holds no row"
        elif row != lines[line] and not _same_row(row, lines[line]):
            problem = f"its row is not line {line} of {path}"
        if problem:
            raise errors.StructuredBenchmarkMismatch(f"{name}:{number}: {problem}")
        previous = line
    if missing := set(required) - {line for _, _, line, _ in wrappers}:
        raise errors.StructuredBenchmarkMismatch(
            f"{name}: line {min(missing)} of {path} has no wrapper"
        )


def _same_row(one: bytes, other: bytes) -> bool:
    """Two rows that cannot be read are not thereby alike."""
    return (record := json_object(one)) is not None and same_json(record, json_object(other))


def _wrappers(content: bytes, name: str, kind: str) -> list[tuple[int, str, int, bytes]]:
    """List each wrapper's own line, the path and the line that it names, and its row."""
    found = []
    for number, text in numbered(content):
        try:
            wrapper = _decode(text)
        except NOT_JSON as error:
            raise errors.InvalidStructuredBenchmarkRows(f"{name}:{number}: {error}") from None
        source, row = wrapper.source, bytes(wrapper.row)
        if source.kind != kind:
            continue
        if not isinstance(wrapper.schema, str) or not wrapper.schema.startswith("tiny.profiling."):
            raise errors.UnverifiedBenchmarkRow(f"{name}:{number}: `schema` must be {SCHEMA}")
        if type(source.path) is not str or type(source.line) is not int or row[:1] != b"{":
            raise errors.InvalidStructuredBenchmarkRows(
                f"{name}:{number}: a wrapper needs `source.path`, `source.line` and `row`"
            )
        found.append((number, source.path, source.line, row))
    return found
