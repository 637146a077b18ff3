"""The history's SQLite index. It holds nothing that the run folders do not."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from benchproof.errors import BenchproofError, RunFolderError
from benchproof.model.history import Indexed, StoredFigure
from benchproof.store import layout

_VERSION = 5
_WAIT_SECONDS = 120
_COLUMNS = StoredFigure.__struct_fields__
_TABLES = (
    "CREATE TABLE runs (folder BLOB PRIMARY KEY, stamp TEXT, git_commit TEXT, record BLOB)",
    f"CREATE TABLE figures (folder BLOB, {', '.join(f'[{name}]' for name in _COLUMNS)})",
    "CREATE INDEX figures_by_folder ON figures (folder)",
    f"PRAGMA user_version = {_VERSION}",
)

Summarise = Callable[[Path], tuple[Indexed, list[StoredFigure]]]


class Index:
    """The store's index, which is brought up to date and then read whole."""

    def __init__(self, home: Path, summarise: Summarise, rebuild: bool = False) -> None:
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
                for statement in _TABLES:
                    database.execute(statement)
            self.problems = list(self._update(database))
            runs: dict[str, tuple[bytes, Indexed]] = {}
            for folder, record in database.execute("SELECT folder, record FROM runs"):
                one = msgspec.json.decode(record, type=Indexed)
                runs.setdefault(one.run.run_id, (folder, one))  # a copy is no further evidence
            self.runs = sorted((one for _, one in runs.values()), key=lambda one: one.run.created)
            folders = {folder for folder, _ in runs.values()}
            rows = database.execute("SELECT * FROM figures")
            self.figures = [StoredFigure(*row[1:]) for row in rows if row[0] in folders]
            database.execute("COMMIT")

    def _update(self, database: sqlite3.Connection) -> Iterator[str]:
        known = dict(database.execute("SELECT folder, stamp FROM runs"))
        folders = {bytes(Path(f.parent.name)): f.parent for f in self._shelf.glob("*/run.json")}
        stamps = {name: _stamp(folder) for name, folder in folders.items()}
        for name in (name for name, stamp in known.items() if stamps.get(name) != stamp):
            database.execute("DELETE FROM runs WHERE folder = ?", (name,))
            database.execute("DELETE FROM figures WHERE folder = ?", (name,))
        for name in (name for name in sorted(folders) if known.get(name) != stamps[name]):
            try:
                indexed, figures = self._summarise(folders[name])
            except (BenchproofError, OSError) as error:  # one must not hide the others
                yield str(error)
                continue
            record = (name, stamps[name], indexed.run.commit, msgspec.json.encode(indexed))
            database.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", record)
            database.executemany(
                f"INSERT INTO figures VALUES (?{', ?' * len(_COLUMNS)})",
                ((name, *astuple(figure)) for figure in figures),
            )


def _stamp(folder: Path) -> str:
    files = (folder / name for name in (layout.MANIFEST, layout.ANALYSIS, layout.DIGESTS))
    return repr([(s.st_size, s.st_ctime_ns) for s in (f.stat() for f in files if f.exists())])
