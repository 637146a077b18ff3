"""Having the project's own tools install each side's dependencies, both at the same moment."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from msgspec.structs import replace

from benchproof.checking.prepare.placement import Placement
from benchproof.measure.checkout.copies import inventory, remove
from benchproof.measure.dispatcher import Failed, Task
from benchproof.measure.provenance.open_counter import OpenCounter
from benchproof.model.journal import Failure, Note
from benchproof.model.manifest import Side
from benchproof.model.progress import Progress
from benchproof.runs.session import Session
from benchproof.runtimes.installs import Install, installer_of
from benchproof.runtimes.runtime import UnfitInstall, Workplace

_MOST_NAMED = 20
_NONE_MOVED = (
    "no installed package differs. "
    "An optional package that your own environment lacks is not installed, and so not measured"
)


class Installs:
    """The workloads' installs. Workloads that need the same install share it."""

    def __init__(self, session: Session, placed: list[Placement]) -> None:
        self._session, self._placed = session, placed
        self.wanted = {one: by.places(one) for by in reversed(placed) for one in by.installs}
        self.failed: dict[Install, Failure] = {}
        self._read: set[Path] = set()

    def replace(self, packages: Path, project: Path) -> bool:
        """Whether an install takes the place of this package folder of the user's.

        It does not make one further down that was installed by itself.
        """
        return any(
            packages.name in one.dependencies.installed
            and packages.is_relative_to(project / one.home)
            and (
                packages.parent == project / one.home
                or not any((packages / name).exists() for name in one.dependencies.records)
            )
            for one in self.wanted
        )

    def carry_out(self) -> None:
        """Run the installs, and remove whatever a failed one leaves."""
        for one, places in self.wanted.items():
            self._session.tell(Progress(f"installing each side's {one.runtime.name} dependencies"))
            try:
                for step in zip_longest(*(_tasks(one, *side) for side in places.items())):
                    self._session.dispatcher.carry_out(*filter(None, step))
            except Failed as failed:
                self.failed[one] = failed.failures[0]
                for place in places.values():
                    remove(place.root / one.home / one.dependencies.installed[0])

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Watch the setups, to learn whether they read the inputs of a failed install."""
        inputs = [
            f for one in self.failed for p in self.wanted[one].values() for f in _inputs(one, p)
        ]
        with OpenCounter((str(file.parent) for file in inputs), {}) as counter:
            yield
            self._read = set(counter.opened() if counter.complete else inputs)

    def _made_up_for(self, one: Install, place: Workplace) -> bool:
        inputs = [file for file in _inputs(one, place) if file.exists()]
        return (not inputs or not self._read.isdisjoint(inputs)) and _has_packages(one, place)

    def report(self) -> None:
        """Record the installs' outcomes. Call it after the setups, which may mend a failed one."""
        for placed in self._placed:
            name = placed.chosen.name
            for one in placed.installs:
                if failure := self.failed.get(one):
                    self._session.record(
                        self._trouble(one, replace(failure, workload=name), placed)
                    )
                elif message := _summary(one, list(self.wanted[one].values())):
                    self._session.record(
                        Note(workload=name, kind="own_dependencies", message=message)
                    )

    def _trouble(self, one: Install, failure: Failure, placed: Placement) -> Failure | Note:
        need = f"{_reason(one)}each side needs its own dependencies"
        places = self.wanted[one].values()
        if placed.chosen.setup and all(self._made_up_for(one, place) for place in places):
            instead = "those that `setup` has installed are measured"
        elif placed.named and one.runtime not in placed.named:
            instead = "the command names none of that language's programs, and is measured anyway"
        else:
            remedy = f"Make that command work, or install them yourself: {one.dependencies.remedy}"
            return replace(failure, problem=f"{failure.problem}; {need}. {remedy}")
        message = f"{need}, but `{failure.command}` {failure.problem}; {instead}"
        return Note(workload=failure.workload, kind="install_failed", message=message)


def _tasks(one: Install, side: Side, place: Workplace) -> Iterator[Task]:
    tool = installer_of(one.dependencies, home := place.root / one.home)
    if tool is None:
        return
    try:
        for command in tool.steps(place, one.leading):
            yield Task("", side, command, home, {**place.env, **one.dependencies.variables(place)})
    except UnfitInstall as unfit:
        failure = Failure(
            workload="",
            side=side,
            step="setup",
            command=unfit.tool,
            exit_code=None,
            problem=unfit.problem,
            error_output="",
        )
        raise Failed(failure) from None


def _inputs(one: Install, place: Workplace) -> list[Path]:
    return [place.root / one.home / name for name in one.leading]


def _has_packages(one: Install, place: Workplace) -> bool:
    """A package is a folder within a folder of packages, and more than a record or a cache."""
    folders = (Path(os.fsdecode(path)).parent for path in inventory(place.root / one.home))
    return any(
        folder.parent.name in one.dependencies.installed and re.match(r"[^_.][^.]*$", folder.name)
        for folder in folders
    )


def _reason(one: Install) -> str:
    return f"{one.differing} differs, so " if one.differing else ""


def _summary(one: Install, places: list[Workplace]) -> str | None:
    old, new = (one.dependencies.packages(place) for place in (places[0], places[-1]))
    moved = [
        f"{name} {old.get(name, 'absent')} -> {new.get(name, 'absent')}"
        for name in sorted(old | new)
        if old.get(name) != new.get(name)
    ]
    if len(moved) > _MOST_NAMED:
        moved[_MOST_NAMED:] = [f"and {len(moved) - _MOST_NAMED} more"]
    versions = ", ".join(moved) or _NONE_MOVED
    said = f"{_reason(one)}each side has its own dependencies: {versions}"
    return said if moved or one.differing else None
