"""Checking out and building each side, and making the workloads' jobs there."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from benchproof.engine.contents import Contents
from benchproof.engine.dependencies import Dependencies, Provided
from benchproof.engine.session import Session
from benchproof.engine.workloads import Chosen
from benchproof.measure.checkout.folder import Build, Checkout, copy_missing, inventory
from benchproof.measure.checkout.redirect import Redirect
from benchproof.measure.checkout.snapshot import MOST_CHANGES
from benchproof.measure.checkout.workspace import Workspace, build_key, included_key
from benchproof.measure.dispatcher import Task
from benchproof.measure.job import Job
from benchproof.measure.origins import COMPILED, Origins
from benchproof.measure.program import Program, input_file
from benchproof.measure.provenance import elsewhere, servers
from benchproof.model.manifest import Side
from benchproof.model.progress import Progress

_CLOCK_SLACK_NS = 20_000_000  # files get their times from a coarser clock
_PRODUCTS = (".o", ".a", ".so", ".class", ".rlib", "CMakeCache.txt", "build.ninja")
_MOST_COMPILED = 200


def built_jobs(
    session: Session, space: Workspace, contents: Contents, workloads: list[Chosen]
) -> list[Job]:
    """Of the workloads that could be built."""
    setups = list({repr((w.setup, w.cwd, w.env)): None for w in workloads if w.setup})
    recipe = build_key(included_key(contents.included), setups)
    keys = {side: build_key(files, setups) for side, files in contents.keys.items()}
    stale = [s for s, key in keys.items() if contents.rebuild or not space.checkouts[s].reuse(key)]
    for side in stale:
        session.tell(Progress(f"checking out the {side}"))
        contents.fill(side, space.checkouts[side], None if contents.rebuild else recipe)
    redirect = Redirect(contents.project, space, contents.keys)
    for chosen in workloads:
        redirect.folder("candidate", chosen.cwd)
    claimed = [path for w in workloads if w.setup for path in redirect.claim(w.setup)]
    dependencies = Dependencies(session, space, contents)
    sides = _Sides(space, contents, redirect, {w.name: dependencies.provide(w) for w in workloads})

    def sound() -> list[Chosen]:
        return [w for w in workloads if not session.run_state.workloads[w.name].failures]

    # All are spelled before any runs, or the first build's files would move the second's paths.
    steps = {side: [sides.setup(w, side) for w in sound() if w.setup] for side in stale}
    for side, own in steps.items():
        checkout = space.checkouts[side]
        _copy_inputs(claimed, contents.project, checkout)
        began_ns = time.time_ns() - _CLOCK_SLACK_NS
        if session.set_up(own) and len(own) == sum(bool(w.setup) for w in workloads):
            # What a setup leaves running ends with us, so the next check must start it again.
            key = "" if own and servers.left_running(checkout.root) else keys[side]
            checkout.mark_built(key, recipe, sides.traces(own, workloads, began_ns))
            time.sleep(_CLOCK_SLACK_NS / 1e9 * bool(own))
    return [sides.job(chosen) for chosen in sound()]


def _copy_inputs(claimed: list[Path], project: Path, checkout: Checkout) -> None:
    """An ignored path that a build names may be its input. A folder of products is its output."""
    for source in claimed:
        target = checkout.root / source.relative_to(project)
        files = [source, *source.rglob("*")]
        built = (
            f.name.endswith(_PRODUCTS) or (f.is_file() and os.access(f, os.X_OK)) for f in files
        )
        if source.parent.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
        if source.exists() and not os.path.lexists(target):
            if any(built):
                if source.is_dir():
                    target.mkdir()
                continue
            copy_missing(source, target)
            for file in (target, *target.rglob("*")):  # if it is an output, it is out of date
                os.utime(file, (0, 0), follow_symlinks=False)


@dataclass(frozen=True)
class _Sides:
    space: Workspace
    contents: Contents
    redirect: Redirect
    provided: dict[str, Provided]

    def setup(self, chosen: Chosen, side: Side) -> Task:
        assert chosen.setup
        env = self._environment(chosen, side)
        command = self.redirect.command(side, chosen.setup, chosen.cwd, building=True)
        return Task(chosen.name, side, command, self.redirect.folder(side, chosen.cwd), env)

    def traces(self, setups: list[Task], workloads: list[Chosen], began_ns: int) -> Build:
        if not setups:
            return Build()
        commands = [*(one.command for one in setups), *(chosen.command for chosen in workloads)]
        found = elsewhere.written(commands, setups[0].env, self.space.folder, began_ns)
        return Build(began_ns, time.time_ns(), found)

    def job(self, chosen: Chosen) -> Job:
        contents = self.contents
        changed = tuple(str(file.relative_to(contents.project)) for file in contents.changed)
        programs = {side: self._program(chosen, side, changed) for side in contents.keys}
        stdin = programs["candidate"].stdin
        return chosen.job(
            programs,
            changed=changed,
            off_limits=tuple(file for file in contents.changed if file != stdin),
            origins=self._origins(chosen, changed) if changed else None,
        )

    def _environment(self, chosen: Chosen, side: Side) -> dict[str, str]:
        env = self.redirect.environment(side, chosen.env, chosen.cwd)
        return self.provided[chosen.name].environment(side, env)

    def _program(self, chosen: Chosen, side: Side, changed: tuple[str, ...]) -> Program:
        redirect, env = self.redirect, self._environment(chosen, side)
        compiled = [name for name in changed if name.endswith(COMPILED)][:_MOST_COMPILED]
        env["BENCHPROOF_COMPILED"] = "\n".join(compiled)
        env["BENCHPROOF_UNBUILT"] = "" if chosen.setup else "1"
        return Program(
            command=redirect.command(side, chosen.command, chosen.cwd),
            cwd=redirect.folder(side, chosen.cwd),
            env=env,
            stdin=input_file(chosen.cwd, chosen.config.input),
            prepare=redirect.command(side, chosen.prepare, chosen.cwd) if chosen.prepare else None,
            load=redirect.command(side, chosen.load, chosen.cwd) if chosen.load else None,
            tracy=redirect.command(side, chosen.tracy, chosen.cwd) if chosen.tracy else None,
        )

    def _origins(self, chosen: Chosen, changed: tuple[str, ...]) -> Origins:
        project = self.contents.project
        checkouts = {side: self.space.checkouts[side] for side in self.contents.keys}
        included = (f for path in self.contents.included for f in (bytes(path), *inventory(path)))
        return Origins(
            project=project,
            roots={side: checkout.root for side, checkout in checkouts.items()},
            changed=changed,
            builds={side: one.build for side, one in checkouts.items()} if chosen.setup else {},
            products=None
            if self.provided[chosen.name].differ or len(changed) >= MOST_CHANGES
            else checkouts["candidate"].products(),
            included=tuple(os.path.relpath(os.fsdecode(file), project) for file in included),
        )
