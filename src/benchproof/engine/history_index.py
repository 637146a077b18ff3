"""The history's index, brought up to date with the stored runs."""

from pathlib import Path

import msgspec

from benchproof.analysis.figures import figures
from benchproof.analysis.summary import analyse
from benchproof.cluster.shards import plan_digest
from benchproof.engine.replay import replay
from benchproof.errors import RunFolderError
from benchproof.model.history import Figure, Indexed, StoredRun
from benchproof.report.command import arguments_for
from benchproof.store import layout
from benchproof.store.analysis_file import read_analysis
from benchproof.store.index import Index
from benchproof.store.reader import is_sealed, read_manifest, refuse_links_out


def open_index(home: Path, rebuild: bool = False) -> Index:
    return Index(home, _summarise, rebuild)


def _summarise(folder: Path) -> tuple[Indexed, list[Figure]]:
    manifest, analysis = read_manifest(folder), None
    if is_sealed(folder):
        refuse_links_out(folder)
        if (analysis := read_analysis(folder)) is None:
            raise RunFolderError(f"{folder} has no readable {layout.ANALYSIS}")
        if any(one.higher_is_better is None and one.benchmark for one in analysis.measurements):
            analysis = analyse(replay(folder, manifest).run_state)  # the raw files do say
    sources, finished = manifest.sources, bool(analysis and analysis.stopped == "finished")
    indexed = Indexed(
        run=StoredRun(
            run_id=manifest.run_id,
            folder=f"{layout.STORE}/{layout.RUNS}/{folder.name}",
            kind=manifest.kind,
            created=manifest.created,
            label=manifest.label,
            commit=sources["candidate"].commit,
            uncommitted=sources["candidate"].uncommitted,
            baseline_commit=sources["baseline"].commit if "baseline" in sources else None,
            host=manifest.host.hostname or "an unknown host",
        ),
        finished=finished,
        trees={side: s.identity.partition("(")[0] for side, s in sources.items() if s.identity},
        machine=msgspec.json.encode((manifest.host, manifest.optimize)).decode(),
        arguments={entry.name: arguments_for(entry) for entry in manifest.workloads},
        plan=plan_digest(manifest),
    )
    # A shard counts as part of the whole that `merge` makes.
    counts = analysis and not manifest.shard
    return indexed, list(figures(analysis, manifest.run_id)) if analysis and counts else []
