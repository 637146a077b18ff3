"""Which functions each file of the baseline's tests runs, kept for later checks against it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from benchproof.change.units import Unit
from benchproof.instruments.outline import last_name
from benchproof.measure.checkout.workspace import digest
from benchproof.model.tested import Coverage


class _Kept(msgspec.Struct):
    key: str
    processes: list[Coverage]


class Memory:
    def __init__(self, file: Path, key: str) -> None:
        """The key stands for the baseline's files and for how its tests are run."""
        self._file, self._key = file, key
        self.inbox = file.with_suffix(".new")
        """Each process of a whole pass adds a line of `Coverage`."""
        self.inbox.unlink(missing_ok=True)

    def keep(self) -> None:
        with suppress(OSError, msgspec.DecodeError):
            found = msgspec.json.Decoder(Coverage).decode_lines(self.inbox.read_bytes())
            self.inbox.write_bytes(msgspec.msgpack.encode(_Kept(self._key_of(found), found)))
            self.inbox.replace(self._file)

    def unreached(self, units: Sequence[Unit]) -> list[str]:
        """Return the files of tests that run none of the units. Any doubt gives none."""
        with suppress(OSError, msgspec.DecodeError):
            kept = msgspec.msgpack.decode(self._file.read_bytes(), type=_Kept)
            if kept.key == self._key_of(kept.processes):
                return unreached(kept.processes, units)
        return []

    def _key_of(self, processes: list[Coverage]) -> str:
        """The names in a folder of packages hold their versions."""
        folders = sorted({folder for one in processes for folder in one.packages})
        return digest(self._key, [sorted(os.listdir(folder)) for folder in folders])  # noqa: PTH208


def unreached(processes: Sequence[Coverage], units: Sequence[Unit]) -> list[str]:
    if any(unit.kind != "function" or unit.only_on or unit.at_import for unit in units):
        return []
    edited = {f"{unit.file} {last_name(unit.name)}" for unit in units}
    runs = [(file, edited.intersection(own)) for one in processes for file, own in one.ran.items()]
    reached = {file for file, own in runs if own}.union(*(one.unknown for one in processes))
    if "" in reached or edited.difference(*(own for _, own in runs)):
        return []
    return sorted({file for file, _ in runs} - reached - {""})
