"""pytest's, unittest's and Django's ordinary tests."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from benchproof.measure.command import plain_words
from benchproof.measure.program import Program
from benchproof.model import tested
from benchproof.runtimes.runtime import TestRunner
from benchproof.runtimes.tree import Suggestion, Tree

FILES = r"(.*/)?(test_[^/]*|[^/]*_test)\.py"
_USES_BENCHMARK = r"def \w+\([^)]*\b(codspeed_)?benchmark\b|mark\.(codspeed_)?benchmark"


def program_of(tree: Tree, name: str, otherwise: str) -> str:
    """That of the project's virtual environment, if it has one."""
    own = (f"{env}/bin/{name}" for env in (".venv", "venv"))
    return next((path for path in own if (tree.root / path).exists()), otherwise)


def _discover(tree: Tree) -> Suggestion | None:
    python, files = program_of(tree, "python", "python3"), r"(.*/)?(test[^/]*|[^/]*_test)\.py"
    words = ["pytest"]
    if not (tree.files(files, r"(?m)^def test|^class Test\w*(\(object\))?:|\bpytest\b")):
        if not (cases := tree.files(r"(.*/)?test[^/]*\.py", r"\bdef test")):
            return None
        if tree.files(r"manage\.py", r"\bdjango\b"):
            return Suggestion("tests", f"{python} manage.py test", format=tested.FORMAT)
        top = Path(cases[0].parts[0])
        apart = cases[0] != top and not (tree.root / top / "__init__.py").exists()
        words = ["unittest", "discover", *(["-s", str(top)] if apart else [])]
    return Suggestion("tests", shlex.join([python, "-m", *words]), format=tested.FORMAT)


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
    paths = (PurePath(word.partition("::")[0]) for word in words[at + 1 :])
    named = [path for path in paths if (tree.root / path).exists()] or [PurePath()]
    if any(path.is_absolute() or ".." in path.parts for path in named):
        return True  # they cannot be looked at, so pytest will tell
    files = tree.files(r".*\.py", _USES_BENCHMARK)
    ours = (
        f
        for f in files
        if f.name == "conftest.py" or re.fullmatch(FILES, str(f)) or named != [PurePath()]
    )
    return any(f.name == "conftest.py" or any(map(f.is_relative_to, named)) for f in ours)


def _drive(program: Program, edited: Sequence[str], _folder: Path) -> Program:
    """The edited packages come first on the path, in case an older copy is installed."""
    variables, words = plain_words(program.command)
    at = _runner(words) or 0
    if words[at] == "unittest":
        words[at] = "benchproof.agent.unittest_driver"
    elif words[at] == "test":
        words[at + 1 : at + 1] = ["--noinput", "--testrunner=benchproof.agent.django_driver.Runner"]
    tops = (_top(program.root, file) for file in edited if file.endswith(".py"))
    homes = dict.fromkeys(
        str(top.parent) for top in tops if top.is_dir() or top.parent.name == "src"
    )
    first, _, rest = program.lent["PYTHONPATH"].partition(os.pathsep)
    lent = program.lent | {"PYTHONPATH": os.pathsep.join(filter(None, [first, *homes, rest]))}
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


PYTHON_TESTS = TestRunner(
    endings=(".py",),
    discover=_discover,
    runs_tests=lambda words: _runner(words) is not None,
    has_benchmarks=_has_benchmarks,
    drive=_drive,
    packages=_packages,
)
