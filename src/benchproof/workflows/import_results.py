"""`import`: store other tools' result files as a run."""

import shutil
from pathlib import Path

from msgspec.json import encode as encode_json
from msgspec.structs import replace

from benchproof.analysis.run_state import RunState
from benchproof.analysis.summary import analyse
from benchproof.config.secrets import Secrets
from benchproof.config.settings import Settings
from benchproof.errors import UnreadableResults
from benchproof.model.journal import End, Import
from benchproof.model.outcome import outcome_of
from benchproof.runs.options import Place
from benchproof.runs.result import Result
from benchproof.runs.result_files import Paths, manifest_of, names_of, read_files
from benchproof.store import layout
from benchproof.store.analysis_file import MOST_ANALYSIS_BYTES
from benchproof.store.catalogue import check_label
from benchproof.store.files import encode
from benchproof.store.writer import RunWriter, claim_folder, new_id


def import_results(
    files: Paths,
    *,
    format: str | None = None,
    label: str | None = None,
    directory: Place = ".",
    settings: Settings | None = None,
) -> Result:
    """Store other tools' result files, or folders of them, as one run."""
    check_label(label)
    here, run_id = Path(directory).resolve(strict=True), new_id()
    names = names_of(files)
    found = read_files(names, here, format)
    folder = claim_folder(
        (settings or Settings()).out, layout.store_home(here), layout.RUNS, run_id
    )
    manifest = replace(manifest_of(names, found), run_id=run_id, label=label, root=str(folder))
    writer, run_state, hidden = RunWriter(folder, manifest), RunState(manifest), Secrets()
    for number, results in enumerate(found, 1):
        event = Import(workload=manifest.workloads[0].name, number=number)
        writer.results.keep(event, "candidate", "results", hidden.content(encode_json(results)))
        writer.append(event)
        run_state.add_import(event, writer.results.imported(event))
    end = End(reason="finished", elapsed_ns=0)
    writer.append(end)
    run_state.add(end)
    analysis = analyse(run_state)
    if len(encode(analysis)) > MOST_ANALYSIS_BYTES:
        shutil.rmtree(folder)
        raise UnreadableResults(
            f"{names[0]}: as a run, its analysis would pass the limit of "
            f"{MOST_ANALYSIS_BYTES >> 20} MiB; `compare` takes the files as they are"
        )
    writer.close(analysis)
    return Result(analysis, folder, outcome_of(analysis).exit_status(strict=False))
