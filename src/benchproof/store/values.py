"""`values.json`: the values behind a comparison's rows, which its report draws."""

from pathlib import Path

import msgspec

from benchproof.errors import RunFolderError
from benchproof.model.details import SeriesName, Values
from benchproof.model.lines import NOT_JSON
from benchproof.store import layout
from benchproof.store.files import MIB, read_bounded, write_whole

_MOST_BYTES = 64 * MIB
_Listed = list[tuple[SeriesName, tuple[list[float], list[float]]]]


def write_values(folder: Path, values: Values) -> None:
    write_whole(folder / layout.VALUES, msgspec.json.encode(list(values.items())))


def read_values(folder: Path) -> Values:
    if not (path := folder / layout.VALUES).is_file() or path.is_symlink():
        return {}
    try:
        content = read_bounded(path, _MOST_BYTES, RunFolderError)
        return dict(msgspec.json.decode(content, type=_Listed))
    except NOT_JSON as error:
        raise RunFolderError(f"{path}: {error}") from None
