"""The abilities that a language may offer, and what it is told. Each may be left out."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import NamedTuple

from benchproof.instruments.outline import Syntax
from benchproof.instruments.timers import Timers
from benchproof.measure.checkout.redirect import Arrangement
from benchproof.measure.command import Command
from benchproof.measure.conventions import Conventions
from benchproof.measure.job import Job
from benchproof.measure.launcher.messages import Launch
from benchproof.measure.program import Program
from benchproof.model.journal import Basis
from benchproof.model.tested import Grown, Orders
from benchproof.runtimes.tree import Suggestion, Tree


@dataclass(frozen=True, eq=False, kw_only=True)
class Sides:
    """The checkouts of one invocation. Files are named from their roots."""

    project: Path
    spellings: Sequence[str]
    """Of the working tree's path."""
    roots: Sequence[Path]
    files: Collection[str]
    compiled: Sequence[str]
    """The changed files that must be built."""
    scratch: Path
    spare: Path


@dataclass(frozen=True, kw_only=True)
class Workplace:
    """One side of one workload."""

    sides: Sides
    root: Path
    cwd: Path
    """In the working tree."""
    env: Mapping[str, str]
    words: Sequence[str]
    """Of its command, and then of its steps."""
    builds: bool
    home: PurePath | None = None
    """The folder, from the root, for which this runtime installs the side's own dependencies."""

    @property
    def upwards(self) -> list[PurePath]:
        """The workload's folder and those above it, from the root."""
        folder = self.cwd.relative_to(self.sides.project)
        return [folder, *folder.parents]

    def names(self, program: str) -> bool:
        return any(PurePath(word).name == program for word in self.words)

    def program(self, name: str) -> str | None:
        """The one that the commands name, or else the one on PATH."""
        named = (self.cwd / word for word in self.words if word.endswith(f"/{name}"))
        found = next((os.path.normpath(path) for path in named if path.is_file()), None)
        return found or shutil.which(name, path=self.env.get("PATH"))


class UnfitInstall(Exception):
    """An install cannot give a side its own packages."""

    def __init__(self, tool: str, problem: str) -> None:
        super().__init__(f"{tool} {problem}")
        self.tool, self.problem = tool, problem


class Installer(NamedTuple):
    name: str
    markers: tuple[str, ...]
    """Patterns for the files by which a folder is known to use it."""
    steps: Callable[[Workplace, Sequence[str]], Iterator[Command]]
    """From the home's files that lead to a difference. The steps run there, one by one."""
    needed_anyway: Callable[[Workplace, PurePath], bool] = lambda _place, _home: False
    """What the user has installed for this folder cannot serve a side."""


class Dependencies(NamedTuple):
    installers: Sequence[Installer]
    """Of those that a folder is marked for, the first is taken."""
    inputs: tuple[str, ...]
    """Patterns for the files in a home that an install reads, beside those that these name."""
    archives: tuple[str, ...]
    """Patterns for the files that it reads in a folder which is named."""
    essence: Callable[[str, bytes], bytes]
    """From a file's name and content to the part that an install reads."""
    installed: tuple[str, ...]
    """The names of what an install makes."""
    packages: Callable[[Workplace], dict[str, str]]
    """The versions that a side has been given."""
    remedy: str
    variables: Callable[[Workplace], dict[str, str]] = lambda _place: {}
    """For its installers."""
    records: tuple[str, ...] = ()
    """What a tool leaves in the outermost folder of packages that it installs."""


class Built(NamedTuple):
    """A file that a warm-up has opened."""

    old: Path
    new: Path
    records: Sequence[Path]
    """The folders of both sides' `Runtime.watch`."""


class Executed(NamedTuple):
    same: bool
    """Both sides ran the same code, but for its address."""
    change: float
    """In the number of instructions, as a share."""


RunUnder = Callable[[Callable[[Launch, Path], Launch]], list[Path] | None]
"""Runs each side once under an instrument. Gives their folders, unless that was not possible."""


class Stage(NamedTuple):
    """One side, with one version of the tests, and with timers or without."""

    edited: Sequence[str]
    timers: Mapping[str, Timers]
    """They are keyed by file."""
    folder: Path
    """It lasts while the sources stay the same."""
    lasting: Path
    """This folder serves all the stages of the side."""


class Growing(NamedTuple):
    """How a runner's tests are made to heed the orders for larger inputs."""

    program: Callable[[Grown, int], str]
    """Writes one that shows a finding, up to this `n`."""
    additions: Callable[[Program, Stage, Orders], dict[Path, bytes]] = lambda *_: {}
    """The files through which the tests' calls are heard. They go on top of all others."""
    drive: Callable[[Program, Orders], Program] = lambda program, _orders: program
    """It gets the program that the runner has driven."""


class TestRunner(NamedTuple):
    """How one runner's ordinary tests are found, and made to follow `Orders`."""

    name: str
    endings: tuple[str, ...]
    """The endings of the sources that it runs, and that can have timers."""
    runs_tests: Callable[[list[str]], bool]
    """Whether the command of these words is this runner's."""
    drive: Callable[[Program, Stage], Program]
    discover: Callable[[Tree], Iterable[Suggestion]] = lambda _tree: ()
    behind: Callable[[list[str], Tree], Iterable[Suggestion]] = lambda _words, _tree: ()
    """Gives the tests that a command such as `npm test` runs."""
    setup_of: Callable[[list[str]], str | None] = lambda _words: None
    """Gives the build that a command needs."""
    build_for: Callable[[list[str], Path, Sequence[Path]], str | None] = lambda *_: None
    """Gives the build that these edited files need, for a command and its folder."""
    has_benchmarks: Callable[[list[str], Tree], bool] = lambda _words, _tree: False
    additions: Callable[[Program, Stage], dict[Path, bytes]] = lambda *_: {}
    """The files that a side must have at this stage."""
    extensions: tuple[str, ...] = ()
    """The endings of other sources that can have timers, if a setup builds them."""
    rebuilds: tuple[str, ...] = ("",)
    """The setup runs again for a stage that changes a file with one of these endings."""
    packages: Callable[[Path, Sequence[str]], set[str]] = lambda _root, _sources: set()
    """The packages of these sources, whose imports are cases."""
    relinks: bool = False
    isolates: bool = False
    """Each test has a process of its own."""
    can_share_processes: Callable[[list[str]], bool] = lambda _words: False
    """Whether this command heeds that part of the `Orders`."""
    runs_by_file: bool = False
    """It can run only the tests of some files."""
    growing: Growing | None = None
    most_named: int = 200
    """So many tests can be chosen by their names."""


class Environment(NamedTuple):
    """How a side gets its own code, dependencies and build."""

    carried: tuple[str, ...] = ()
    """What decides a build although git ignores it: paths from the folder of a manifest."""
    generated: Callable[[str, Collection[str]], bool] = lambda _name, _files: False
    """Whether an ignored file, among these tracked ones, is one that its sources need."""
    found_above: tuple[str, ...] = ()
    """What its tools also look for in the folders above the project."""
    usual_builds: Mapping[str, str] = {}
    """Build commands, by the file that suggests each."""
    starters: Mapping[str, str] = {}
    """Commands that add their own time to a program's, each with what to run instead."""
    dependencies: Dependencies | None = None
    arrange: Callable[[Workplace], Arrangement] = lambda _place: Arrangement()
    """Makes a side run its own code. It is called again whenever the side was made anew."""
    equip: Callable[[Program], Program] = lambda program: program
    """Adds the variables that any plain command gets, since it may start this language."""


class Harnesses(NamedTuple):
    """How its benchmarks are found and driven."""

    discover: Callable[[Tree], Iterable[Suggestion]] = lambda _tree: ()
    drive: Callable[[Program], Program] = lambda program: program
    """Has a harness that the command runs report to us, where no format is given."""
    format_of: Callable[[Command], str | None] = lambda _command: None
    format_when_built: Callable[[Program], str | None] = lambda _program: None
    """Gives the format of a harness that only shows once the setup has run."""
    setup_of: Callable[[Command], str | None] = lambda _command: None
    """Gives the setup for a command that would itself build."""
    in_turns: Callable[[Job, Path], Job | None] = lambda _job, _scratch: None
    """Gives the job as a suite that takes turns, if it can be one."""
    alone: Callable[[Job, str], Job | None] = lambda _job, _benchmark: None
    """Gives the job with one of its benchmarks, where its kind cannot select that by itself."""


class Recording(NamedTuple):
    """How it is known that both sides run the same code."""

    watch: Callable[[Job, Program, Path], dict[str, str]] = lambda _job, _program, _folder: {}
    """Gives what a warm-up needs, beside `WATCH`, to record in that folder what it runs."""
    alike: Callable[[Built], Basis | None] = lambda _built: None
    """Says why a file in which the sides differ still gives them the same code to run."""
    executed: Callable[[Sequence[Built], RunUnder], Executed | None] = lambda _builds, _run: None
    """Takes a dearer look at such files, for a finding."""


class Linker(NamedTuple):
    """How its machine code gets other addresses."""

    relink: Callable[[Path, Program, int, Path], dict[str, str]] = lambda *_: {}
    """From a built file, a seed and a folder, to variables that make a setup lay it out anew."""
    link_again: Callable[[Path, int, Path], bool] = lambda *_: False
    """After such a setup, with another seed and the same folder: lays the file out without one."""


class Counts(NamedTuple):
    """What can be counted of its programs."""

    pieces: Callable[[Path], Counter[str]] = lambda _file: Counter()
    """Gives the sizes of what a built file is made of, if it is one of this language's."""
    queries: bool = False
    own_heap: bool = False
    """Its programs do not allocate through `malloc`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Runtime:
    name: str
    conventions: Conventions
    programs: str = ""
    """A regular expression for the names of its tools, beside its interpreters."""
    syntaxes: Mapping[str, Syntax] = field(default_factory=dict)
    """The syntaxes are keyed by the ending of a source file."""
    environment: Environment = field(default_factory=Environment)
    test_runners: Sequence[TestRunner] = ()
    harnesses: Harnesses = field(default_factory=Harnesses)
    recorder: Recording = field(default_factory=Recording)
    linker: Linker = field(default_factory=Linker)
    counts: Counts = field(default_factory=Counts)
    has_profiler: bool = False
    """Its folder has a `profiler.py` with a `PROFILER`, which is loaded only for `explain`."""


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
