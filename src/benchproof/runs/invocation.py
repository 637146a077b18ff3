"""Holding a session: its run folder and its launcher, from the start to the seal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchproof import host
from benchproof.measure.launcher.client import Executor, Launchers
from benchproof.model.progress import Listener, Progress
from benchproof.runs.plan import Plan
from benchproof.runs.result import Result
from benchproof.runs.resume import earlier_folder, finished_result, writing
from benchproof.runs.session import CannotRun, OtherFiles, Session
from benchproof.store.reader import read_manifest


def run_session(
    plan: Plan,
    work: Callable[[Session], None],
    listener: Listener | None,
    executor: Executor | None = None,
) -> Result:
    """Do the work in a session, and store the run however the work ends."""
    wanted, settings = plan.manifest(), plan.settings
    earlier = earlier_folder(wanted, settings, plan.home)
    if done := finished_result(earlier, settings):
        return done
    if earlier and (files := read_manifest(earlier).suite_files) != plan.suite_files:
        raise OtherFiles(files)
    with writing(wanted, earlier, settings, plan.home) as (writer, past), keeping(writer.folder):
        with (
            Launchers(
                1 if plan.schedule else min(len(host.free_cores()), settings.jobs or 2)
            ) as launchers,
            TemporaryDirectory(prefix="benchproof-") as scratch,
        ):
            session = Session(plan, writer, past, executor or launchers, listener, Path(scratch))
            if earlier:
                session.tell(Progress(f"resuming {writer.manifest.run_id}"))
            elif settings.resume and not settings.out:
                session.tell(Progress("no unfinished run matches, so this is a new one"))
            try:
                with session.keeping_results():
                    work(session)
            except (OtherFiles, CannotRun):
                writer.discard(keep_folder=settings.out is not None)
                raise
        return session.finish()


@contextmanager
def keeping(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        error.add_note(f"The finished rounds are kept in {folder}; --resume goes on from there.")
        raise
