"""The history's index, brought up to date with the stored runs."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchproof.analysis.figures import figures, fully_tested, lacks
from benchproof.analysis.summary import analyse
from benchproof.cluster.shards import plan_digest
from benchproof.errors import BenchproofError, RunFolderError
from benchproof.model.bisection import Bisection
from benchproof.model.history import Indexed, Lack, StoredFigure, StoredRun
from benchproof.model.manifest import Check, Manifest
from benchproof.report.command import arguments_for
from benchproof.runs.replay import replay
from benchproof.store import layout
from benchproof.store.analysis_file import read_analysis
from benchproof.store.index import Index
from benchproof.store.reader import is_sealed, read_manifest, refuse_links_out


def open_index(home: Path, rebuild: bool = False) -> Index:
    return Index(home, summarise, rebuild)


def workload_digests(manifest: Manifest) -> dict[str, str]:
    return {w.name: plan_digest(replace(manifest, workloads=[w])) for w in manifest.workloads}


def finished_bisections(home: Path) -> dict[str, Bisection]:
    """Return the finished bisections by folder, oldest first."""
    found = {}
    for folder in sorted(layout.shelf(home, layout.BISECTIONS).glob("*")):
        with suppress(BenchproofError, OSError):
            refuse_links_out(folder)
            analysis = read_analysis(folder)
            if analysis and analysis.bisection and analysis.bisection.outcome != "unsettled":
                found[f"{layout.STORE}/{layout.BISECTIONS}/{folder.name}"] = analysis.bisection
    return found


def summarise(folder: Path) -> tuple[Indexed, list[StoredFigure]]:
    manifest, analysis = read_manifest(folder), None
    if is_sealed(folder):
        refuse_links_out(folder)
        if (analysis := read_analysis(folder)) is None:
            raise RunFolderError(f"{folder} has no readable {layout.ANALYSIS}")
        if any(one.higher_is_better is None and one.benchmark for one in analysis.measurements):
            analysis = analyse(replay(folder, manifest).run_state)  # the raw files do say
    sources, finished = manifest.sources, bool(analysis and analysis.stopped == "finished")
    asked = manifest.invocation if isinstance(manifest.invocation, Check) else None
    judged = (
        [] if asked and asked.variables else manifest.workloads
    )  # two settings say nothing of a commit
    typed = asked and (asked.command or asked.serve or asked.sizes)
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
        arguments={entry.name: arguments_for(entry, manifest) for entry in judged},
        directory=asked.directory if asked else ".",
        shares_files=bool(asked and asked.files_from_working_tree and asked.candidate_files),
        whole=bool(asked and judged and not (typed or asked.selection or manifest.shard)),
        tested=fully_tested(analysis) if analysis and judged and not manifest.shard else (),
        plan=plan_digest(manifest),
        plans=workload_digests(replace(manifest, workloads=judged)),
        lacks=list(lacks(analysis, manifest.suite_files))
        if analysis
        else [
            Lack(workload=w.name, kind="cut", detail="it was never finished")
            for w in manifest.workloads
        ],
    )
    # A shard counts as part of the whole that `merge` makes.
    counts = analysis and not (manifest.shard or (asked and asked.variables))
    return indexed, list(figures(analysis, manifest.run_id)) if analysis and counts else []
