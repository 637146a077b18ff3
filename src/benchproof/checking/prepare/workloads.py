"""From a command or a configuration to the plan and the jobs of a project's workloads."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from msgspec import structs

from benchproof import host
from benchproof.agent.policy import ONLY_BENCHMARKS
from benchproof.checking.prepare import metrics
from benchproof.config import selection
from benchproof.config.load import Project, find_project
from benchproof.config.rules import threshold_rules
from benchproof.config.schema import Workload
from benchproof.config.secrets import Secrets
from benchproof.config.settings import DEFAULT_TIMEOUT, Settings
from benchproof.errors import UsageError
from benchproof.measure.command import Command, display, from_arguments, from_text, rough_words
from benchproof.measure.job import Job
from benchproof.measure.kinds import service as server
from benchproof.measure.kinds.command import PlainCommand
from benchproof.measure.kinds.harness import ForeignHarness
from benchproof.measure.kinds.kind import Kind
from benchproof.measure.kinds.tests import Tests
from benchproof.measure.program import Program
from benchproof.model import service, tested
from benchproof.model.counts import SIZES
from benchproof.model.manifest import Check, Side, WorkloadEntry
from benchproof.model.wire.receipt import DIRECT
from benchproof.runs import instructions
from benchproof.runtimes import table as runtimes
from benchproof.runtimes.tree import Suggestion

_NO_EDITS = "tests only time what is edited between two revisions, and so need a plain `check`"
_SIZE = "size"


@dataclass(frozen=True)
class Chosen:
    """A workload as it would run in the working tree."""

    name: str
    config: Workload
    command: Command
    cwd: Path
    counted: bool = False
    """By its instructions, and not timed."""
    variables: dict[Side, list[str]] = field(default_factory=dict)
    """What only one side gets."""
    covers: tuple[Path, ...] = ()
    """If these tests were found and not asked for: the folders whose sources they may run."""
    overlooks: dict[str, str] = field(default_factory=dict)
    """As in `Suggestion`, but with absolute paths."""
    foreign: tuple[str, ...] = ()
    """The changed files that are for other workloads to cover."""
    part: tuple[int, int] = (0, 1)
    """Of so many equal shares of its cases, it has this one, counted from 0."""

    def env_of(self, side: Side) -> dict[str, str]:
        return self.env | dict(text.split("=", 1) for text in self.variables.get(side, ()))

    @property
    def env(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.config.env.items()}

    @property
    def setup(self) -> Command | None:
        return from_text(self.config.setup) if self.config.setup else None

    @property
    def prepare(self) -> Command | None:
        return from_text(self.config.prepare) if self.config.prepare else None

    @property
    def tracy(self) -> Command | None:
        return from_text(self.config.tracy) if self.config.tracy else None

    @property
    def load(self) -> Command | None:
        """What makes a server's requests, if we do not."""
        config = self.config
        return from_arguments(config.command) if config.serve and config.command else None

    @property
    def words(self) -> list[str]:
        commands = filter(None, (self.command, self.setup, self.prepare, self.load))
        return [word for command in commands for word in rough_words(command)]

    @property
    def is_a_suite(self) -> bool:
        """Whether it is known beforehand to have cases that can be run apart."""
        line = self.command
        return bool(line and (runtimes.test_runner(line) or runtimes.format_of([line])))

    @property
    def offer(self) -> metrics.Offer:
        format = self.config.format if self.command else SIZES
        return metrics.Offer(format, self.words, bool(self.config.sizes))

    @property
    def description(self) -> str:
        """It differs if other things are measured, and holds no header."""
        config = self.config
        if not self.command:
            return f"size of {', '.join(config.sizes)}"
        labels = [
            *(r.label for r in config.every_request),
            *filter(None, [display(self.load or "")]),
        ]
        many = f" on {config.connections} connections" if config.connections > 1 else ""
        return display(self.command) + (f", with {', '.join(labels)}{many}" if config.serve else "")

    def job(self, programs: dict[Side, Program], **particulars: Any) -> Job:
        """The one place where a workload's settings become a job."""
        config, home = self.config, programs["candidate"].cwd
        if config.serve:
            programs = {s: server.driven(p, config, (home, self.cwd)) for s, p in programs.items()}
        if not self.command:
            shown = {s: replace(p, typed=self.setup or "the checkout") for s, p in programs.items()}
            return Job(name=self.name, programs=shown, timeout=0, sizes=(*config.sizes,))
        format = config.format or (
            None if self.counted else runtimes.format_when_built(programs.values())
        )
        if (kind := kind_of(format, self.counted)).format in (None, tested.FORMAT):
            programs = {s: runtimes.equipped(p, not format) for s, p in programs.items()}
        return Job(
            name=self.name,
            programs=programs,
            part=self.part,
            timeout=self.config.timeout or DEFAULT_TIMEOUT,
            design=self.config.design or "auto",
            warmup=self.config.warmup,
            # Two servers of one side could share its data.
            jobs=config.jobs or (1 if config.serve else None),
            kind=kind,
            conventions=runtimes.CONVENTIONS,
            sizes=() if self.counted else (*config.sizes,),
            dilution=runtimes.dilution(self.command),
            **particulars,
        )


@dataclass(frozen=True)
class Selection:
    project: Project
    settings: Settings
    workloads: list[Chosen]

    def of(self, entries: Sequence[WorkloadEntry]) -> list[Chosen]:
        names = {entry.name for entry in entries}
        return [chosen for chosen in self.workloads if chosen.name in names]

    def in_parts(self, count: int) -> "Selection":
        """Divide the cases of its suites, so that there are so many workloads."""
        suites = [one.name for one in self.workloads if one.is_a_suite]
        spare = Counter(islice(cycle(suites), max(count - len(self.workloads), 0)))
        divided = [
            replace(one, name=f"{one.name} (part {at + 1} of {parts})", part=(at, parts))
            if parts > 1
            else one
            for one in self.workloads
            for parts in [spare[one.name] + 1]
            for at in range(parts)
        ]
        return replace(self, workloads=divided)

    def entries(self, sides: Sequence[Side]) -> list[WorkloadEntry]:
        return [
            WorkloadEntry(
                name=chosen.name,
                commands=dict.fromkeys(sides, chosen.description),
                setup=chosen.config.setup,
                rules=threshold_rules(self.project.config, chosen.config, self.settings),
                package=chosen.config.package,
                component=chosen.config.component,
                weight=chosen.config.weight,
                domain=instructions.DOMAIN if chosen.counted else DIRECT,
                format=kind_of(chosen.config.format).format if chosen.command else SIZES,
            )
            for chosen in self.workloads
        ]


def kind_of(format: str | None, counted: bool = False) -> Kind:
    if format == service.FORMAT:
        return server.Service()
    if format == tested.FORMAT:
        return Tests()
    if format is not None and format.strip().lower() != "none":
        # Here, so that a plain command does not wait for every importer to load.
        from benchproof.importers import catalogue, live

        if (chosen := catalogue.format_named(format)).name != "protocol":
            return ForeignHarness(live.Live(chosen, host.allowed_cpus()))
    return PlainCommand(whatever_it_prints=format is not None or counted)


def choose(here: Path, asked: Check, flags: Settings | None, paired: bool = True) -> Selection:
    """Only `paired` runs have edits, and so can time those in tests."""
    project = find_project(here, None if asked.config is None else Path(asked.config))
    flags = flags or Settings()
    if asked.variables:  # the same code may well run otherwise
        flags = replace(flags, only_reached=False)
    folder, tables, found = _gathered(project, here, asked, paired)
    tests = {one.label: one for one in found if one.format == tested.FORMAT}
    if asked.sizes:
        place = os.path.relpath(here, folder)
        tables[_SIZE if _SIZE not in tables else "--size"] = _table(size=asked.sizes, cwd=place)
    workloads = []
    for name, table in tables.items():
        table = selection.complete(table, project, flags, asked, here)
        cwd = Path(os.path.normpath(folder / table.cwd))
        if not (table.command or table.serve):
            workloads += [Chosen(name, table, (), cwd, variables=asked.variables)] if paired else []
            continue
        line = _line(table)
        format = service.FORMAT if table.serve else table.format or runtimes.format_of([line])
        if paired and not format and runtimes.runs_only_tests(line, cwd):
            format = tested.FORMAT
        if format == tested.FORMAT and not paired:
            raise UsageError(_NO_EDITS)
        usual = runtimes.setup_of_tests if format == tested.FORMAT else runtimes.setup_of
        table = structs.replace(table, format=format, setup=table.setup or usual(line))
        chosen = Chosen(name, table, line, cwd, variables=asked.variables)
        if own := tests.get(name):
            overlooks = {os.path.normpath(folder / path): why for path, why in own.overlooks}
            covers = tuple(folder / path for path in own.covers)
            chosen = replace(chosen, covers=covers, overlooks=overlooks)
        rules = threshold_rules(project.config, table, flags)
        timed_only = format in (service.FORMAT, tested.FORMAT)
        for suffix, counted in [("", False)] if timed_only else instructions.variants(rules):
            workloads.append(replace(chosen, name=name + suffix, counted=counted))
    if not workloads:
        raise UsageError("sizes are compared by `check`, and there is nothing else to measure")
    metrics.refuse_impossible(flags.metrics or (), {w.name: w.offer for w in workloads})
    return Selection(project, selection.configured(project, flags), workloads)


def _gathered(
    project: Project, here: Path, asked: Check, paired: bool
) -> tuple[Path, dict[str, Workload], list[Suggestion]]:
    """Return the workloads' folder, their tables, and the suggestions that some are made from."""
    given = asked.command is not None or bool(asked.serve or asked.requests)
    if given and asked.selection:
        raise UsageError("give either a command or workloads' names, not both")
    folder, tables, found = here, dict[str, Workload](), list[Suggestion]()
    if given:
        table = _typed(asked)
        if paired and not table.serve and asked.format in (None, tested.FORMAT):
            found = runtimes.tests_behind(_line(table), here)
        named = _tables(found) or {display(_line(table)): table}
        tables = {Secrets.of(one).text(name): one for name, one in named.items()}
    elif asked.selection or not asked.sizes:
        if project.config.workloads:
            folder, tables = project.folder, dict(project.config.workloads)
        else:
            upwards = [here, *here.parents[: len(Path(asked.directory).parts)]]
            folder, found = _discovered(upwards, paired and asked.tests is not False)
            tables = _tables(found, project.config.setup)
        # The names may be those of the tests that a bare `check` adds.
        if paired and asked.tests is not False and selection.unmatched(tables, asked.selection):
            tables, found = _with_tests(tables, found, folder)
        tables = selection.among(tables, asked.selection)
    is_bare = paired and not (given or asked.selection or asked.sizes)
    if is_bare if asked.tests is None else asked.tests:
        tables, found = _with_tests(tables, found, folder)
        if asked.tests and not any(_runs_tests(table, folder) for table in tables.values()):
            raise UsageError(_nothing_found(f"--tests found no tests in {folder}"))
    return folder, tables, found


def _with_tests(
    tables: dict[str, Workload], found: list[Suggestion], folder: Path
) -> tuple[dict[str, Workload], list[Suggestion]]:
    """Add the folder's tests to the tables and suggestions, unless a table runs tests already."""
    if any(_runs_tests(table, folder) for table in tables.values()):
        return tables, found
    tests = runtimes.discover_tests(folder)
    added = {name + " (tests)" * (name in tables): one for name, one in _tables(tests).items()}
    return tables | added, tests


def _discovered(upwards: list[Path], or_tests: bool) -> tuple[Path, list[Suggestion]]:
    """Look in the nearest folder that has any. Nobody has asked, so no script is run on a guess."""
    for folder in upwards:
        benchmarks = [one for one in runtimes.discover(folder) if not one.is_a_guess]
        if found := benchmarks or (runtimes.discover_tests(folder) if or_tests else []):
            return folder, found
    if or_tests:
        raise UsageError(_nothing_found(f"found no benchmarks or tests in {upwards[-1]}"))
    raise UsageError(f"found no benchmarks in {upwards[-1]}: give a command after `--`")


def _nothing_found(what: str) -> str:
    names = ", ".join(one.name for one in runtimes.TEST_RUNNERS[:-1])
    return (
        f"{what}. It looked for tests of {names}. Any other runner serves if it writes JUnit XML "
        "into the project: benchproof check --format tests -- COMMAND. Or measure a program that "
        "does the work: benchproof check --setup BUILD -- PROGRAM"
    )


def _tables(found: list[Suggestion], own_setup: str | None = None) -> dict[str, Workload]:
    """Tests are workloads of their own, so the benchmarks that were found do not run them."""
    return {
        s.label: Workload(
            command=s.command,
            setup=own_setup or s.setup,
            format=s.format,
            cwd=s.cwd,
            env={} if s.format == tested.FORMAT else {ONLY_BENCHMARKS: "1"},
        )
        for s in found
    }


def _runs_tests(table: Workload, folder: Path) -> bool:
    if table.format or table.serve or not table.command:
        return table.format == tested.FORMAT
    return runtimes.runs_only_tests(_line(table), folder / table.cwd)


def _typed(asked: Check) -> Workload:
    command, paths = asked.command, asked.requests
    if command is not None:
        from_arguments(command)  # which says what is wrong with it
    if bad := [path for path in paths if not (path.startswith("/") and path.isprintable())]:
        raise UsageError(f"a request is a path on the server, such as /items; not {bad[0]!r}")
    words = command if isinstance(command, str) else list(command or ())
    return _table(command=words, serve=asked.serve, requests=[*dict.fromkeys(paths)])


def _table(**flags: Any) -> Workload:
    try:
        return Workload(**flags)
    except ValueError as error:
        raise UsageError(re.sub(r"`(serve|request|size)s?`", r"--\1", str(error))) from None


def _line(table: Workload) -> Command:
    """What runs the project's code."""
    return from_text(table.serve) if table.serve else from_arguments(table.command)
