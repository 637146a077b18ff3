"""Reading records that other producers wrote: keep what is usable, and default the rest."""

from functools import cache
from typing import Any, TypeVar, get_args, get_origin

import msgspec
from msgspec import NODEFAULT, Struct

from benchproof.model.wire.acquisition import INTERLEAVED, MOST_WORKLOADS, OWN_METHODS, Acquisition
from benchproof.model.wire.findings import OrderEffects

_S = TypeVar("_S", bound=Struct)
_fields = cache(msgspec.structs.fields)


def read_record(kind: type[_S], found: object) -> _S | None:
    """Read a record, or return None if it is no object or lacks a required field."""
    if not isinstance(found, dict):
        return None
    values = {}
    for field in _fields(kind):
        value = _read(field.type, found[field.name]) if field.name in found else NODEFAULT
        if value is not NODEFAULT:
            values[field.name] = value
        elif field.required:
            return None
    record = kind(**values)
    return record if _whole(record, found) else None


def _read(kind: Any, found: object) -> Any:
    if get_origin(kind) is list:
        if not isinstance(found, list):
            return NODEFAULT
        rows = (_read(get_args(kind)[0], row) for row in found)
        return [row for row in rows if row is not NODEFAULT]
    for option in (kind, *get_args(kind)):
        if isinstance(option, type) and issubclass(option, Struct):
            return read_record(option, found) or NODEFAULT
    try:
        return msgspec.convert(found, kind)
    except msgspec.ValidationError:
        return NODEFAULT


def _whole(record: Struct, found: dict[str, Any]) -> bool:
    """Whether the record is complete. Two kinds mean nothing in part, and so are dropped."""
    if isinstance(record, OrderEffects):
        return len(record.rows) == len(found["rows"]) <= MOST_WORKLOADS
    if isinstance(record, Acquisition) and not record.method.endswith(("blocked", *OWN_METHODS)):
        figures = (record.seed, record.repeat_count, record.selected_workloads, record.positions)
        return None not in figures and all(found.get(k) == v for k, v in INTERLEAVED.items())
    return True
