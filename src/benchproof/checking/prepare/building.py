"""Checking out, installing and building each side, unless nothing that decided it has changed."""

import time

from benchproof.checking.prepare import surroundings
from benchproof.checking.prepare.contents import Contents, copy_into
from benchproof.checking.prepare.installing import Installs
from benchproof.checking.prepare.placement import Placement
from benchproof.checking.prepare.workloads import Chosen
from benchproof.measure.checkout.copies import Copier, remove
from benchproof.measure.checkout.folder import Build
from benchproof.measure.checkout.redirect import Redirect
from benchproof.measure.checkout.workspace import Workspace, digest, state_of, variables
from benchproof.measure.command import parts
from benchproof.measure.dispatcher import Task
from benchproof.measure.job import Job
from benchproof.measure.provenance import elsewhere, servers
from benchproof.model.journal import Note
from benchproof.model.manifest import Side
from benchproof.model.progress import Progress
from benchproof.runs.session import Session
from benchproof.runtimes import table
from benchproof.runtimes.runtime import Sides
from benchproof.runtimes.table import CONVENTIONS
from benchproof.version import __version__

_CLOCK_SLACK_NS = 20_000_000  # files get their times from a coarser clock
_ANY_DEPTH = 20
_TOO_FAR = (
    "the checkouts cannot be given {}, which a build may read from beside the project. "
    "Name it by an absolute path"
)


class Builder:
    def __init__(
        self, session: Session, space: Workspace, contents: Contents, workloads: list[Chosen]
    ) -> None:
        self._session, self._space, self._contents = session, space, contents
        self._workloads, project = workloads, contents.project
        self._checkouts = {side: space.checkouts[side] for side in contents.keys}
        roots = {side: checkout.root for side, checkout in self._checkouts.items()}
        self._redirect = Redirect(project, roots, CONVENTIONS)
        self._sides = Sides(
            project=project,
            spellings=self._redirect.spellings,
            roots=list(roots.values()),
            files=dict.fromkeys(name for names in contents.files.values() for name in names).keys(),
            compiled=[name for name in contents.changed if name.endswith(CONVENTIONS.compiled)],
            scratch=space.scratch,
            spare=space.spare,
        )
        self._manifests = table.manifests(self._sides.files)
        self._carried = surroundings.carried(project, self._manifests, self._sides.files)
        self._carried += surroundings.generated(self._sides, self._manifests, contents.changed)
        self._copies = [*contents.included, *self._carried]
        self._claimed = self._redirect.claim([part for w in workloads for part in parts(w.setup)])
        self._setups = list({repr((w.setup, w.cwd, w.env)): None for w in workloads if w.setup})
        recipe = digest(state_of(self._copies), self._setups, self._setups and variables())
        self._own = workloads[0].variables
        self._recipes = {side: digest(recipe, self._own.get(side)) for side in contents.keys}

    def jobs(self) -> list[Job]:
        """Build both sides, and return the jobs of the workloads that could be built."""
        contents, checkouts = self._contents, self._checkouts
        stale = [s for s in checkouts if contents.rebuild or not checkouts[s].reuse(self._key(s))]
        self._fill(stale)
        seen = list(self._manifests)
        placed = [
            Placement(w, contents, self._sides, self._redirect, seen) for w in self._workloads
        ]
        installs = Installs(self._session, placed)
        facts = [wanted[1:] for wanted in installs.wanted]
        how = digest(contents.keys, facts, variables(), self._own) if facts else ""
        # What else a side rests on is known only now, from its files.
        outside = self._arrange(placed)
        more = [s for s in checkouts if s not in stale and self._is_outdated(s, how, outside)]
        if facts and (stale or more):  # a release could appear between two installs
            more = [side for side in checkouts if side not in stale]
        if more:
            self._fill(more)
            self._arrange(placed)
        if stale or more:
            self._build([s for s in checkouts if s in (*stale, *more)], placed, installs, how)
        installs.report()
        for checkout in checkouts.values():
            checkout.confirm()
        states = self._session.run_state.workloads
        sound = (one for one in placed if not states[one.chosen.name].failures)
        key = digest(self._key(next(iter(checkouts))), variables(), __version__)
        return [one.job(checkouts, self._carried, key) for one in sound]

    def _key(self, side: Side) -> str:
        return digest(self._contents.keys[side], self._recipes[side])

    def _fill(self, sides: list[Side]) -> None:
        """Fill the checkouts, leaving out the user's packages: an install may replace them."""
        contents = self._contents
        files = [path for path in self._copies if path.name not in CONVENTIONS.package_folders]
        for side in sides:
            self._session.tell(Progress(f"checking out the {side}"))
            kept = ((), None) if contents.rebuild else (self._copies, self._recipes[side])
            contents.fill(side, self._checkouts[side], *kept)
            copy_into(contents, side, self._checkouts[side].root, files)

    def _arrange(self, placed: list[Placement]) -> elsewhere.Searched:
        """Arrange the sides, and return what they may have read beyond their own files."""
        project = self._contents.project
        named, above = surroundings.neighbours(project, self._sides.roots, self._manifests)
        for path in self._space.stand_beside(project, named | above):
            self._session.record(Note(workload=None, kind="too_far", message=_TOO_FAR.format(path)))
        outside = {str(path): 0 for one in placed for path in one.arrange()}
        if self._setups:
            outside |= surroundings.named_by_setups(self._workloads, self._sides, self._manifests)
            outside |= dict.fromkeys(map(str, (*named, *self._claimed)), _ANY_DEPTH)
        return outside

    def _is_outdated(self, side: Side, how: str, outside: elsewhere.Searched) -> bool:
        checkout, busy = self._checkouts[side], (self._contents.project, self._space.folder)
        changed = elsewhere.changed(outside, busy, checkout.confirmed_ns)
        return changed or checkout.build.installs != how

    def _build(
        self, sides: list[Side], placed: list[Placement], installs: Installs, how: str
    ) -> None:
        project = self._contents.project
        for packages in (p for p in self._copies if p.name in CONVENTIONS.package_folders):
            for side in sides:
                root = self._checkouts[side].root
                if installs.replace(packages, project):
                    remove(root / packages.relative_to(project))
                else:
                    Copier(project, root, self._contents.files[side]).mirror(packages)
        installs.carry_out()
        with installs.watching():
            self._set_up(sides, placed, bool(installs.failed), how)

    def _set_up(self, sides: list[Side], placed: list[Placement], unsound: bool, how: str) -> None:
        project = self._contents.project
        # All are spelled before any runs, or the first build's files would move the second's paths.
        steps = {side: [task for one in placed if (task := one.setup(side))] for side in sides}
        for side, tasks in steps.items():
            checkout = self._checkouts[side]
            surroundings.copy_inputs(self._claimed, project, checkout.root)
            time.sleep(2 * _CLOCK_SLACK_NS / 1e9 if tasks else 0)  # past what we have written
            began_ns = time.time_ns() - _CLOCK_SLACK_NS
            if self._session.set_up(tasks) and not unsound:
                # What a setup leaves running ends with us, so the next check must start it again.
                key = "" if tasks and servers.left_running(checkout.root) else self._key(side)
                build = Build(how, began_ns, time.time_ns(), self._written(tasks, began_ns))
                checkout.mark_built(key, self._recipes[side], build)
                time.sleep(_CLOCK_SLACK_NS / 1e9 if tasks else 0)

    def _written(self, tasks: list[Task], began_ns: int) -> dict[str, str]:
        commands = [*(task.command for task in tasks), *(one.command for one in self._workloads)]
        texts = [part for command in commands for part in parts(command)]
        places = elsewhere.places(texts, tasks[0].env, CONVENTIONS) if tasks else {}
        return elsewhere.written(places, self._space.folder, began_ns, CONVENTIONS)
