"""Installing a side's packages with uv, Poetry, PDM, Pipenv or pip."""

import configparser
import re
import shlex
import sys
import sysconfig
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from benchproof.measure.command import Command
from benchproof.runtimes.python import locks
from benchproof.runtimes.python.environments import (
    OWN,
    POINTERS,
    RUNNERS,
    Python,
    create,
    python_of,
    share,
)
from benchproof.runtimes.runtime import Dependencies, Installer, UnfitInstall, Workplace

if TYPE_CHECKING:
    from importlib.metadata import Distribution

_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg")
_LISTS = ("*requirements*.txt", "*constraints*.txt", "requirements/*.txt")
LOCKS = (*locks.LOCKS, "Pipfile")
_IN_ANY_ENVIRONMENT = {"pip", "setuptools", "wheel"}
_FOR_TOOLS = re.compile(r"(?<![a-z])(docs?|lint(ing)?|style|typing|types|mypy|release)(?![a-z])")
_FOR_SOME_SYSTEMS = re.compile(r"'(python|platform|markers)':")
_NO_CATEGORIES = ("packages", "dev-packages", "source", "requires", "scripts", "pipenv", "pipfile")
_TOOLS = "uv poetry pdm"
_FIRST_WITH_PYTHON_FLAG = (22, 3)
# What shows, in the `repr` of a tool's table, that a package may not be the default index's.
_SOURCES = {
    "uv": r"'(sources|workspace|find-links|[\w-]*index[\w-]*)':",
    "poetry": r"'(source|git|url|path)':",
    "pdm": r"'source': \[",
    "rye": r"'sources':",
    "pixi": r"'(pypi-options|index|git|url)':",
    "hatch": r"'(PIP|UV)_\w*(INDEX|LINKS)",
}
_SETTINGS = {"uv": "uv.toml", "pdm": "pdm.toml", "pipenv": "Pipfile"}
_LOCK = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pipenv": "Pipfile.lock"}

_Steps = Callable[[Workplace, Python, Path, Sequence[str]], Iterator[Command]]


def _installer(name: str, markers: tuple[str, ...], own_steps: _Steps) -> Installer:
    def steps(place: Workplace, leading: Sequence[str]) -> Iterator[Command]:
        """The user's packages stay out of sight until the tool has installed all of its own."""
        python, home = python_of(place), place.root / (place.home or "")
        create(home / OWN, python)
        yield from own_steps(place, python, home, leading)
        share(home / OWN, python)
        if gaps := _gaps(place, python, home):
            raise UnfitInstall(name, f"has left out {', '.join(gaps)}, and yours would be measured")

    def keeps_it_elsewhere(place: Workplace, home: PurePath) -> bool:
        """`poetry run` finds its environment by the project's path, which a side does not have."""
        in_project = (place.sides.project / home / ".venv").exists()
        return name in RUNNERS and place.names(name) and not in_project

    return Installer(name, markers, steps, keeps_it_elsewhere)


def _gaps(place: Workplace, python: Python, home: Path) -> list[str]:
    """List the packages that the sides lock differently, and that this one has from the user."""
    own = {_name(one.name or "") for one in _installed(home)} | _IN_ANY_ENVIRONMENT
    with suppress(ValueError, LookupError):  # the tool has said what is wrong with the lock
        moved = locks.moved(home, (root / (place.home or "") for root in place.sides.roots))
        return sorted(_had(python).intersection(map(_name, moved)) - own)
    return []


def _with_most(install: Sequence[str], flags: Sequence[str]) -> str:
    """Extras may conflict, or not be locked. Then fewer are tried, and `_gaps` checks that."""
    choices = dict.fromkeys([(*flags,), *((flag,) for flag in flags), ()])
    return " || ".join(shlex.join([*install, *some]) for some in choices)


def _tool(place: Workplace, python: Python, name: str) -> str:
    beside = filter(
        Path.exists, (Path(python.scripts, name), Path(sysconfig.get_path("scripts"), name))
    )
    return place.program(name) or str(next(beside, name))


def _uv(place: Workplace, python: Python, home: Path, _: Sequence[str]) -> Iterator[Command]:
    extras, groups = _in_use(place, python)
    flags = [*(f"--extra={name}" for name in extras), *(f"--group={name}" for name in groups)]
    sync = [_tool(place, python, "uv"), "sync", "--compile-bytecode", "--all-packages"]
    yield _with_most(sync + [f"--python={python.program}"] * (not place.names("uv")), flags)


def _pylock(place: Workplace, python: Python, home: Path, _: Sequence[str]) -> Iterator[Command]:
    yield (_tool(place, python, "uv"), "pip", "install", "--compile-bytecode", "-r", "pylock.toml")


def _poetry(place: Workplace, python: Python, home: Path, _: Sequence[str]) -> Iterator[Command]:
    install = (_tool(place, python, "poetry"), "install", "--no-interaction", "--compile")
    extras, groups = _in_use(place, python)
    [own_groups] = _in_use(place, python, _groups_of_poetry)
    flags = [f"--extras={name}" for name in extras]
    flags += [f"--with={name}" for name in (*own_groups, *groups)]
    yield _with_most((*install, "--no-root"), flags)
    yield f"{shlex.join(install)} --only-root || :"  # an application has no package of its own


def _pdm(place: Workplace, python: Python, home: Path, _: Sequence[str]) -> Iterator[Command]:
    (home / ".pdm-python").write_bytes(bytes(home / OWN / "bin/python"))
    groups = [f"--group={name}" for name in _in_use(place, python)[0]]
    yield _with_most(("env", "-u", "PDM_PYTHON", _tool(place, python, "pdm"), "install"), groups)


def _pipenv(place: Workplace, python: Python, home: Path, _: Sequence[str]) -> Iterator[Command]:
    verb = "sync" if (home / "Pipfile.lock").exists() else "install"
    tables = _table(home / "Pipfile").items()
    own = {name: list(table) for name, table in tables if name not in _NO_CATEGORIES}
    wanted = [
        "packages",
        "dev-packages",
        *(one for one in own if _had(python) & {*map(_name, own[one])}),
    ]
    yield (_tool(place, python, "pipenv"), verb, f"--categories={' '.join(wanted)}")


def _unlocked(
    place: Workplace, python: Python, home: Path, leading: Sequence[str]
) -> Iterator[Command]:
    """pip reads no other tool's sources, and would fetch a stranger's package of the same name."""
    tool = _tool_in_use(place, python, home)
    steps = {"pip": _pip, "uv": _uv_pip, "poetry": _poetry, "pdm": _pdm, "pipenv": _pipenv}
    lists = any(name.endswith(".txt") for name in leading)
    if tool == "uv" and _is_ignored(place, home / "uv.lock") and not lists:
        yield from _uv(place, python, home, leading)
    elif tool in steps:
        yield from steps[tool](place, python, home, leading)
    else:
        raise UnfitInstall(tool, "alone knows this project's indexes, and benchproof cannot run it")


def _tool_in_use(place: Workplace, python: Python, home: Path) -> str:
    """Returns the tool that is told where packages come from, or else one that was seen at work."""
    declared, seen = [], []
    for tool in _SOURCES | _LOCK:
        # Only uv also reads the files of the folders above.
        for folder in (home, *(home.parents if tool == "uv" else ())):
            if not folder.is_relative_to(place.root):
                break
            table = _table(folder / "pyproject.toml").get("tool", {}).get(tool)
            if tool in _SOURCES and re.search(_SOURCES[tool], repr(table)):
                declared.append(tool)
            if tool in _SETTINGS and (folder / _SETTINGS[tool]).exists():
                declared.append(tool)
            if tool in _LOCK and (folder / "pyproject.toml").exists():
                lock = folder / _LOCK[tool]
                seen += [tool] if lock.exists() or _is_ignored(place, lock) else []
    seen += filter(place.names, _LOCK)
    with suppress(OSError):
        made_by_uv = b"\nuv = " in Path(python.prefix, "pyvenv.cfg").read_bytes()
        seen += ["uv"] if made_by_uv and python.pip == "0" else []
    return next(iter([*(tool for tool in seen if tool in declared), *declared, *seen]), "pip")


def _is_ignored(place: Workplace, file: Path) -> bool:
    """Says whether the working tree has this file of a side, although git does not."""
    name = file.relative_to(place.root)
    return (place.sides.project / name).exists() and str(name) not in place.sides.files


def _uv_pip(
    place: Workplace, python: Python, home: Path, leading: Sequence[str]
) -> Iterator[Command]:
    """uv applies a package's source only where it reads the requirement from `pyproject.toml`."""
    extras, groups = _in_use(place, python)
    flags = ["--compile-bytecode", f"--python={OWN}", *(f"--group={name}" for name in groups)]
    if "project" in _table(home / "pyproject.toml"):
        flags += ["-r", "pyproject.toml", *(f"--extra={name}" for name in extras)]
    uv = (_tool(place, python, "uv"), "pip", "install", *flags)
    return _like_pip(uv, place, python, home, leading)


def _pip(place: Workplace, python: Python, home: Path, leading: Sequence[str]) -> Iterator[Command]:
    recent = tuple(map(int, re.findall(r"\d+", python.pip))) >= _FIRST_WITH_PYTHON_FLAG
    pip = (python.program if recent else sys.executable, "-Em", "pip", "--python", OWN, "install")
    return _like_pip(pip, place, python, home, leading)


def _like_pip(
    pip: Sequence[str], place: Workplace, python: Python, home: Path, leading: Sequence[str]
) -> Iterator[Command]:
    lists = [name for name in ("requirements.txt", *leading) if name.endswith(".txt")]
    wanted = [
        word
        for name in dict.fromkeys(lists)
        if (home / name).exists()
        for word in ("-c" if "constraints" in name else "-r", name)
    ]
    is_whole = "-r" in wanted and not any(name in _PROJECT for name in leading)
    if "-r" in wanted and any(b"--hash" in (home / name).read_bytes() for name in wanted[1::2]):
        yield (*pip, *wanted)  # beside hashes, nothing else is allowed
        wanted = []
    if not is_whole:
        table, (extras, groups) = _table(home / "pyproject.toml"), _in_use(place, python)
        wanted += [one for name in groups for one in _sets(table)[1][name]]
        if "build-system" in table or (home / "setup.py").exists():
            yield (*pip, *wanted, "-e", f".[{','.join(extras)}]" if extras else ".")
            # The extras of a `setup.py` are known only now.
            built = (_extras(one) for one in _installed(home) if _is_from(one, home))
            late = [
                name for sets in built for name in _used(sets, {}, python) if name not in extras
            ]
            wanted = ["-e", f".[{','.join(late)}]"] if late else []
        else:
            wanted += table.get("project", {}).get("dependencies", [])
            wanted += [one for name in extras for one in _sets(table)[0][name]]
    if wanted:
        yield (*pip, *wanted)


_Sets = dict[str, list[str]]


def _in_use(
    place: Workplace,
    python: Python,
    read: Callable[[Mapping[str, Any]], list[_Sets]] | None = None,
) -> list[list[str]]:
    """The extras, and the groups, that the user's environment shows to be wanted."""
    tables = {r: _table(r / (place.home or "") / "pyproject.toml") for r in place.sides.roots}
    sets = {root: (read or _sets)(table) for root, table in tables.items()}
    other = next((one for root, one in sets.items() if root != place.root), sets[place.root])
    return [_used(own, theirs, python) for own, theirs in zip(sets[place.root], other, strict=True)]


def _used(sets: _Sets, theirs: _Sets, python: Python) -> list[str]:
    """Those that are installed as either side lists them, or that differ in an installed package.

    The user's environment was made from one side only, and may lack what the other side lists.
    """
    had = _had(python)

    def is_installed(wanted: list[str]) -> bool:
        return had >= ({_name(one) for one in wanted if ";" not in one} or {""})

    return [
        name
        for name, wanted in sets.items()
        if is_installed(wanted)
        or is_installed(other := theirs.get(name, wanted))
        or had & set(map(_name, {*wanted} ^ {*other}))
    ]


def _groups_of_poetry(table: Mapping[str, Any]) -> list[_Sets]:
    """A package that only some systems need is marked with a semicolon, as in a requirement."""
    groups = table.get("tool", {}).get("poetry", {}).get("group", {})
    return [
        {
            name: [
                f"{package} {rule}" + ";" * bool(_FOR_SOME_SYSTEMS.search(repr(rule)))
                for package, rule in group.get("dependencies", {}).items()
            ]
            for name, group in groups.items()
        }
    ]


def _had(python: Python) -> set[str]:
    return {_name(one.name or "") for one in _distributions(python.packages)}


def _sets(table: Mapping[str, Any]) -> list[_Sets]:
    poetry = table.get("tool", {}).get("poetry", {}).get("extras", {})
    both = (
        poetry | table.get("project", {}).get("optional-dependencies", {}),
        table.get("dependency-groups", {}),
    )
    return [
        {k: [one for one in v if isinstance(one, str)] for k, v in sets.items()} for sets in both
    ]


def _extras(project: "Distribution") -> _Sets:
    found: _Sets = {}
    for line in project.requires or ():
        if named := re.fullmatch(r"""(.*?) *; *extra *== *['"](.*)['"]""", line):
            found.setdefault(named[2], []).append(named[1])
    return found


def _is_from(project: "Distribution", home: Path) -> bool:
    return f'"{home.as_uri()}"' in (project.read_text("direct_url.json") or "")


def _name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def _table(file: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):  # the tool will say what is wrong
        return tomllib.loads(file.read_text("utf-8-sig"))
    return {}


def _essence(name: str, content: bytes) -> bytes:
    """A list of tools that no measured code imports has none, nor has one that gathers those."""
    gathers = "dev" in name and _FOR_TOOLS.search(" ".join(re.findall(r"-r +(\S+)", repr(content))))
    if name.endswith(".txt") and (_FOR_TOOLS.search(name) or gathers):
        return b""
    with suppress(ValueError, AttributeError, configparser.Error):
        if name == "setup.cfg":
            (settings := configparser.RawConfigParser()).read_string(content.decode("utf-8-sig"))
            own = {k: dict(settings[k]) for k in settings if k.startswith(("options", "build"))}
            return repr(own).replace("\\n", " ").encode() if own else b""
        if name == "pyproject.toml":
            table = tomllib.loads(content.decode("utf-8-sig"))
            readers = f"{_TOOLS} {table.get('build-system')}"
            tools = {k: v for k, v in table.get("tool", {}).items() if k in readers}
            tools.get("poetry", {}).pop("version", None)  # a release installs nothing new
            own = {k: v for k, v in table.get("project", {}).items() if "dependencies" in k}
            parts = (own, tools, table.get("dependency-groups"), table.get("build-system"))
            return repr(parts).encode() if any(parts) else b""
    return content.replace(b"\r\n", b"\n")


def _installed(home: Path) -> "list[Distribution]":
    return _distributions([*map(str, home.glob(f"{OWN}/lib/*/site-packages"))])


def _distributions(folders: list[str]) -> "list[Distribution]":
    from importlib.metadata import distributions  # which would add 20 ms to every check

    return list(distributions(path=folders))


def _packages(place: Workplace) -> dict[str, str]:
    home = place.root / (place.home or "")
    return {_name(one.name): one.version for one in _installed(home) if not _is_from(one, home)}


DEPENDENCIES = Dependencies(
    installers=(
        _installer("uv", ("uv.lock",), _uv),
        _installer("poetry", ("poetry.lock",), _poetry),
        _installer("pdm", ("pdm.lock",), _pdm),
        _installer("pipenv", ("Pipfile.lock",), _pipenv),
        _installer("uv", ("pylock.toml",), _pylock),
        _installer("pip", (*_PROJECT, *_LISTS, "Pipfile"), _unlocked),
    ),
    inputs=(*_PROJECT, *_LISTS, *LOCKS, "uv.toml"),
    archives=(*_PROJECT, "*.whl", "*.tar.gz", "*.zip"),
    essence=_essence,
    installed=(OWN, "site-packages"),
    packages=_packages,
    remedy="give --setup a command that installs them from that file",
    variables=lambda place: dict.fromkeys(POINTERS, str(place.root / (place.home or "") / OWN)),
)
