"""Opening a stored run, and recomputing it from its raw files."""

import os
from dataclasses import dataclass
from pathlib import Path

from benchproof.analysis.explained import explained
from benchproof.analysis.run_state import RunState
from benchproof.analysis.summary import analyse
from benchproof.analysis.view import Run
from benchproof.errors import FormatError, InvalidBenchmarkReduction, RunFolderError
from benchproof.measure.checkout.git import Git
from benchproof.model.analysis import Analysis
from benchproof.model.manifest import Manifest
from benchproof.runs.replay import replay, shard_manifests
from benchproof.store import layout
from benchproof.store.analysis_file import check_analysis
from benchproof.store.catalogue import find_run
from benchproof.store.evidence import captured, read_evidence
from benchproof.store.files import MIB, read_bounded
from benchproof.store.raw_files import RawFiles
from benchproof.store.reader import read_manifest, refuse_links_out
from benchproof.store.reduction.codec import parse_receipt
from benchproof.store.reduction.verify import relocate, verify_with
from benchproof.store.seal import Seal


@dataclass(frozen=True)
class Verification:
    run_id: str
    folder: Path
    processes: int
    receipts: int
    files: int


@dataclass(frozen=True)
class Verified:
    run_state: RunState
    analysis: Analysis
    counts: Verification


def open_run(name: str | os.PathLike[str], here: Path) -> tuple[Run, Verification]:
    folder, side = find_run(os.fspath(name), here, Git(here).commit_of)
    manifest = read_manifest(folder)
    if side not in manifest.sources:
        raise RunFolderError(f"{folder} holds one side only, and no {side}")
    done = verified(folder, manifest)
    return Run(done.run_state, side), done.counts


def verified(folder: Path, manifest: Manifest) -> Verified:
    """Check a run from the particular to the general, so that an error names the true culprit."""
    refuse_links_out(folder)
    seal = Seal(folder)
    files = len(seal.unchecked)
    seal.check(layout.MANIFEST)
    seal.check(layout.JOURNAL)
    played = replay(folder, manifest)
    processes = sum(len(round.processes) for round in played.rounds)
    receipts = _check_receipts(folder, manifest, played.results, seal)
    for file, digest in played.results.digests.items():
        seal.check(file, digest)
    if manifest.shards:
        shards = [verified(*shard) for shard in shard_manifests(folder, manifest).items()]
        played.run_state.join([shard.run_state for shard in shards])
        for counts in (shard.counts for shard in shards):
            seal.check(f"{counts.folder.relative_to(folder)}/{layout.DIGESTS}")
            processes, receipts = processes + counts.processes, receipts + counts.receipts
            files += counts.files
    analysis = analyse(played.run_state)
    if layout.EVIDENCE in seal.unchecked:
        seal.check(layout.EVIDENCE)
        evidence = read_evidence(folder)
        analysis = explained(analysis, evidence, manifest.workloads)
        for file in captured(evidence):
            seal.check(file)
    check_analysis(folder, analysis)
    seal.check(layout.ANALYSIS)
    seal.check_none_left()
    counts = Verification(manifest.run_id, folder, processes, receipts, files)
    return Verified(played.run_state, analysis, counts)


def _check_receipts(folder: Path, manifest: Manifest, results: RawFiles, seal: Seal) -> int:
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
    return len(batches)
