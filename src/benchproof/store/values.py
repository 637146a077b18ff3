"""`values.json`: the values behind a comparison's rows, which its report draws."""

from pathlib import Path

import msgspec

from benchproof.model.details import SeriesName, Values
from benchproof.store import layout
from benchproof.store.files import read_json, write_whole

_Listed = list[tuple[SeriesName, tuple[list[float], list[float]]]]


def write_values(folder: Path, values: Values) -> None:
    write_whole(folder / layout.VALUES, msgspec.json.encode(list(values.items())))


def read_values(folder: Path) -> Values:
    if not (path := folder / layout.VALUES).is_file() or path.is_symlink():
        return {}
    return dict(read_json(path, _Listed))
