"""A side's own Python dependencies, in a folder that goes ahead of the shared environment."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from benchproof.measure.command import Command, display
from benchproof.model.manifest import Side

_LISTS = re.compile(r"(requirements/[^/]*|[^/]*(requirements|constraints)[^/]*)\.txt")
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
_MAKES_ITS_OWN = re.compile(r"(?<![./\w])(venv|virtualenv|uv (sync|run)|tox|nox|conda|pixi)(\s|$)")
_OTHER_RUNTIMES = ("go", "cargo", "node", "npm", "npx", "pnpm", "yarn", "java", "mvn", "dotnet")
_NESTED = re.compile(r"(-r|--requirement|-c|--constraint)[ =]*(\S+)")
_LOCAL = re.compile(r"(-e|--editable)?[ =]*(\.|file:\.)")
REMEDY = "--setup 'python3 -m venv env && env/bin/pip install -r FILE' -- env/bin/python ..."


class Unpinned(Exception):
    """The dependencies differ, in a way that only the project's own tool can install."""


class Wanted(NamedTuple):
    file: str
    """One that differs."""
    lines: dict[Side, list[str]]
    constraints: dict[Side, list[str]]
    flags: tuple[str, ...] = ()


def concerns(command: Command, setup: Command | None) -> bool:
    if _MAKES_ITS_OWN.search(f"{display(command)} {display(setup or '')}"):
        return False
    return PurePath(display(command).split()[0]).name not in _OTHER_RUNTIMES


def wanted(roots: dict[Side, Path], folder: PurePath, changed: list[str]) -> Wanted | None:
    """From the files of the workload's own folder, or of the nearest one above it that differs."""
    for place in (folder, *folder.parents):
        own = [
            str(PurePath(n).relative_to(place))
            for n in changed
            if PurePath(n).is_relative_to(place)
        ]
        homes = {side: root / place for side, root in roots.items()}
        if lock := next((name for name in _LOCKS if name in own), None):
            found = _of_lock(lock, homes)
        elif lists := [name for name in own if _LISTS.fullmatch(name)]:
            found = _of_lists(lists, homes)
        elif "pyproject.toml" in own:
            lines = {side: _declared(home / "pyproject.toml") for side, home in homes.items()}
            found = Wanted("pyproject.toml", lines, {side: [] for side in homes})
        else:
            continue
        if len({(*found.lines[side], "", *found.constraints[side]) for side in homes}) > 1:
            return found
    return None


def interpreter(command: Command, cwd: Path, env: dict[str, str]) -> str:
    """The one that the command names, or the one beside its program."""
    words = re.findall(r"[^\s;|&()'\"]+", command) if isinstance(command, str) else command
    named = [word for word in words if re.fullmatch(r"(python|pypy)[\d.]*", PurePath(word).name)]
    for word in [*named, *words[:1]]:
        found = shutil.which(str(cwd / word) if "/" in word else word, path=env.get("PATH"))
        if found and (
            word in named or Path(found := str(Path(found).with_name("python"))).exists()
        ):
            return found
    return shutil.which("python3", path=env.get("PATH")) or sys.executable


def installation(python: str, folder: Path, found: Wanted, side: Side) -> tuple[str, ...]:
    """The command that fills `folder/packages`."""
    (folder / "wanted.txt").write_text("\n".join(found.lines[side]), "utf-8")
    (folder / "limits.txt").write_text("\n".join(found.constraints[side]), "utf-8")
    flags = ("--target", "packages", "-r", "wanted.txt", "-c", "limits.txt", *found.flags)
    asked = subprocess.run([python, "-c", "import pip"], capture_output=True, check=False)
    if not asked.returncode:
        return (python, "-m", "pip", "install", *flags)
    if shutil.which("uv"):
        return ("uv", "pip", "install", "--compile-bytecode", "--python", python, *flags)
    return (sys.executable, "-m", "pip", "--python", python, "install", *flags)


def variables(folder: Path, env: dict[str, str]) -> dict[str, str]:
    ours, *others = env["PYTHONPATH"].split(os.pathsep)
    return {"PYTHONPATH": os.pathsep.join([ours, *others, str(folder / "packages")])}


def _of_lists(names: list[str], homes: dict[Side, Path]) -> Wanted:
    found = Wanted(names[0], {side: [] for side in homes}, {side: [] for side in homes})
    for side, home in homes.items():
        seen: set[Path] = set()
        for name in dict.fromkeys(["requirements.txt", *names]):
            for limits, line in _lines(home / name, "constraints" in name, seen):
                (found.constraints if limits else found.lines)[side].append(line)
    return found


def _lines(file: Path, limits: bool, seen: set[Path]) -> Iterator[tuple[bool, str]]:
    """Without the project's own folders, which each side has itself."""
    if not file.is_file() or file.resolve() in seen:
        return
    seen.add(file.resolve())
    text = re.sub(r"(?m)(^|\s)#.*", "", _text(file))
    for line in filter(
        None, (" ".join(one.split()) for one in text.replace("\\\n", "").split("\n"))
    ):
        if nested := _NESTED.fullmatch(line):
            yield from _lines(file.parent / nested[2], limits or "-c" in nested[1], seen)
        elif not _LOCAL.match(line):
            yield limits, line


def _of_lock(name: str, homes: dict[Side, Path]) -> Wanted:
    """Only the packages whose versions differ. A lock also lists those of other platforms."""
    pins = {side: _pins(home / name) for side, home in homes.items()}
    old, new = pins.values()
    moved = sorted(package for package in old | new if old.get(package) != new.get(package))
    lines: dict[Side, list[str]] = {side: [] for side in homes}
    for side, own in pins.items():
        for package in filter(own.__contains__, moved):
            version, *others = own[package]
            if others or not re.fullmatch(r"[\w.!+]+", version):
                raise Unpinned(
                    f"{name} differs in {package}, which is no single release of an index"
                )
            lines[side].append(f"{package}=={version}")
    return Wanted(name, lines, {side: [] for side in homes}, ("--no-deps",))


def _pins(file: Path) -> dict[str, list[str]]:
    pins: dict[str, list[str]] = {}
    try:
        if file.name == "Pipfile.lock":
            lock = json.loads(_text(file) or "{}")
            tables = (lock.get("default", {}) | lock.get("develop", {})).items()
            return {name: [str(one.get("version", one)).lstrip("=")] for name, one in tables}
        lock = tomllib.loads(_text(file))
        for one in lock.get("package") or lock.get("packages", []):
            source = repr(
                [one.get(key) for key in ("source", "git", "revision", "vcs", "directory")]
            )
            if not re.search(r"'(editable|virtual|directory)'", source) and "directory" not in one:
                elsewhere = re.search(r"'(git|file|path)'|{'url'", source) or "git" in one
                pins.setdefault(one["name"], []).append(source if elsewhere else one["version"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Unpinned(f"{file.name} differs, and cannot be read: {error}") from None
    return pins


def _declared(file: Path) -> list[str]:
    try:
        return sorted(
            map(str, tomllib.loads(_text(file)).get("project", {}).get("dependencies", []))
        )
    except (ValueError, TypeError, AttributeError) as error:
        raise Unpinned(f"{file.name} differs, and cannot be read: {error}") from None


def _text(file: Path) -> str:
    content = file.read_bytes() if file.is_file() else b""
    return content.decode(json.detect_encoding(content), "replace").replace("\r\n", "\n")
