"""Finishing a run whose shards lie in its folder."""

from benchproof.analysis.run_state import RunState
from benchproof.analysis.summary import analyse
from benchproof.config.settings import Settings
from benchproof.model.journal import End, Ending
from benchproof.runs.replay import shard_manifests
from benchproof.runs.result import Result, result
from benchproof.runs.signals import uninterrupted
from benchproof.runs.verification import verified
from benchproof.store.writer import RunWriter


def finish_whole(
    writer: RunWriter, ending: Ending, settings: Settings, shards: list[RunState] | None = None
) -> Result:
    """Seal a run whose shards lie in its folder. They are verified unless `shards` is given."""
    with uninterrupted(deliver=False):
        if shards is None:
            found = shard_manifests(writer.folder, writer.manifest)
            shards = [verified(*shard).run_state for shard in found.items()]
        run_state, end = RunState(writer.manifest), End(reason=ending, elapsed_ns=0)
        writer.append(end)
        run_state.add(end)
        run_state.join(shards)
        analysis = analyse(run_state)
        writer.close(analysis)
    return result(analysis, writer.folder, settings)
