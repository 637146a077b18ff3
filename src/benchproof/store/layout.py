"""The names of things in the store and in a run folder. No user's text is ever part of one."""

from pathlib import Path

from benchproof.model.manifest import Side

STORE = ".benchproof"
RUNS = "runs"
COMPARISONS = "comparisons"
BISECTIONS = "bisections"
PROFILES = "profiles"
INDEX = "history.sqlite"

MANIFEST = "run.json"
JOURNAL = "journal.jsonl"
ANALYSIS = "analysis.json"
DIGESTS = "digests.json"
EVIDENCE = "evidence.json"
VALUES = "values.json"
RAW = "raw"
RECEIPTS = "receipts"
CAPTURES = "captures"
SHARDS = "shards"

_LETTERS = {"baseline": "a", "candidate": "b"}


def store_home(folder: Path) -> Path:
    """Return the repository's root, so that a project has one store, or else `folder` itself."""
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), folder)


def shelf(home: Path, name: str) -> Path:
    return home / STORE / name


def shard_folder(index: int) -> str:
    return f"{SHARDS}/{index}"


def raw_file(workload: int, round: int, side: Side, part: str) -> str:
    """`results` are another tool's in our own terms, and `output` is as it wrote them."""
    ending = {"results": "results.json", "output": "output"}.get(part, f"{part}.jsonl")
    return f"{RAW}/{workload}-{round:04}-{_LETTERS[side]}.{ending}"


def structured_file(raw: str) -> str:
    return raw.removesuffix("jsonl") + "structured.jsonl"


def receipt_file(workload: int, side: Side, part: int) -> str:
    return f"{RECEIPTS}/{workload}-{_LETTERS[side]}-{part}.json"
