"""The history's SQLite index. It holds nothing that the run folders do not."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from benchproof.errors import BenchproofError, RunFolderError
from benchproof.model.history import Indexed, StoredFigure
from benchproof.store import layout

_VERSION = 8
_WAIT_SECONDS = 120

Summary = tuple[Indexed, list[StoredFigure]]


class Index:
    """The store's index, which is brought up to date and then read whole."""

    def __init__(self, home: Path, summarise: Callable[[Path], Summary], rebuild: bool) -> None:
        self._shelf, self._summarise = layout.shelf(home, layout.RUNS), summarise
        self.runs: list[Indexed] = []
        self.figures: list[StoredFigure] = []
        self.problems: list[str] = []
        """Why some folders were left out."""
        path = layout.shelf(home, layout.INDEX)
        if not self._shelf.is_dir():
            return
        if rebuild or path.is_symlink():
            path.unlink(missing_ok=True)
        try:
            self._load(path)
        except (sqlite3.Error, msgspec.DecodeError):
            path.unlink(missing_ok=True)  # damaged, or of another release
            try:
                self._load(path)
            except sqlite3.Error as error:
                raise RunFolderError(f"{path}: {error}") from None

    def _load(self, path: Path) -> None:
        with closing(
            sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
        ) as database:
            database.execute("BEGIN IMMEDIATE")
            if database.execute("PRAGMA user_version").fetchone() != (_VERSION,):
                database.execute("CREATE TABLE runs (folder BLOB PRIMARY KEY, stamp, summary)")
                database.execute(f"PRAGMA user_version = {_VERSION}")
            self.problems = list(self._update(database))
            runs: dict[str, Summary] = {}
            for (record,) in database.execute("SELECT summary FROM runs"):
                summary = msgspec.msgpack.decode(record, type=Summary)
                runs.setdefault(summary[0].run.run_id, summary)  # a copy is no further evidence
            database.execute("COMMIT")
        self.runs = sorted((one for one, _ in runs.values()), key=lambda one: one.run.created)
        self.figures = [figure for _, figures in runs.values() for figure in figures]

    def _update(self, database: sqlite3.Connection) -> Iterator[str]:
        known = dict(database.execute("SELECT folder, stamp FROM runs"))
        folders = {bytes(Path(f.parent.name)): f.parent for f in self._shelf.glob("*/run.json")}
        stamps = {name: _stamp(folder) for name, folder in folders.items()}
        for name in (name for name, stamp in known.items() if stamps.get(name) != stamp):
            database.execute("DELETE FROM runs WHERE folder = ?", (name,))
        for name in (name for name in sorted(folders) if known.get(name) != stamps[name]):
            try:
                summary = msgspec.msgpack.encode(self._summarise(folders[name]))
            except (BenchproofError, OSError) as error:  # one must not hide the others
                yield str(error)
                continue
            database.execute("INSERT INTO runs VALUES (?, ?, ?)", (name, stamps[name], summary))


def _stamp(folder: Path) -> str:
    files = (folder / name for name in (layout.MANIFEST, layout.ANALYSIS, layout.DIGESTS))
    return repr([(s.st_size, s.st_ctime_ns) for s in (f.stat() for f in files if f.exists())])
