"""What a setup makes of sources that have timers, or another version of the tests.

Builds record their own paths, so each of these is made where the usual one lies, from a copy of
that. Afterwards they change places whenever it is needed.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchproof.measure.checkout.git import Git
from benchproof.measure.dispatcher import Dispatcher, Failed, Task
from benchproof.measure.job import Job
from benchproof.measure.program import Programs
from benchproof.model.manifest import Side

_NEXT_SECOND = 1.02  # files get their times from a coarser clock


class OtherBuilds:
    def __init__(self, job: Job, dispatcher: Dispatcher) -> None:
        self._job, self._dispatcher = job, dispatcher
        self._setups: Mapping[Side, Task] = job.origins.setups if job.origins else {}
        self._products = {side: self._made(job.programs[side].root) for side in self._setups}
        self._kept: dict[tuple[Hashable, Side], Path] = {}
        self._failed: dict[Hashable, Failed] = {}

    @contextmanager
    def of(self, key: Hashable, sources: Sequence[Path], driven: Programs) -> Iterator[None]:
        """Put in place the builds of these changed sources. Raises `Failed` if there are none."""
        if key in self._failed:
            raise self._failed[key]
        roots = {side: self._job.programs[side].root for side in self._setups}
        sides = [s for s, root in roots.items() if any(root in file.parents for file in sources)]
        new = [side for side in sides if (key, side) not in self._kept]
        with ExitStack() as back:
            for side in sides:
                if side in new:
                    self._kept[key, side] = self._copy(side)
                self._swap(side, self._kept[key, side])
                back.callback(self._swap, side, self._kept[key, side])
            if new:
                self._build(
                    key, [self._setups[s]._replace(env=driven[s].env) for s in new], sources
                )
            yield

    def _build(self, key: Hashable, tasks: list[Task], sources: Sequence[Path]) -> None:
        assert self._job.origins
        # A build looks for what is newer than itself, and setuptools sees only whole seconds.
        built_ns = max(build.ended_ns for build in self._job.origins.builds.values())
        time.sleep(max(built_ns // 10**9 + _NEXT_SECOND - time.time(), 0))
        for file in filter(Path.exists, sources):
            file.touch()
        try:
            self._dispatcher.carry_out(*tasks)
        except Failed as failed:
            self._failed[key] = failed
            raise

    def _made(self, root: Path) -> list[Path]:
        listed = Git(root).maybe("ls-files", "-z", "--others", "--directory") or ""
        paths, known = [root / name for name in listed.split("\0")[:-1]], self._job.conventions
        return [
            p for p in paths if not (p.name in known.package_folders or known.is_environment(p))
        ]

    def _copy(self, side: Side) -> Path:
        assert self._job.origins
        folder = Path(tempfile.mkdtemp(dir=self._job.origins.spare))
        for number, path in enumerate(self._products[side]):
            if path.is_dir() and not path.is_symlink():
                shutil.copytree(path, folder / str(number), symlinks=True)
            elif os.path.lexists(path):
                shutil.copy2(path, folder / str(number), follow_symlinks=False)
        return folder

    def _swap(self, side: Side, folder: Path) -> None:
        for number, path in enumerate(self._products[side]):
            kept, aside = folder / str(number), folder / "aside"
            for source, target in ((path, aside), (kept, path), (aside, kept)):
                if os.path.lexists(source):
                    source.rename(target)
