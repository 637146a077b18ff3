"""Holding what a warm-up opens and runs against the change."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from benchproof.measure.command import display
from benchproof.measure.dispatcher import Failed
from benchproof.measure.job import Job
from benchproof.measure.origins import Origins
from benchproof.measure.program import ROOT
from benchproof.measure.provenance import copies, servers
from benchproof.measure.provenance.openings import Openings
from benchproof.measure.runner import Played
from benchproof.model.journal import Note
from benchproof.model.manifest import SIDES

_SAME = "so the sides would run the same code"


class OwnCodeGuard:
    def __init__(self, job: Job) -> None:
        self._job, self._known = job, job.conventions
        self._ran: dict[str, set[str]] = {side: set() for side in SIDES}
        files = [*job.off_limits]
        if origins := job.origins:
            files += [Path(file) for build in origins.builds.values() for file in build.elsewhere]
            files += origins.copies
        self._from_setups = self._listening()
        self.openings = Openings(job, files)
        self._rounds = self.openings.rounds

    @property
    def suspicious(self) -> bool:
        """Whether the first round opened the working tree. Another would tell if it was the job."""
        return not self._rounds[0].keys().isdisjoint(self._job.off_limits)

    def note(self, parts: list[Played]) -> None:
        self.openings.end_round()
        for side, outcome in (one for played in parts for one in played.outcomes.items()):
            self._ran[side] |= outcome.code

    def conclude(self) -> Iterator[Note]:
        """Raises `Failed` if one copy serves both sides where it should not."""
        origins = self._job.origins if self._rounds else None
        problem = self._strayed()
        if origins and not problem:
            checks = (
                self._overwritten,
                self._copied,
                self._served,
                self._daemon,
                self._other_copy,
                self._nothing_own,
            )
            problem = next(filter(None, (check(origins) for check in checks)), None)
        if problem:
            raise Failed(*(self._job.failure(side, problem) for side in SIDES))
        if origins and any(server.own_files for server in self._shared_servers):
            message = (
                f"one server, at {min(self._shared_servers[0].addresses)}, serves both sides, so "
                "a change in what it loads is not measured; --serve gives each side its own"
            )
            yield Note(workload=self._job.name, kind="shared_server", message=message)
        if origins and self._unreached and origins.compiled and not self.openings.uses_the_build:
            message = (
                f"it opens no file that is built from {origins.compiled[0]}. To build that on each "
                "side, give --setup, and run what it makes"
            )
            yield Note(workload=self._job.name, kind="change_not_reached", message=message)

    @property
    def has_servers(self) -> bool:
        return any(self._from_setups)

    @property
    def _unreached(self) -> bool:
        """It is sure to have opened nothing in which the sides differ."""
        return self._job.kind.builds_in_checkout and self.openings.differing == set()

    def _other_copy(self, origins: Origins) -> str | None:
        own = set[str]().union(*self.openings.names.values())
        running = [Path(file) for files in self._ran.values() for file in files]
        used = {file: name for file, name in origins.copies.items() if file in self.openings.files}
        for file, name in sorted((used | copies.among(running, origins)).items()):
            if name not in own and self.openings.complete:
                return copies.problem(file, name)
        if origins.compiled and self._unreached and not self.openings.uses_the_build:
            root = origins.roots["candidate"]
            made = {(root / name).name: root / name for name in origins.products or ()}
            for file in sorted(file for file in running if file.name in made):
                if self._is_built(own_build := made[file.name]) and not self._is_installed(
                    own_build, root
                ):
                    return (
                        f"runs {file}, and not the {file.name} that `setup` builds, {_SAME}. Use a "
                        "relative path"
                    )
        return None

    def _nothing_own(self, origins: Origins) -> str | None:
        program = self._job.programs["candidate"]
        texts = [display(one) for one in (program.shown, program.prepare, program.load) if one]
        told = any(ROOT in text or str(program.root) in text for text in texts)
        if told or not origins.changed or not self._unreached or any(self.openings.names.values()):
            return None
        return (
            f"opens no file of its own checkout, {_SAME}. Have it run the project's files by a "
            "relative path, and build them with --setup"
        )

    @cached_property
    def _shared_servers(self) -> list[servers.Listening]:
        return _shared(*self._from_setups)

    def _listening(self) -> list[list[servers.Listening]]:
        """Return the servers that each side has listening."""
        roots = self._job.origins.roots.values() if self._job.origins else ()
        return [servers.servers(root, self._known) for root in roots] or [[], []]

    def _daemon(self, _origins: Origins) -> str | None:
        """Detect a shared daemon: a second side that starts none has found the first one's."""
        known = {one.addresses for side in self._from_setups for one in side}
        started = (
            [one for one in side if one.addresses not in known] for side in self._listening()
        )
        if shared := _shared(*started):
            return (
                f"leaves a daemon running at {min(shared[0].addresses)}, which answers both sides, "
                f"{_SAME}. Switch the daemon off, or put its socket in $BENCHPROOF_ROOT"
            )
        return None

    def _strayed(self) -> str | None:
        """Detect a working-tree file opened by both sides each round, as an editor hardly would."""
        # The first round may have read bytecode from a folder that was too new to be watched.
        first, *later = self._rounds or [Counter[Path]()]
        for file in sorted(first.keys() & set(self._job.off_limits)) if later else ():
            if all(one[file] and one[file] % 2 == 0 for one in later):
                advice = " ".join(["Use relative paths.", *self._known.own_code_advice])
                return f"read {file} in the working tree and not its own copy, {_SAME}. {advice}"
        return None

    def _overwritten(self, origins: Origins) -> str | None:
        if not origins.builds:
            return None
        last = max(origins.builds.values(), key=lambda build: build.ended_ns)
        used = {*map(str, self.openings.files), *set.intersection(*self._ran.values())}
        for file in sorted(used):
            if any(map(Path(file).is_relative_to, origins.roots.values())):
                continue
            old, new = (build.elsewhere.get(file) for build in origins.builds.values())
            if old and new:
                shared = old != new
            elif old or new:  # the second build may have taken it to be up to date
                shared = self._unreached and bool(origins.compiled or file in last.elsewhere)
            else:
                fresh = last.began_ns <= _changed_ns(file) <= last.ended_ns
                shared = fresh and self._known.is_code(Path(file))
            if shared:
                return (
                    f"runs {file}, which `setup` writes for both sides, {_SAME}. Have it build "
                    "inside the checkout, by a relative path or one in $BENCHPROOF_ROOT"
                )
        return None

    def _copied(self, origins: Origins) -> str | None:
        """Detect that both sides run a program that the user built in the working tree."""
        if not (origins.compiled and self._unreached):
            return None
        copies = [
            n for n in origins.included if origins.roots["candidate"] / n in self.openings.files
        ]
        theirs = map(Path, set.intersection(*self._ran.values()))
        files = [origins.project / name for name in copies] + [
            file
            for file in theirs
            if file.is_relative_to(origins.project)
            and not self._is_installed(file, origins.project)
        ]
        if program := next(filter(self._is_built, files), None):
            return (
                f"runs {program}, which is not built from each side's {origins.compiled[0]}, "
                f"{_SAME}. Build it with --setup"
            )
        return None

    def _served(self, origins: Origins) -> str | None:
        differing = {root / name for root in origins.roots.values() for name in origins.changed}
        scripts = any(name.endswith(self._known.interpreted) for name in origins.changed)
        for server in self._shared_servers:
            built = any(map(self._is_built, server.own_files)) and origins.compiled
            likely = self._unreached and scripts and (server.own_files or server.interprets)
            if built or likely or server.own_files & differing:
                return (
                    f"has one server for both sides, which `setup` started at "
                    f"{min(server.addresses)}, {_SAME}. Start it with --serve, and write {{port}} "
                    "for its port"
                )
        return None

    def _is_built(self, file: Path) -> bool:
        return self._known.is_code(file) and file.suffix not in self._known.interpreted

    def _is_installed(self, file: Path, project: Path) -> bool:
        packaged = any(part in self._known.package_folders for part in file.parts)
        return packaged or bool(self._known.environment_around(file, project))


def _shared(old: list[servers.Listening], new: list[servers.Listening]) -> list[servers.Listening]:
    """Return all the servers, unless each side has addresses of its own."""
    places = [{address for server in side for address in server.addresses} for side in (old, new)]
    return [] if all(places) and places[0].isdisjoint(places[1]) else [*old, *new]


def _changed_ns(file: str) -> int:
    with suppress(OSError):
        return Path(file).stat().st_ctime_ns
    return 0
