"""The names of things in the store and in a run folder."""

from pathlib import Path

STORE = ".benchproof"
RUNS = "runs"

MANIFEST = "run.json"
JOURNAL = "journal.jsonl"
ANALYSIS = "analysis.json"


def store_home(folder: Path) -> Path:
    """The root of the repository around `folder`, so that a project has one store; else `folder`."""
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), folder)
