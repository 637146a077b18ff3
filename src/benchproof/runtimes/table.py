"""Every runtime, and the questions that are put to them all."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import translate
from importlib import import_module
from pathlib import Path, PurePath

from benchproof.measure.command import Command, plain_words, with_variables
from benchproof.measure.conventions import Conventions
from benchproof.measure.job import Job
from benchproof.measure.program import Program
from benchproof.model import tested
from benchproof.model.journal import Basis
from benchproof.runtimes import junit
from benchproof.runtimes.runtime import Built, Executed, Runtime, RunUnder, TestRunner
from benchproof.runtimes.tree import Suggestion, Tree

RUNTIMES: list[Runtime] = [
    import_module(f"benchproof.runtimes.{name}.runtime").RUNTIME
    for name in ("python", "go", "node", "rust", "native", "jvm", "other")
]

CONVENTIONS = Conventions(
    *(sum(parts, ()) for parts in zip(*(one.conventions for one in RUNTIMES), strict=True))
)
TEST_RUNNERS = [*(runner for one in RUNTIMES for runner in one.test_runners), junit.ANY_RUNNER]
SYNTAXES = {ending: syntax for one in RUNTIMES for ending, syntax in one.syntaxes.items()}


def manifests(files: Iterable[str]) -> dict[Runtime, list[str]]:
    """Return the manifests of each runtime that has any file among these."""
    names: dict[str, list[str]] = {}
    for file in files:
        names.setdefault(file.rpartition("/")[2], []).append(file)
    found = {}
    for one in RUNTIMES:
        pattern = re.compile("|".join(map(translate, one.conventions.manifests)) or "$^")
        own = [file for name in filter(pattern.match, names) for file in names[name]]
        sources = (*one.conventions.compiled, *one.conventions.interpreted)
        if own or any(name.endswith(sources) for name in names):
            found[one] = own
    return found


def named_in(words: Sequence[str]) -> list[Runtime]:
    """Return the runtimes with a program among the words."""
    names = {PurePath(word).name for word in words if word}
    return [
        one
        for one in RUNTIMES
        if any(
            one.conventions.is_interpreter(n) or re.fullmatch(one.programs, n) for n in names - {""}
        )
    ]


def discover(root: Path) -> list[Suggestion]:
    tree = Tree(root, CONVENTIONS)
    return [found for one in RUNTIMES for found in one.harnesses.discover(tree)]


def discover_tests(root: Path) -> list[Suggestion]:
    tree = Tree(root, CONVENTIONS)
    return [s._replace(format=tested.FORMAT) for one in TEST_RUNNERS for s in one.discover(tree)]


def tests_behind(command: Command, cwd: Path) -> list[Suggestion]:
    (variables, words), tree = plain_words(command), Tree(cwd, CONVENTIONS)
    found = (s for one in TEST_RUNNERS if words for s in one.behind(words, tree))
    return [s._replace(command=_given(variables, s.command), format=tested.FORMAT) for s in found]


def _given(variables: dict[str, str], line: str) -> str:
    own = line.removeprefix("env ") if variables else line
    return f"{shlex.join(with_variables(variables, ()))} {own}".strip()


def test_runner(command: Command) -> TestRunner | None:
    words = plain_words(command)[1]
    return next((one for one in TEST_RUNNERS if words and one.runs_tests(words)), None)


def runs_only_tests(command: Command, cwd: Path) -> bool:
    found, words = test_runner(command), plain_words(command)[1]
    return bool(found and not found.has_benchmarks(words, Tree(cwd, CONVENTIONS)))


def format_of(commands: Iterable[Command]) -> str | None:
    """Return the format of a harness which all the commands are known to be."""
    found = {
        next(filter(None, (one.harnesses.format_of(c) for one in RUNTIMES)), None) for c in commands
    }
    return found.pop() if len(found) == 1 else None


def format_when_built(programs: Iterable[Program]) -> str | None:
    found = {
        next(filter(None, (one.harnesses.format_when_built(p) for one in RUNTIMES)), None)
        for p in programs
    }
    return found.pop() if len(found) == 1 else None


def setup_of(command: Command) -> str | None:
    return next(filter(None, (one.harnesses.setup_of(command) for one in RUNTIMES)), None)


def setup_of_tests(command: Command) -> str | None:
    (variables, words), runner = plain_words(command), test_runner(command)
    found = runner.setup_of(words) if runner else None
    return _given(variables, found) if found else None


def equipped(program: Program, driven: bool) -> Program:
    for one in RUNTIMES:
        program = one.environment.equip(one.harnesses.drive(program) if driven else program)
    return program


def for_rounds(job: Job, scratch: Path) -> Job:
    job = next(filter(None, (one.harnesses.in_turns(job, scratch) for one in RUNTIMES)), job)
    return replace(job, programs=job.kind.for_rounds(job.programs))


def for_profiles(job: Job, benchmark: str | None) -> Job:
    found = (one.harnesses.alone(job, benchmark) for one in RUNTIMES) if benchmark else ()
    usual = replace(job, programs=job.kind.for_profiles(job.programs))
    return next(filter(None, found), usual)


def watch(job: Job, program: Program, folder: Path) -> dict[str, str]:
    return {k: v for one in RUNTIMES for k, v in one.recorder.watch(job, program, folder).items()}


def alike(built: Built) -> Basis | None:
    return next(filter(None, (one.recorder.alike(built) for one in RUNTIMES)), None)


def executed(builds: Sequence[Built], run: RunUnder) -> Executed | None:
    return next(filter(None, (one.recorder.executed(builds, run) for one in RUNTIMES)), None)


def relink(file: Path, program: Program, seed: int, folder: Path) -> dict[str, str]:
    """There are no variables for a file that is no machine code."""
    return next(
        filter(None, (one.linker.relink(file, program, seed, folder) for one in RUNTIMES)), {}
    )


def link_again(file: Path, seed: int, folder: Path) -> bool:
    return any(one.linker.link_again(file, seed, folder) for one in RUNTIMES)


def pieces(file: Path) -> Counter[str]:
    return next(filter(None, (one.counts.pieces(file) for one in RUNTIMES)), Counter())


def own_heap(words: Sequence[str]) -> str | None:
    """Why valgrind would not see the allocations of what these run or build."""
    named = named_in(words)
    if named and all(one.counts.own_heap for one in named):
        return f"a program of {named[0].name} has a heap of its own, which valgrind does not see"
    return None


def dilution(command: Command) -> str | None:
    program, *words = plain_words(command)[1] or [""]
    name, starters = (
        PurePath(program).name,
        {k: v for one in RUNTIMES for k, v in one.environment.starters.items()},
    )
    for starter in filter(starters.__contains__, (name, " ".join([name, *words[:1]]))):
        return (
            f"`{starter}` is timed too, and its own work dilutes any change. Measure the "
            f"program itself: {starters[starter]}"
        )
    return None
