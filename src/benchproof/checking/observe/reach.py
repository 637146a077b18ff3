"""Which of a workload's benchmarks the change can reach, from what its warm-up showed.

Any doubt makes a benchmark reached.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from benchproof.agent.reach import WATCH
from benchproof.change.units import Unit, units_of
from benchproof.evidence.profiles import growths, most_added_ns
from benchproof.instruments.edits import edited_functions
from benchproof.instruments.outline import TOP, last_name, outline
from benchproof.measure.command import display
from benchproof.measure.dispatcher import Failed
from benchproof.measure.job import Job
from benchproof.measure.launcher.messages import NETWORK
from benchproof.measure.members import Member
from benchproof.measure.origins import Origins
from benchproof.measure.provenance import copies
from benchproof.measure.provenance.openings import PROSE, same_file
from benchproof.measure.suite_runner import SuiteRunner
from benchproof.measure.warmup import WarmUp, Watched
from benchproof.model.journal import WHOLE, Basis, Reach
from benchproof.model.manifest import SIDES, Side
from benchproof.model.stacks import Edits
from benchproof.runtimes import table
from benchproof.runtimes.runtime import Built, matches

_MOST_SOURCES = 1000


def watched(suite: SuiteRunner, folder: Path) -> Watched:
    """Makes the folders in which the first warm-up's processes record what they run."""
    job, found = suite.runner.job, Watched()
    if not (origins := job.origins) or job.wrap:
        return found
    known, roots = job.conventions, list(origins.roots.values())
    made = (name for name in set(origins.products or ()) if name.endswith(known.interpreted))
    packed = tuple(f"{name}/" for name in known.package_folders)
    differing = [
        n for n in made if not any(map(n.__contains__, packed)) and not same_file(roots, n)
    ]
    edited = [f"{file} {name}" for file, name in _edits(origins)]
    for side, program in job.programs.items():
        (own := folder / side[0]).mkdir(parents=True)
        (own / "differing").write_bytes(os.fsencode("\0".join([*origins.changed, *differing])))
        (own / "edited").write_bytes(os.fsencode("\0".join(edited)))
        found[side] = {WATCH: str(own), **table.watch(job, program, own)}
    return found


def _edits(origins: Origins) -> Edits:
    sources = [name for name in origins.changed if Path(name).suffix in table.SYNTAXES]
    old, new = origins.roots.values()
    return edited_functions(old, new, sources[:_MOST_SOURCES], table.SYNTAXES)


def suite_filter(job: Job, benchmarks: Iterable[str]) -> Callable[[str], bool]:
    """Says of a file whether it is one of the tests and benchmarks."""
    setups = job.origins.setups.values() if job.origins else ()
    commands = [job.programs["candidate"].shown, *(task.command for task in setups)]
    named = " ".join([*map(display, commands), *benchmarks])
    return lambda file: job.conventions.is_of_a_suite(file, named)


class Sighting:
    """What a workload's warm-up has shown of the change."""

    def __init__(self, suite: SuiteRunner, origins: Origins, warm: WarmUp, watch: Watched) -> None:
        assert warm.guard
        self._suite, self.job, self.origins = suite, suite.runner.job, origins
        self._warm, self._guard, self._openings = warm, warm.guard, warm.guard.openings
        self._records = {side: Path(variables[WATCH]) for side, variables in watch.items()}
        self._ran = {side: set(self._lines(side)) for side in SIDES}
        self.is_of_the_suite = suite_filter(self.job, suite.names)
        self.loaded = {file for ran in self._ran.values() for file, name in ran if not name}
        """The files whose code the fingerprints cover."""

    def reach(self, percent: float) -> Reach:
        """It is given the finest threshold. Raises `Failed` if a side has loaded a wrong copy."""
        self._refuse_copies()
        members = [one for one in self._suite.members.values() if len(one.sides) > 1]
        first = [one.name for one in members if _differs(one)]
        same = {one.name: basis for one in members if (basis := self._basis(one))}
        small = [one.name for one in members if _differs(one) and self._is_small(one, percent)]
        same |= dict.fromkeys(small, "small_edit")
        if self._whole and not first:
            same = dict.fromkeys([*self._suite.names, WHOLE], self._whole) | same
        elif self._suite.takes_turns and members and len(same) == len(members):
            same[WHOLE] = same[small[0] if small else members[0].name]
        alike = len(members) == len(self._suite.members)
        return Reach(
            workload=self.job.name,
            first=first,
            same=same,
            unrun=list(self._unrun(WHOLE in same)),
            unlike=[] if alike else [WHOLE],
        )

    @cached_property
    def edits(self) -> dict[tuple[str, str], int]:
        """Each edited function's line, by its file and its name."""
        found = _edits(self.origins)
        # An outline may also list a function by its short name.
        full = {(f, last_name(name), line) for (f, name), (_, line) in found.items() if "." in name}
        return {
            key: line for key, (_, line) in found.items() if key[0] and (*key, line) not in full
        }

    @property
    def members(self) -> list[Member]:
        return list(self._suite.members.values())

    @property
    def names(self) -> Collection[str]:
        return self._suite.names

    def only_on(self, side: Side) -> list[str]:
        return [one.name for one in self.members if one.sides == {side}]

    def runs(self, file: str, function: str) -> bool:
        """A bundle's functions are known only by their names."""
        name = last_name(function)
        return any((f, name) in ran for ran in self._ran.values() for f in (file, "*"))

    def edits_run(self, benchmarks: Collection[str | None]) -> dict[str, float]:
        """Give each with its greatest growth in a profile of these, as a share of their time."""
        grown: dict[str, float] = {}
        for member in (
            one for one in self.members if one.name in benchmarks and one.sides == {*SIDES}
        ):
            old, new = (member.first_offers[side] for side in SIDES)
            for key, more_ns in growths(old.profile, new.profile).items():
                grown[key] = max(grown.get(key, 0), more_ns / (old.call_ns or 1))
        units = (Unit("function", *key, line) for key, line in self.edits.items() if key[1] != TOP)
        own = (u for u in units if self.runs(u.file, u.name) and not self.is_of_the_suite(u.file))
        return {unit.label: grown.get(unit.key, 0) for unit in own}

    @cached_property
    def opened(self) -> set[str]:
        inside = (file for file in self.loaded if not file.startswith("/"))
        return set(inside).union(*self._openings.names.values())

    def _lines(self, side: Side) -> Iterator[tuple[str, str]]:
        for report in self._records[side].glob("*.ran") if side in self._records else ():
            for line in filter(None, os.fsdecode(report.read_bytes()).split("\0")):
                file, _, name = line.rpartition("\t")
                yield file, name

    def _refuse_copies(self) -> None:
        outside = (Path(file) for file in self.loaded if file.startswith("/"))
        for copy, name in sorted(copies.among(outside, self.origins).items()):
            if name not in self.opened:
                raise Failed(*(self.job.failure(s, copies.problem(copy, name)) for s in SIDES))

    @cached_property
    def _differing(self) -> dict[str, Basis | None] | None:
        """What was opened and differs, each with the reason why that cannot matter, if any."""
        if (names := self._openings.differing) is None or self._may_lie_elsewhere():
            return None
        names = names | self.loaded.intersection(self.origins.changed)
        (old, new), records = self.origins.roots.values(), list(self._records.values())
        return {name: table.alike(Built(old / name, new / name, records)) for name in names}

    def _may_lie_elsewhere(self) -> bool:
        """What the sides were made into, as in an image or a database that `setup` fills."""
        origins = self.origins
        if not origins.builds or all(name.endswith(PROSE) for name in origins.changed):
            return False
        resources = {
            r for one in self._warm.seen for o in one.outcomes.values() for r in o.resources
        }
        talks = NETWORK in resources - self.job.kind.private_resources or self._guard.has_servers
        outside = (Path(file) for build in origins.builds.values() for file in build.elsewhere)
        if not self._openings.files.isdisjoint(outside):
            return True
        return talks or not self._openings.uses_the_build

    @cached_property
    def _whole(self) -> Basis | None:
        origins, differing = self.origins, self._differing
        if differing is None or not all(differing.values()):
            return None
        if not self.job.kind.builds_in_checkout or (origins.compiled and not origins.builds):
            return None
        bases: tuple[Basis, ...] = ("moved_code", "same_code")
        return next((basis for basis in bases if basis in differing.values()), "same_files")

    def _basis(self, member: Member) -> Basis | None:
        offers = list(member.first_offers.values())
        if (
            len(offers) < 2
            or not offers[0].fingerprint
            or _differs(member)
            or not self._suite.takes_turns
        ):
            return None
        if not all(offer.fingerprint and (offer.closed or self._covered) for offer in offers):
            return None
        return "moved_code" if offers[0].native else "same_code"

    def _is_small(self, member: Member, percent: float) -> bool:
        """Whether all that differs takes too little of the benchmark to move it by so much."""
        old, new = member.first_offers.values()
        is_seen = (old.closed and new.closed) or self._covered
        if not (old.rest == new.rest and old.profile and new.profile and is_seen):
            return False
        profiles = (old.profile, new.profile)
        most_ns = max(most_added_ns(*profiles), most_added_ns(*profiles[::-1]))
        is_small = most_ns < min(old.call_ns, new.call_ns) * percent / 100
        return is_small and self._suite.takes_turns and not self._edits_a_value

    @cached_property
    def _edits_a_value(self) -> bool:
        """An edited function may hand it to code that then takes longer in each call."""
        roots = list(self.origins.roots.values())
        units = (u for file in self._differing or () for u in units_of(file, roots, table.SYNTAXES))
        return self._differing is None or any(u.kind in ("value", "file") for u in units)

    @cached_property
    def _covered(self) -> bool:
        """Fingerprints cover all that differs. What a manifest says shows in what is loaded."""
        return self._differing is not None and all(
            basis == "same_code"
            or name in self.loaded
            or matches(Path(name).name, self.job.conventions.manifests)
            or matches(name, self.job.conventions.records)
            for name, basis in self._differing.items()
        )

    def _unrun(self, nothing_reached: bool) -> Iterator[str]:
        """Those that are sure not to run. Nobody expects a test to be measured."""
        new = self.origins.roots["candidate"]
        sees_sources = self._openings.complete and not self.origins.builds
        for (file, function), line in self.edits.items():
            sure = (
                file in self.loaded or nothing_reached or (sees_sources and file not in self.opened)
            )
            there = any(f.name == function and f.last for f in outline(new / file, table.SYNTAXES))
            measurable = there and function != TOP and not self.is_of_the_suite(file)
            if sure and measurable and not self.runs(file, function):
                yield Unit("function", file, function, line).label


def _differs(member: Member) -> bool:
    return len({offer.fingerprint for offer in member.first_offers.values()} - {""}) > 1
