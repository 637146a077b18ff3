"""Python's part in the table."""

import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path, PurePath

from benchproof.instruments.outline import Syntax
from benchproof.measure.checkout.redirect import Arrangement
from benchproof.measure.conventions import Conventions
from benchproof.runtimes.python import (
    asv,
    environments,
    installers,
    lending,
    own_code,
    source,
    tests,
)
from benchproof.runtimes.runtime import Counts, Environment, Harnesses, Runtime, Workplace
from benchproof.runtimes.tree import Suggestion, Tree

_FIXTURE = r"def test\w*\([^)]*\bbenchmark\b|mark\.benchmark"


def _discover(tree: Tree) -> Iterator[Suggestion]:
    python = tests.program_of(tree, "python", "python3")
    suites = tree.files(tests.FILES, _FIXTURE)
    if suites:
        # A folder that holds nothing else is named whole, so that a new benchmark is found.
        mixed = {path.parent for path in tree.files(r"(.*/)?test_[^/]*\.py") if path not in suites}
        places = dict.fromkeys(
            path if any(m.is_relative_to(path.parent) for m in {*mixed, Path()}) else path.parent
            for path in suites
        )
        yield from tests.pytest_runs(tree, places)
    asv = tree.files(r"([^/]*/)?asv\.conf\.jsonc?")
    for config in asv[:1]:
        where = [] if config.parent == Path() else ["--config", str(config)]
        yield Suggestion("asv", shlex.join([tests.program_of(tree, "asv", "asv"), "run", *where]))
    scripts = r"bench[^/]*\.py|bench[^/]*/(bench|[^/]*_bench)[^/]*\.py"
    for script in tree.files(scripts):
        source = tree.text(script)
        only_defines = re.search(r"def (time|peakmem|mem|track)_", source) if asv else None
        if not (only_defines or re.search(_FIXTURE, source)):
            format = "pyperf" if "pyperf.Runner" in source else None
            guess, command = (
                not (format or "benchproof" in source),
                shlex.join([python, str(script)]),
            )
            yield Suggestion(script.stem, command, format=format, is_a_guess=guess)
        elif not only_defines and script not in suites:
            yield Suggestion(script.stem, shlex.join([python, "-m", "pytest", str(script)]))


def _is_generated(name: str, files: Collection[str]) -> bool:
    """A module that is compiled from one of the Python sources would hide the edits to that."""
    path = PurePath(name)
    in_a_package = str(path.with_name("__init__.py")) in files
    is_a_module = path.suffix == ".py" and (
        in_a_package or "version" in path.name or path.parent.name == "src"
    )
    hides = str(path.with_name(f"{path.name.partition('.')[0]}.py")) in files
    return is_a_module or (path.suffix == ".so" and not hides)


def _arrange(place: Workplace) -> Arrangement:
    (arrangement := environments.arrange(place)).add(own_code.arrange(place))
    return arrangement


RUNTIME = Runtime(
    name="python",
    conventions=Conventions(
        manifests=(
            "pyproject.toml",
            "setup.py",
            "setup.cfg",
            "*requirements*.txt",
            *installers.LOCKS,
        ),
        compiled=(".pyx", ".pxd"),
        interpreted=(".py",),
        bytecode=(("__pycache__", ".py"),),
        caches=("__pycache__", ".pytest_cache", ".hypothesis", ".coverage", ".benchmarks"),
        environment_markers=environments.MARKERS,
        search_paths=("PYTHONPATH",),
        hash_seeds=("PYTHONHASHSEED",),
        interpreters=("python|pypy",),
        tests=("test_*.py", "*_test.py"),
        records=("*.dist-info/*", "*.egg-info/*", "tox.ini", "pytest.ini", "pytest.toml"),
        only_tests=("conftest.py",),
        own_code_advice=(
            "In Python, add to PYTHONPATH instead of replacing it, and drop -I and -E.",
        ),
    ),
    programs=f"pytest|asv|tox|nox|{environments.INSTALLING}",
    environment=Environment(
        carried=("uv.toml", "poetry.toml", "pdm.toml"),
        generated=_is_generated,
        starters=dict.fromkeys(
            ("uv run", "poetry run", "pipenv run"), "-- .venv/bin/python SCRIPT"
        ),
        dependencies=installers.DEPENDENCIES,
        arrange=_arrange,
        equip=lambda program: lending.lend(program).sized_by("PYTHON_CPU_COUNT"),
    ),
    harnesses=Harnesses(discover=_discover, drive=asv.driven),
    syntaxes={".py": Syntax(source.outline, source.values, source.essence)},
    counts=Counts(queries=True),
    test_runners=(tests.PYTHON_TESTS,),
    has_profiler=True,
)
