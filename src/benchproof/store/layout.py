"""The names of things in the store and in a run folder. No user's text is ever part of one."""

from pathlib import Path

from benchproof.model.journal import ResultKind
from benchproof.model.manifest import Side

STORE = ".benchproof"
RUNS = "runs"
COMPARISONS = "comparisons"
BISECTIONS = "bisections"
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

# One letter each, so that both sides get paths, and so environments, of one length.
_LETTERS = {"baseline": "a", "candidate": "b"}


def store_home(folder: Path) -> Path:
    """The root of the repository around `folder`, so that a project has one store; or `folder`."""
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), folder)


def shelf(home: Path, name: str) -> Path:
    return home / STORE / name


def shard_folder(index: int) -> str:
    return f"{SHARDS}/{index}"


def raw_file(workload: int, round: int, side: Side, kind: ResultKind) -> str:
    return f"{RAW}/{workload}-{round:04}-{_LETTERS[side]}.{kind}.jsonl"


def results_file(workload: int, round: int, side: Side) -> str:
    """Another tool's results in our own terms."""
    return f"{RAW}/{workload}-{round:04}-{_LETTERS[side]}.results.json"


def output_file(results: str) -> str:
    """The same as the tool wrote them."""
    return results.removesuffix("results.json") + "output"


def printed_file(output: Path) -> Path:
    return output.with_suffix(".printed")


def structured_file(raw: str) -> str:
    return raw.removesuffix("jsonl") + "structured.jsonl"


def receipt_file(workload: int, side: Side, part: int) -> str:
    return f"{RECEIPTS}/{workload}-{_LETTERS[side]}-{part}.json"
