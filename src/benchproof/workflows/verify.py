"""`verify`: recompute a stored run from its raw files."""

import os
from dataclasses import dataclass
from pathlib import Path

from benchproof.analysis.explained import explained
from benchproof.analysis.ledger import Ledger
from benchproof.analysis.summary import analyse
from benchproof.analysis.view import Run
from benchproof.errors import FormatError, InvalidBenchmarkReduction, RunFolderError
from benchproof.measure.checkout.git import Git
from benchproof.model.journal import Import, Round
from benchproof.store import layout
from benchproof.store.analysis_file import check_analysis
from benchproof.store.catalogue import find_run
from benchproof.store.evidence import captured, read_evidence
from benchproof.store.files import MIB, read_bounded
from benchproof.store.reader import read_journal, read_manifest
from benchproof.store.reduction.codec import parse_receipt
from benchproof.store.reduction.verify import relocate, verify_with
from benchproof.store.results import Results
from benchproof.store.seal import Seal


@dataclass(frozen=True)
class Verification:
    """What was checked."""

    run_id: str
    folder: Path
    processes: int
    receipts: int
    files: int


def verify(run: str | os.PathLike[str], *, directory: str | os.PathLike[str] = ".") -> Verification:
    """Check every digest, receipt and figure of a stored run. Raises on the first that fails."""
    return open_run(run, Path(directory).resolve(strict=True))[1]


def open_run(name: str | os.PathLike[str], here: Path) -> tuple[Run, Verification]:
    """The checks go from the particular to the general, so that an error names the true culprit."""
    folder, side = find_run(os.fspath(name), here, Git(here).commit_of)
    manifest = read_manifest(folder)
    if side not in manifest.sources:
        raise RunFolderError(f"{folder} holds one side only, and no {side}")
    seal = Seal(folder)
    seal.check(layout.MANIFEST)
    seal.check(layout.JOURNAL)
    ledger, results, processes = Ledger(manifest), Results(folder, manifest), 0
    for event in read_journal(folder, manifest):
        readings = None
        if isinstance(event, Import):
            ledger.add_import(event, results.imported(event))
        if isinstance(event, Round):
            readings = results.read(event)
            processes += len(event.processes)
        ledger.add(event, readings)

    batches = list(results.batches())
    for batch in batches:
        path = folder / batch.file
        content = read_bounded(path, 64 * MIB, InvalidBenchmarkReduction)
        try:
            receipt = relocate(parse_receipt(content), manifest.root, folder)
            verify_with(results.evidence, receipt, batch.executions, manifest.domain)
        except FormatError as error:
            raise type(error)(f"{path}: {error}") from None
        seal.check(batch.file)
    for file, digest in results.digests.items():
        seal.check(file, digest)
    analysis, added = analyse(ledger), []
    if layout.EVIDENCE in seal.unchecked:
        seal.check(layout.EVIDENCE)
        evidence = read_evidence(folder)
        analysis = explained(analysis, evidence, manifest.workloads)
        added = [layout.EVIDENCE, *captured(evidence)]
        for file in added[1:]:
            seal.check(file)
    check_analysis(folder, analysis)
    seal.check(layout.ANALYSIS)
    seal.check_none_left()
    files = 3 + len(batches) + len(results.digests) + len(added)
    return Run(ledger, side), Verification(manifest.run_id, folder, processes, len(batches), files)
