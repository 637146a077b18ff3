"""Adding `evidence.json` and its captures to a finished run."""

import re
import shutil
from pathlib import Path

from benchproof.errors import RunFolderError
from benchproof.model.analysis import Analysis
from benchproof.model.evidence import Evidence
from benchproof.store import layout, seal
from benchproof.store.files import encode, read_json, write_whole
from benchproof.store.writer import write_analysis

_CAPTURE = re.compile(rf"{layout.CAPTURES}/\d+/\w[\w.-]*")


def captured(evidence: Evidence) -> list[str]:
    return [
        name for one in evidence.explanations for capture in one.captures for name in capture.files
    ]


def read_evidence(folder: Path) -> Evidence:
    path = folder / layout.EVIDENCE
    evidence = read_json(path, Evidence)
    if stray := [name for name in captured(evidence) if not _CAPTURE.fullmatch(name)]:
        raise RunFolderError(f"{path}: {stray[0]!r} is not the name of a capture")
    return evidence


def add_evidence(folder: Path, staged: Path, evidence: Evidence, analysis: Analysis) -> None:
    """Replace any earlier evidence of the run. The captures lie under `staged`."""
    replaced = (layout.ANALYSIS, layout.EVIDENCE, f"{layout.CAPTURES}/")
    digests = seal.Seal(folder).unchecked
    kept = {name: digest for name, digest in digests.items() if not name.startswith(replaced)}
    (folder / layout.DIGESTS).unlink()  # killed in between, it is unfinished and not damaged
    shutil.rmtree(folder / layout.CAPTURES, ignore_errors=True)
    if (staged / layout.CAPTURES).exists():
        shutil.move(staged / layout.CAPTURES, folder / layout.CAPTURES)
    write_whole(folder / layout.EVIDENCE, encode(evidence))
    write_analysis(folder, analysis)
    seal.write(folder, [layout.EVIDENCE, layout.ANALYSIS, *captured(evidence)], kept)
