"""Having the project's own tools install each side's dependencies, both at the same moment."""

from collections.abc import Iterator
from itertools import zip_longest

from msgspec.structs import replace

from benchproof.engine.session import Session
from benchproof.measure.checkout.copies import remove
from benchproof.measure.dispatcher import Failed, Task
from benchproof.model.journal import Failure
from benchproof.model.manifest import Side
from benchproof.model.progress import Progress
from benchproof.runtimes.installs import Install, installer_of
from benchproof.runtimes.runtime import Workplace

_MOST_NAMED = 20

Workplaces = dict[Side, Workplace]


def install(session: Session, wanted: Install, places: Workplaces) -> Failure | None:
    """If it fails, nothing of it is left."""
    dependencies = wanted.runtime.dependencies
    assert dependencies

    def tasks(side: Side, place: Workplace) -> Iterator[Task]:
        tool = installer_of(dependencies, home := place.root / wanted.home)
        for command in tool.steps(place, wanted.leading) if tool else ():
            yield Task("", side, command, home, {**place.env, **dependencies.variables(place)})

    session.tell(Progress("installing each side's dependencies"))
    try:
        for step in zip_longest(*(tasks(side, place) for side, place in places.items())):
            session.dispatcher.carry_out(*filter(None, step))
    except Failed as failed:
        for place in places.values():
            remove(place.root / wanted.home / dependencies.installed[0])
        failure = failed.failures[0]
        why = f"{wanted.differing} differs, so each side" if wanted.differing else "each side"
        problem = (
            f"{failure.problem}, and {why} needs its own dependencies. Make that command work, "
            f"or install them yourself: {dependencies.remedy}"
        )
        return replace(failure, problem=problem)
    return None


def summary(wanted: Install, places: Workplaces) -> str | None:
    """What the sides differ in, once they are installed."""
    assert wanted.runtime.dependencies
    old, *_, new = (
        wanted.runtime.dependencies.packages(place)
        for place in (*places.values(), places["candidate"])
    )
    moved = [
        f"{name} {old.get(name, 'absent')} -> {new.get(name, 'absent')}"
        for name in sorted(old | new)
        if old.get(name) != new.get(name)
    ]
    if len(moved) > _MOST_NAMED:
        moved[_MOST_NAMED:] = [f"and {len(moved) - _MOST_NAMED} more"]
    if not (moved or wanted.differing):
        return None
    why = f"{wanted.differing} differs, so " if wanted.differing else ""
    versions = ", ".join(moved) or "their versions are the same"
    return f"{why}each side has its own dependencies: {versions}"
