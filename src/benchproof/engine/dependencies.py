"""Giving each side the dependencies that its own files ask for."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath

from msgspec.structs import replace

from benchproof.engine.contents import Contents
from benchproof.engine.session import Session
from benchproof.engine.workloads import Chosen
from benchproof.measure.checkout import node_dependencies as node
from benchproof.measure.checkout import python_dependencies as python
from benchproof.measure.checkout.folder import remove
from benchproof.measure.checkout.workspace import Workspace
from benchproof.measure.command import Command, display
from benchproof.measure.dispatcher import Failed, Task
from benchproof.model.journal import Failure, Note
from benchproof.model.manifest import Side
from benchproof.model.progress import Progress

_MOST_KEPT = 12


@dataclass
class Provided:
    python: dict[Side, Path] = field(default_factory=dict)
    differ: bool = False

    def environment(self, side: Side, env: dict[str, str]) -> dict[str, str]:
        return env | python.variables(self.python[side], env) if self.python else env


class Dependencies:
    def __init__(self, session: Session, space: Workspace, contents: Contents) -> None:
        self._session, self._contents, self._cache = session, contents, space.folder / "installed"
        self._roots = {side: space.checkouts[side].root for side in contents.keys}
        self._lent: dict[PurePath | None, bool] = {}

    def provide(self, chosen: Chosen) -> Provided:
        """If that is not possible, the workload fails."""
        provided, folder = Provided(), chosen.cwd.relative_to(self._contents.project)
        try:
            if python.concerns(chosen.command, chosen.setup):
                provided.python = self._python(chosen, folder)
            if node.concerns(chosen.command, chosen.setup):
                provided.differ = self._node(chosen, folder)
        except Failed as failed:
            self._session.follow(failed.failures)
        provided.differ |= bool(provided.python)
        return provided

    def _python(self, chosen: Chosen, folder: PurePath) -> dict[Side, Path]:
        changed = [str(file.relative_to(self._contents.project)) for file in self._contents.changed]
        try:
            wanted = python.wanted(self._roots, folder, changed)
        except python.Unpinned as why:
            problem = f"was not run: {why}. Give each side its own environment: {python.REMEDY}"
            raise Failed(_failure(chosen, problem)) from None
        if not wanted:
            return {}
        program = python.interpreter(chosen.command, chosen.cwd, {**os.environ, **chosen.env})
        found = {}
        for side in self._roots:
            facts = (str(Path(program).resolve()), wanted.lines[side], wanted.constraints[side])
            command = partial(python.installation, program, found=wanted, side=side)
            remedy = python.REMEDY.replace("FILE", wanted.file)
            found[side] = self._installed(chosen, side, (*facts, wanted.flags), command, remedy)
        self._say(chosen, wanted.file)
        return found

    def _node(self, chosen: Chosen, folder: PurePath) -> bool:
        locks = {side: node.lock_for(root, folder) for side, root in self._roots.items()}
        lock = locks["candidate"]
        if lock and lock not in self._lent:
            own = {side: found or lock for side, found in locks.items()}
            facts = {side: node.identity(root, own[side]) for side, root in self._roots.items()}
            differ = len(set(facts.values())) > 1
            for side, root in self._roots.items():
                source = self._contents.project
                if differ and locks[side]:
                    command = partial(_node_installation, root, own[side])
                    remedy = f"--setup '{' '.join(node.INSTALLS[own[side].name])}'"
                    key = (own[side], facts[side], os.environ.get("PATH"))
                    source = self._installed(chosen, side, key, command, remedy)
                node.lend(source, root, replace=differ)
            self._lent[lock] = differ
        if self._lent.get(lock):
            self._say(chosen, str(lock))
        return self._lent.get(lock, False)

    def _installed(
        self,
        chosen: Chosen,
        side: Side,
        facts: object,
        prepared: Callable[[Path], Command],
        remedy: str,
    ) -> Path:
        folder = self._cache / hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
        if self._contents.rebuild or not (folder / ".done").exists():
            remove(folder)
            folder.mkdir(parents=True)
            self._session.tell(Progress(f"installing the dependencies of the {side}"))
            env = {**os.environ, **chosen.env}
            try:
                self._session.dispatcher.carry_out(
                    Task(chosen.name, side, prepared(folder), folder, env)
                )
            except Failed as failed:
                [failure] = failed.failures
                problem = (
                    f"{failure.problem}, and the sides need unlike dependencies. Try: {remedy}"
                )
                raise Failed(replace(failure, problem=problem)) from None
        (folder / ".done").touch()
        os.utime(folder)
        for old in sorted(self._cache.iterdir(), key=lambda one: one.stat().st_mtime)[:-_MOST_KEPT]:
            remove(old)
        return folder

    def _say(self, chosen: Chosen, file: str) -> None:
        message = f"{file} differs, so each side has its own dependencies"
        self._session.record(Note(workload=chosen.name, kind="own_dependencies", message=message))


def _node_installation(root: Path, lock: PurePath, folder: Path) -> Command:
    node.stage(root, folder)
    return ("sh", "-c", 'cd "$0" && exec "$@"', str(lock.parent), *node.INSTALLS[lock.name])


def _failure(chosen: Chosen, problem: str) -> Failure:
    return Failure(
        workload=chosen.name,
        side="candidate",
        step="command",
        command=display(chosen.command),
        exit_code=None,
        problem=problem,
        error_output="",
    )
