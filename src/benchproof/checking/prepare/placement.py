"""One workload in the checkouts: what its runtimes arrange there, and the job that follows."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchproof.agent.policy import ONLY_BENCHMARKS
from benchproof.checking.prepare.contents import Contents
from benchproof.checking.prepare.workloads import Chosen
from benchproof.measure.checkout.copies import inventory
from benchproof.measure.checkout.folder import Checkout
from benchproof.measure.checkout.redirect import Arrangement, Redirect
from benchproof.measure.checkout.workspace import digest
from benchproof.measure.command import Command, parts
from benchproof.measure.dispatcher import Task
from benchproof.measure.job import Job
from benchproof.measure.origins import Origins
from benchproof.measure.program import REFUSAL, Program, input_file
from benchproof.measure.provenance import elsewhere
from benchproof.measure.provenance.copies import among
from benchproof.measure.provenance.openings import same_file
from benchproof.model.manifest import Side
from benchproof.runtimes import table
from benchproof.runtimes.installs import Install, install_for
from benchproof.runtimes.runtime import Runtime, Sides, Workplace


class Placement:
    def __init__(
        self,
        chosen: Chosen,
        contents: Contents,
        sides: Sides,
        redirect: Redirect,
        seen: list[Runtime],
    ) -> None:
        """`seen` are the runtimes that have files in the project."""
        self.chosen, self._contents, self._sides, self._redirect = chosen, contents, sides, redirect
        self.named = table.named_in(chosen.words)
        self._runtimes = [one for one in table.RUNTIMES if one in seen or one in self.named]
        self._roots = dict(zip(contents.keys, sides.roots, strict=True))
        redirect.folder("candidate", chosen.cwd)  # which says what is wrong with it
        place, changed = self._place("candidate"), set(contents.changed)
        self.installs = [found for r in self._runtimes if (found := install_for(r, place, changed))]
        self._arranged: dict[Side, Arrangement] = {}

    def arrange(self) -> list[Path]:
        """Arrange each side for its runtimes, and return the outside files that this rests on."""
        homes = {one.runtime: one.home for one in self.installs}
        for side in self._roots:
            place, self._arranged[side] = self._place(side), Arrangement()
            for runtime in self._runtimes:
                self._arranged[side].add(
                    runtime.environment.arrange(replace(place, home=homes.get(runtime)))
                )
        return self._arranged["candidate"].rests_on

    def places(self, install: Install) -> dict[Side, Workplace]:
        return {side: replace(self._place(side), home=install.home) for side in self._roots}

    def _environment(self, side: Side) -> dict[str, str]:
        own = self._arranged[side].environment(
            self._redirect.environment(side, self.chosen.env_of(side))
        )
        # A test of one revision may well fail on the other's code.
        return own | {ONLY_BENCHMARKS: "1"} if self._contents.one_suite else own

    def setup(self, side: Side) -> Task | None:
        command, cwd = self._command(side, self.chosen.setup), self._folder(side)
        return (
            Task(self.chosen.name, side, command, cwd, self._environment(side)) if command else None
        )

    def job(self, checkouts: dict[Side, Checkout], carried: list[Path], key: str) -> Job:
        project, changed = self._contents.project, tuple(self._contents.changed)
        programs = {side: self._program(side) for side in self._roots}
        differ = changed or self._contents.one_suite
        starts = self.chosen.overlooks.items()
        in_project = (project / name for name in changed)
        return self.chosen.job(
            programs,
            changed=changed,
            foreign=self.chosen.foreign,
            overlooked={
                n: why for n in changed for p, why in starts if f"{project}/{n}".startswith(p)
            },
            off_limits=tuple(file for file in in_project if file != programs["candidate"].stdin),
            origins=self._origins(checkouts, carried, programs["candidate"], key)
            if differ
            else None,
        )

    def _place(self, side: Side) -> Workplace:
        chosen = self.chosen
        return Workplace(
            sides=self._sides,
            root=self._roots[side],
            cwd=chosen.cwd,
            env=self._redirect.environment(side, chosen.env_of(side)),
            words=chosen.words,
            builds=bool(chosen.setup),
        )

    def _folder(self, side: Side) -> Path:
        return self._redirect.folder(side, self.chosen.cwd)

    def _command(self, side: Side, command: Command | None) -> Command | None:
        moved = command and self._redirect.command(side, command, self.chosen.cwd)
        return self._arranged[side].command(moved) if moved else None

    def _program(self, side: Side) -> Program:
        chosen, refusal = self.chosen, self._sides.scratch / "refusal"
        refusal.unlink(missing_ok=True)
        return Program(
            command=self._command(side, chosen.command) or chosen.command,
            cwd=self._folder(side),
            env=self._environment(side) | {REFUSAL: str(refusal)},
            stdin=input_file(chosen.cwd, chosen.config.input),
            prepare=self._command(side, chosen.prepare),
            load=self._command(side, chosen.load),
            tracy=self._command(side, chosen.tracy),
        )

    def _origins(
        self, checkouts: dict[Side, Checkout], carried: list[Path], program: Program, key: str
    ) -> Origins:
        project, copies = self._contents.project, self._contents.included
        included = (file for path in copies for file in (bytes(path), *inventory(path)))
        installed = {name for one in self.installs for name in one.dependencies.installed}
        made = self.chosen.setup is not None  # it may have written into any of them
        alike = [str(p.relative_to(project)) for p in carried if not (made or p.name in installed)]
        products = [checkout.products(but=alike) for checkout in checkouts.values()]
        origins = Origins(
            project=project,
            roots=self._roots,
            files=self._sides.files,
            changed=tuple(self._contents.changed),
            compiled=list(self._sides.compiled),
            spare=self._sides.spare,
            kept=self._sides.scratch,
            baseline_key=digest(key, self.chosen.command, self.chosen.env_of("baseline")),
            builds={side: one.build for side, one in checkouts.items()}
            if self.chosen.setup
            else {},
            setups={side: task for side in self._roots if (task := self.setup(side))},
            products=None if None in products else [n for names in products for n in names or ()],
            included=tuple(os.path.relpath(os.fsdecode(file), project) for file in included),
        )
        return replace(
            origins, copies=among(self._likely_copies(origins, carried, program), origins)
        )

    def _likely_copies(
        self, origins: Origins, carried: list[Path], program: Program
    ) -> Iterator[Path]:
        """Find changed files' namesakes in packages and where the command or variables point."""
        names = {name.rpartition("/")[2] for name in origins.changed}
        roots, root = list(origins.roots.values()), origins.roots["candidate"]
        folders = (root / path.relative_to(origins.project) for path in carried)
        found = (os.fsdecode(file) for folder in folders for file in inventory(folder))
        inner = [  # not those that an install has made from each side's own
            file
            for file in found
            if file.rpartition("/")[2] in names and same_file(roots, os.path.relpath(file, root))
        ]
        texts = parts(program.command)
        outer = elsewhere.files(elsewhere.places(texts, program.env, table.CONVENTIONS))
        return (Path(file) for file in (*inner, *outer) if file.rpartition("/")[2] in names)
