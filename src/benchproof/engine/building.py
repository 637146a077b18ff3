"""Checking out, installing and building each side, unless nothing that decided it has changed."""

import os
import time
from collections.abc import Iterable

from msgspec.structs import replace

from benchproof.engine import installing, surroundings
from benchproof.engine.contents import Contents, copy_into
from benchproof.engine.placement import Placement
from benchproof.engine.session import Session
from benchproof.engine.workloads import Chosen
from benchproof.measure.checkout.copies import Copier, inventory, remove
from benchproof.measure.checkout.folder import Build
from benchproof.measure.checkout.redirect import Redirect
from benchproof.measure.checkout.workspace import Workspace, digest, state_of, variables
from benchproof.measure.command import Command, rough_words
from benchproof.measure.dispatcher import Task
from benchproof.measure.job import Job
from benchproof.measure.provenance import elsewhere, servers
from benchproof.model.journal import Failure, Note
from benchproof.model.manifest import Side
from benchproof.model.progress import Progress
from benchproof.runtimes import table
from benchproof.runtimes.installs import Install
from benchproof.runtimes.runtime import Checkouts
from benchproof.runtimes.table import CONVENTIONS

_CLOCK_SLACK_NS = 20_000_000  # files get their times from a coarser clock
_ANY_DEPTH = 20


class Builder:
    def __init__(
        self, session: Session, space: Workspace, contents: Contents, workloads: list[Chosen]
    ) -> None:
        self._session, self._space, self._contents = session, space, contents
        self._workloads, project = workloads, contents.project
        self._checkouts = {side: space.checkouts[side] for side in contents.keys}
        roots = {side: checkout.root for side, checkout in self._checkouts.items()}
        self._redirect = Redirect(project, roots, CONVENTIONS)
        self._pair = Checkouts(
            project=project,
            spellings=self._redirect.spellings,
            roots=list(roots.values()),
            files=dict.fromkeys(name for names in contents.files.values() for name in names).keys(),
            compiled=[name for name in contents.changed if name.endswith(CONVENTIONS.compiled)],
            scratch=space.scratch,
        )
        self._manifests = table.manifests(self._pair.files)
        self._carried = surroundings.carried(project, self._manifests, self._pair.files)
        self._setups = [word for one in workloads for word in _parts(one.setup)]
        self._claimed = self._redirect.claim(self._setups)
        setups = list({repr((w.setup, w.cwd, w.env)): None for w in workloads if w.setup})
        copies = state_of([*contents.included, *self._carried])
        self._recipe = digest(copies, setups, setups and variables())

    def jobs(self) -> list[Job]:
        """Of the workloads that could be built."""
        contents, checkouts = self._contents, self._checkouts
        stale = [s for s in checkouts if contents.rebuild or not checkouts[s].reuse(self._key(s))]
        self._fill(stale)
        (self._space.scratch / "refusal").unlink(missing_ok=True)
        seen = list(self._manifests)
        placed = [Placement(w, contents, self._pair, self._redirect, seen) for w in self._workloads]
        installs = {wanted: one for one in reversed(placed) for wanted in one.installs}
        how = digest(contents.keys, [w[1:] for w in installs], variables()) if installs else ""
        self._arrange(placed, checkouts)
        outside = self._outside(placed)
        more = [s for s in checkouts if s not in stale and self._is_outdated(s, how, outside)]
        if installs and (stale or more):  # a release could appear between two installs
            more = [side for side in checkouts if side not in stale]
        self._fill(more)
        self._arrange(placed, more)
        if stale := [side for side in checkouts if side in (*stale, *more)]:
            self._build(stale, placed, installs, how)
        for one in self._sound(placed):
            notes = (installing.summary(wanted, one.places(wanted)) for wanted in one.installs)
            self._note(one.chosen.name, "own_dependencies", filter(None, notes))
        for checkout in checkouts.values():
            checkout.confirm()
        return [one.job(checkouts, self._carried) for one in self._sound(placed)]

    def _key(self, side: Side) -> str:
        return digest(self._contents.keys[side], self._recipe)

    def _fill(self, sides: list[Side]) -> None:
        contents, copies = self._contents, [*self._contents.included, *self._carried]
        for side in sides:
            self._session.tell(Progress(f"checking out the {side}"))
            kept = ((), None) if contents.rebuild else (copies, self._recipe)
            contents.fill(side, self._checkouts[side], *kept)
            early = [path for path in copies if path.name not in CONVENTIONS.package_folders]
            copy_into(contents, side, self._checkouts[side].root, early)

    def _arrange(self, placed: list[Placement], sides: Iterable[Side]) -> None:
        for side in sides:
            for one in placed:
                one.arrange(side)

    def _outside(self, placed: list[Placement]) -> elsewhere.Searched:
        """What a side may have read beyond its own files. Its neighbours are put in place too."""
        project, roots = self._contents.project, self._pair.roots
        named, above = surroundings.neighbours(project, roots, self._manifests)
        message = (
            "the checkouts cannot be given {}, which the build may read from beside the project. "
            "Name it by an absolute path"
        )
        refused = self._space.stand_beside(project, named | above)
        self._note(None, "outside_the_project", map(message.format, refused))
        found = {str(path): 0 for one in placed for path in one.arranged["candidate"].rests_on}
        if self._setups:
            env = {**os.environ, **{k: v for w in self._workloads for k, v in w.env.items()}}
            files = [name for own in self._manifests.values() for name in own]
            files += [
                os.path.relpath(w.cwd / word, project)
                for w in self._workloads
                for word in rough_words(w.setup or "")
            ]
            texts = (text for _, text in surroundings.texts(roots[-1:], files) if "\0" not in text)
            found = elsewhere.places(
                [*self._setups, *env.values(), *texts], env, CONVENTIONS
            ) | dict.fromkeys(found, 1)
            found |= dict.fromkeys(map(str, (*named, *self._claimed)), _ANY_DEPTH)
        return found

    def _is_outdated(self, side: Side, how: str, outside: elsewhere.Searched) -> bool:
        checkout, busy = self._checkouts[side], (self._contents.project, self._space.folder)
        return checkout.build.installs != how or elsewhere.changed(
            outside, busy, checkout.confirmed_ns
        )

    def _build(
        self,
        stale: list[Side],
        placed: list[Placement],
        installs: dict[Install, Placement],
        how: str,
    ) -> None:
        failed = self._install(stale, installs)
        # All are spelled before any runs, or the first build's files would move the second's paths.
        steps = {side: [task for one in placed if (task := one.setup(side))] for side in stale}
        builds = {}
        for side, tasks in steps.items():
            surroundings.copy_inputs(
                self._claimed, self._contents.project, self._checkouts[side].root
            )
            began_ns = time.time_ns() - _CLOCK_SLACK_NS
            if self._session.set_up(tasks):
                builds[side] = Build(how, began_ns, time.time_ns(), self._written(tasks, began_ns))
                time.sleep(_CLOCK_SLACK_NS / 1e9 if tasks else 0)
        excused = [
            self._excuse(w, failed[w], one)
            for one in placed
            for w in [*one.installs]
            if w in failed
        ]
        for side, build in builds.items() if all(excused) else ():
            # What a setup leaves running ends with us, so the next check must start it again.
            running = steps[side] and servers.left_running(self._checkouts[side].root)
            self._checkouts[side].mark_built(
                "" if running else self._key(side), self._recipe, build
            )

    def _install(
        self, stale: list[Side], installs: dict[Install, Placement]
    ) -> dict[Install, Failure]:
        """The user's own installation is copied, unless the sides get theirs."""
        project, homes = self._contents.project, {(w.runtime, w.home) for w in installs}
        for path in (
            path
            for path in (*self._contents.included, *self._carried)
            if path.name in CONVENTIONS.package_folders
        ):
            own = any(path.name in r.carried and path.is_relative_to(project / h) for r, h in homes)
            for side in stale:
                root = self._checkouts[side].root
                if own:
                    remove(root / path.relative_to(project))
                else:
                    Copier(project, root, self._contents.files[side]).mirror(path)
        found = {
            w: installing.install(self._session, w, one.places(w)) for w, one in installs.items()
        }
        return {wanted: failure for wanted, failure in found.items() if failure}

    def _excuse(self, wanted: Install, failure: Failure, one: Placement) -> bool:
        """A failed install does no harm if a setup has made up for it."""
        assert wanted.runtime.dependencies
        name, marks = (
            one.chosen.name,
            [f"/{n}/".encode() for n in wanted.runtime.dependencies.installed],
        )
        made = (
            any(
                mark in path + b"/" and ns > 0 and not path.endswith(b".pth")
                for path, (_, ns) in inventory(root / wanted.home).items()
                for mark in marks
            )
            for root in self._pair.roots
        )
        if one.chosen.setup and all(made):
            return True
        if one.named and wanted.runtime not in one.named:
            message = f"`{failure.command}` {failure.problem}"
            self._note(name, "shared_dependencies", [message])
        else:
            self._session.record(replace(failure, workload=name))
        one.installs.remove(wanted)
        return False

    def _written(self, tasks: list[Task], began_ns: int) -> dict[str, str]:
        commands = [*(task.command for task in tasks), *(one.command for one in self._workloads)]
        words = [word for command in commands for word in _parts(command)]
        places = elsewhere.places(words, tasks[0].env, CONVENTIONS) if tasks else {}
        return elsewhere.written(places, self._space.folder, began_ns, CONVENTIONS)

    def _sound(self, placed: list[Placement]) -> list[Placement]:
        states = self._session.run_state.workloads
        return [one for one in placed if not states[one.chosen.name].failures]

    def _note(self, workload: str | None, kind: str, messages: Iterable[str]) -> None:
        self._session.follow(Note(workload=workload, kind=kind, message=one) for one in messages)


def _parts(command: Command | None) -> tuple[str, ...]:
    return (command,) if isinstance(command, str) else command or ()
