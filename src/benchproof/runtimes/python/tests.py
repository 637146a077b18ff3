"""pytest's, unittest's and Django's ordinary tests, and the timers that go into Python sources."""

import ast
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import cast

from benchproof.instruments.outline import source_of
from benchproof.instruments.timers import Timers
from benchproof.measure.command import plain_words
from benchproof.measure.program import Program
from benchproof.model import tested
from benchproof.runtimes.python.source import parsed
from benchproof.runtimes.runtime import Testing
from benchproof.runtimes.tree import Suggestion, Tree

FILES = r"(.*/)?(test_[^/]*|[^/]*_test)\.py"
_NAME = "_benchproof_timers"
_PAUSES = (ast.Yield, ast.YieldFrom, ast.Await, ast.AsyncFor, ast.AsyncWith)
_USES_BENCHMARK = r"def \w+\([^)]*\b(codspeed_)?benchmark\b|mark\.(codspeed_)?benchmark"
_Definition = ast.FunctionDef | ast.AsyncFunctionDef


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
        words[at + 1 : at + 1] = ["--noinput", "--testrunner=benchproof.agent.django_driver.runner"]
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


def _package_of(root: Path, file: str) -> str | None:
    top = _top(root, file)
    is_a_script = top.is_file() and top.stem != root.name and top.parent.name != "src"
    return top.stem if top.exists() and top.stem.isidentifier() and not is_a_script else None


def _timed(program: Program, timers: Mapping[str, Timers]) -> dict[Path, bytes]:
    files = {program.root / file: own for file, own in timers.items()}
    return {
        path: _with_timers(source_of(path), own) for path, own in files.items() if path.is_file()
    }


def _with_timers(source: bytes, timers: Timers) -> bytes:
    """A `with` adds no frame and no variable, which the function might notice."""
    module = parsed(source)
    pending: list[tuple[ast.AST, str]] = [(module, "")]
    while pending:
        node, prefix = pending.pop()
        if isinstance(node, _Definition):
            if timer := timers.get(prefix + node.name):
                start, own = _start(node), f"{_NAME}[{timer.number}]"
                if timer.only_marks or _pauses(node):
                    node.body[start:start] = ast.parse(f"{own}.mark()").body
                else:
                    [block] = cast(list[ast.With], ast.parse(f"with {own}: pass").body)
                    block.body, node.body[start:] = node.body[start:] or block.body, [block]
            prefix += f"{node.name}.<locals>."
        elif isinstance(node, ast.ClassDef):
            prefix += f"{node.name}."
        pending += [(child, prefix) for child in ast.iter_child_nodes(node)]
    start = _start(module)
    module.body[start:start] = ast.parse(
        f"from benchproof.agent.timers import timers as {_NAME}"
    ).body
    return ast.unparse(module).encode() if module.body[1:] else source


def _start(node: ast.Module | _Definition) -> int:
    """After the docstring, and after what is imported from the future."""
    futures = sum(getattr(one, "module", None) == "__future__" for one in node.body)
    return (ast.get_docstring(node) is not None) + futures


def _pauses(function: _Definition) -> bool:
    pending: list[ast.AST] = [*function.body]
    while pending:
        if isinstance(node := pending.pop(), _PAUSES):
            return True
        pending += [] if isinstance(node, _Definition) else ast.iter_child_nodes(node)
    return False


def _benchmark_from(program: Program, test: str) -> tuple[str, str] | None:
    """The test's file without the other tests. The marker has the whole test measured."""
    file, *names = (
        test.partition("[")[0].split("::") if "::" in test else _of_unittest(program, test)
    )
    path = next(filter(Path.is_file, (program.cwd / file, program.root / file)), None)
    if not (path and names and path.suffix == ".py"):
        return None
    module = parsed(source_of(path))
    for node in (one for one in ast.walk(module) if isinstance(one, ast.Module | ast.ClassDef)):
        definitions = (one for one in node.body if isinstance(one, _Definition))
        tests = [one for one in definitions if one.name.startswith("test")]
        for one in tests:
            one.decorator_list.insert(0, ast.parse("pytest.mark.benchmark", mode="eval").body)
        node.body = [
            n for n in node.body if n not in tests or getattr(n, "name", "") == names[-1]
        ] or [ast.Pass()]
    module.body.insert(_start(module), ast.Import([ast.alias("pytest")]))
    head = f"# From {test}. Give it an input of the size that matters to you.\n"
    return f"{path.stem}_benchmark.py", f"{head}{ast.unparse(module)}\n"


def _of_unittest(program: Program, test: str) -> list[str]:
    *module, case, method = ["", *test.split(".")]
    stem = "/".join(filter(None, module))
    found = next(program.cwd.glob(f"**/{stem}.py"), None) if stem else None
    return [str(found or ""), case, method]


TESTING = Testing(
    endings=(".py",),
    discover=_discover,
    runs_tests=lambda words: _runner(words) is not None,
    has_benchmarks=_has_benchmarks,
    drive=_drive,
    timed=_timed,
    benchmark_from=_benchmark_from,
    package_of=_package_of,
)
