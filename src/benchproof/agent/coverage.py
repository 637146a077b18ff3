"""Noting which of the project's functions each file of tests runs, as `Coverage` describes it."""

from __future__ import annotations

import _thread
import os
import sys
from collections.abc import Iterable

from . import records
from .effects import STARTS_A_PROCESS
from .ledger import Charges, ledger


class CoverageLog:
    def __init__(self) -> None:
        self._ran: dict[str, dict[int, object]] = {}
        self._unknown: set[str] = set()
        self._root = ledger.root + os.sep

    def add(self, file: str, codes: list[object], charges: Charges, failed: bool = False) -> None:
        file = file.replace(self._root, "", 1)
        self._ran.setdefault(file, {}).update(zip(map(id, codes), codes))
        runs_more = STARTS_A_PROCESS in charges.marks or _thread._count()
        if failed or runs_more or not charges.knows_its_codes:
            self._unknown.add(file)

    def write(self, path: str) -> None:
        packages = [one for one in sys.path if one.endswith("-packages") and os.path.isdir(one)]
        ran = {file: self._names(codes.values()) for file, codes in self._ran.items()}
        records.append(path, [{"ran": ran, "unknown": list(self._unknown), "packages": packages}])

    def _names(self, codes: Iterable[object]) -> list[str]:
        places = ((getattr(one, "co_filename", ""), getattr(one, "co_name", "")) for one in codes)
        return [f"{p[len(self._root) :]} {name}" for p, name in places if p.startswith(self._root)]
