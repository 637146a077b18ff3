"""pytest's, unittest's and Django's ordinary tests."""

import os
import re
import shlex
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from benchproof.agent.policy import NATIVE_TIMERS
from benchproof.agent.scripts import AWAITED
from benchproof.measure.command import plain_words
from benchproof.measure.program import Program
from benchproof.model.tested import Grown
from benchproof.runtimes import native_timers
from benchproof.runtimes.python import extensions
from benchproof.runtimes.runtime import Growing, Stage, TestRunner
from benchproof.runtimes.tree import Suggestion, Tree, is_a_part

FILES = r"(.*/)?(test_[^/]*|[^/]*_test)\.py"
_IN_C = (*native_timers.SYNTAXES,)
_USES_BENCHMARK = r"def \w+\([^)]*\b(codspeed_)?benchmark\b|mark\.(codspeed_)?benchmark"


def program_of(tree: Tree, name: str, otherwise: str) -> str:
    """That of the project's virtual environment, if it has one."""
    own = (f"{env}/bin/{name}" for env in (".venv", "venv"))
    return next((path for path in own if (tree.root / path).exists()), otherwise)


def _discover(tree: Tree) -> Iterator[Suggestion]:
    python, files = program_of(tree, "python", "python3"), r"(.*/)?(test[^/]*|[^/]*_test)\.py"
    needs_pytest = r"(?m)^(async )?def test|^class Test\w*(\(object\))?:|^\s*(import|from) pytest\b"
    configured = tree.files(r"(.*/)?conftest\.py|pytest\.(ini|toml)")
    if tree.files(files, needs_pytest) or (configured and tree.files(files)):
        yield from pytest_runs(tree, tree.files(files, r"def test"), whole=True)
    elif not (cases := tree.files(r"(.*/)?test[^/]*\.py", r"\bdef test")):
        return
    elif tree.files(r"manage\.py", r"\bdjango\b"):
        yield Suggestion("tests", f"{python} manage.py test")
    else:
        # unittest looks only into packages, so a folder that is none needs a command of its own.
        own = tree.files(r"(?!docs?/|examples?/)(.*/)?test[^/]*\.py", "TestCase") or cases[:1]
        for start in sorted({_top(tree.root, str(file)).parent for file in own}):
            where = ["-s", os.path.relpath(start, tree.root)] * (start != tree.root)
            yield Suggestion("tests", shlex.join([python, "-m", "unittest", "discover", *where]))


def pytest_runs(tree: Tree, places: Collection[Path], whole: bool = False) -> Iterator[Suggestion]:
    """Yield a command for each project that has some of the places, or for its `whole` tests.

    Two projects' tests may have the same names, and other settings, so no command has both.
    """
    described = tree.files(r".*/(pyproject\.toml|setup\.py)")
    homes = {Path(), *(file.parent for file in described if is_a_part(file.parent))}
    owners = {one: next(filter(homes.__contains__, (one, *one.parents))) for one in places}
    for home in (own := sorted(set(owners.values()))):
        python = program_of(tree, "python", "python3")
        python = os.path.relpath(python, home) if "/" in python else python
        words = [str(one.relative_to(home)) for one, owner in owners.items() if owner == home]
        others = [f"--ignore={one.relative_to(home)}" for one in own if home in one.parents]
        command = shlex.join([python, "-m", "pytest", *(others if whole else words)])
        covers = (".",) if _needs_another(tree, home, homes) else (str(home),)
        yield Suggestion("tests" if whole else "pytest", command, cwd=str(home), covers=covers)


def _needs_another(tree: Tree, home: Path, homes: set[Path]) -> bool:
    """Whether a project's requirements name another one of the repository."""
    texts = {one: tree.text(one / "pyproject.toml") + tree.text(one / "setup.py") for one in homes}
    names = (re.search(r"""\bname\s*=\s*["']([\w.-]+)""", texts[one]) for one in homes - {home})
    return any(re.search(rf"""["']{re.escape(n[1])}(?![\w-])""", texts[home]) for n in names if n)


def _runner(words: Sequence[str]) -> int | None:
    """Where its name is, after a wrapper such as `uv run` and an interpreter's own flags."""
    start = 2 if words[1:2] == ["run"] else 0
    for at, word in enumerate(words[start:], start):
        as_a_module = at > 0 and words[at - 1] == "-m" and word in ("pytest", "unittest")
        if PurePath(word).name == "manage.py" and words[at + 1 : at + 2] == ["test"]:
            return at + 1
        if as_a_module or (at == start and PurePath(word).name in ("pytest", "py.test")):
            return at
        if at > start and not (word.startswith("-") or words[at - 1] in ("-W", "-X")):
            break
    return None


def _has_benchmarks(words: list[str], tree: Tree) -> bool:
    at = _runner(words) or 0
    if words[at] in ("unittest", "test"):
        return False
    root = tree.root.resolve()
    given = (root / word.partition("::")[0] for word in words[at + 1 :])
    there = filter(os.path.exists, given)  # Path.exists raises on a long word, as after -k
    paths = [path.resolve() for path in there if path.is_dir() or path.suffix == ".py"]
    if any(tree.finds_at(p, _USES_BENCHMARK, ".py") for p in paths if not p.is_relative_to(root)):
        return True
    named = [p.relative_to(root) for p in paths if p.is_relative_to(root)] or [Path()]
    files = tree.files(r".*\.py", _USES_BENCHMARK)
    ours = (
        f
        for f in files
        if f.name == "conftest.py" or re.fullmatch(FILES, str(f)) or named != [Path()]
    )
    return any(f.name == "conftest.py" or any(map(f.is_relative_to, named)) for f in ours)


def _drive(program: Program, stage: Stage) -> Program:
    """The edited packages come first on the path, in case an older copy is installed."""
    variables, words = plain_words(program.command)
    at = _runner(words) or 0
    if words[at] == "unittest":
        words[at] = "benchproof.agent.unittest_driver"
    elif words[at] == "test":
        words[at + 1 : at + 1] = ["--noinput", "--testrunner=benchproof.agent.django_driver.Runner"]
    tops = (_top(program.root, file) for file in stage.edited if file.endswith(".py"))
    homes = dict.fromkeys(
        str(top.parent) for top in tops if top.is_dir() or top.parent.name == "src"
    )
    first, _, rest = program.lent["PYTHONPATH"].partition(os.pathsep)
    lent = program.lent | {"PYTHONPATH": os.pathsep.join(filter(None, [first, *homes, rest]))}
    if any(file.endswith(_IN_C) for file in stage.timers) and (own := native_timers.library(stage)):
        lent[NATIVE_TIMERS] = str(own)
    env = {k: v for k, v in (program.env | variables).items() if k != "PYTHONDONTWRITEBYTECODE"}
    return replace(program, command=tuple(words), env=env, lent=lent, typed=program.shown)


def _top(root: Path, file: str) -> Path:
    """The outermost package around the file, or else the file."""
    path = root / file
    while path.parent != root and (path.parent / "__init__.py").exists():
        path = path.parent
    return path


def _packages(root: Path, sources: Sequence[str]) -> set[str]:
    """Return the names under which the sources may be imported, in a namespace package too."""
    own = [file for file in sources if (root / file).exists()]
    tops = {name for f in own for name in (f.partition("/")[0], _top(root, f).name)}
    return {top.removesuffix(".py") for top in tops} - sys.stdlib_module_names


def _build_for(words: list[str], cwd: Path, edited: Sequence[Path]) -> str | None:
    """Each project that holds an edited source of an extension is built."""
    homes = {extensions.home_of(file) for file in edited if file.name.endswith(extensions.SOURCES)}
    program = PurePath(words[0])
    python = words[0] if program.name.startswith("python") else str(program.with_name("python"))
    folders = sorted(os.path.relpath(home, cwd) for home in homes if home)
    building = [sys.executable, "-Pm", extensions.__name__, python, *folders]
    return shlex.join(building) if folders else None


def _program(grown: Grown, n: int) -> str:
    steps = [f"{name} = {source}" for name, source in grown.lines]
    steps += ['answer = list(answer) if hasattr(answer, "__next__") else answer']
    end = 'print(f"n = {n}: {time.perf_counter() - began:.4f} s")'
    body = [f"    {line}" for line in ("began = time.perf_counter()", *steps, end)]
    lines = [f"import {one}" for one in dict.fromkeys(["time", *grown.modules])]
    lines += [f"from asyncio import run as {AWAITED}"] * any(AWAITED in step for step in steps)
    lines += ["", *(f"{name} = ...  # Make this as the test does." for name in grown.given)]
    return "\n".join([*lines, f"for n in ({grown.shown_sizes(n)}):", *body, ""])


PYTHON_TESTS = TestRunner(
    name="pytest, unittest, Django",
    endings=(".py",),
    extensions=_IN_C,
    rebuilds=_IN_C,
    additions=native_timers.additions,
    discover=_discover,
    runs_tests=lambda words: _runner(words) is not None,
    has_benchmarks=_has_benchmarks,
    drive=_drive,
    build_for=_build_for,
    packages=_packages,
    runs_by_file=True,
    growing=Growing(_program),
    most_named=20_000,
)
