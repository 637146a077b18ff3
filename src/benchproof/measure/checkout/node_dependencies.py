"""A side's `node_modules`: links to installed packages, and to the side's own workspaces."""

import json
import os
import re
import shutil
from pathlib import Path, PurePath

from benchproof.measure.checkout.folder import LINKS, remove
from benchproof.measure.checkout.git import Git
from benchproof.measure.command import Command, display

INSTALLS = {
    "package-lock.json": ("npm", "ci"),
    "npm-shrinkwrap.json": ("npm", "ci"),
    "pnpm-lock.yaml": ("pnpm", "install", "--frozen-lockfile"),
    "yarn.lock": ("yarn", "install", "--frozen-lockfile"),
    "package.json": ("npm", "install"),
}
_NEEDED = (*INSTALLS, ".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml")
_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions")
_INSTALLING = re.compile(r"\b((npm|pnpm|bun) (ci|i|install)|yarn( install|\s*($|&|;)))\b")
_OTHER_RUNTIMES = re.compile(r"python[\d.]*|pytest|asv|go|cargo|java|mvn|dotnet")
_OWN_SCRIPTS = ("preinstall", "install", "postinstall", "prepare", "prepublish")


def concerns(command: Command, setup: Command | None) -> bool:
    if _INSTALLING.search(display(setup or "")):
        return False
    return not _OTHER_RUNTIMES.fullmatch(PurePath(display(command).split()[0]).name)


def inputs(root: Path) -> list[PurePath]:
    """The tracked files that an installation reads."""
    patterns = [*(f"*{name}" for name in _NEEDED), "*.patch", "*.tgz", ".yarn"]
    listed = Git(root).maybe("ls-files", "-z", "--", *patterns) or ""
    paths = map(PurePath, listed.split("\0")[:-1])
    return [path for path in paths if "node_modules" not in path.parts and (root / path).is_file()]


def lock_for(root: Path, folder: PurePath) -> PurePath | None:
    """The nearest one; without any, the nearest package.json."""
    places = (folder, *folder.parents)
    *locks, manifest = INSTALLS
    files = [*(p / name for p in places for name in locks), *(p / manifest for p in places)]
    return next((file for file in files if (root / file).is_file()), None)


def identity(root: Path, lock: PurePath) -> bytes:
    """It differs between two sides if their dependencies do, and not for a new version number."""
    file = root / lock
    content = file.read_bytes().replace(b"\r\n", b"\n") if file.is_file() else b""
    record = _record(content)
    if lock.name == "package.json":
        return repr([record.get(kind) for kind in _KINDS]).encode()
    if isinstance(packages := record.get("packages"), dict):
        return repr(
            {name: one for name, one in packages.items() if "node_modules" in name}
        ).encode()
    return content


def stage(root: Path, folder: Path) -> None:
    """Copy the `inputs`, without the project's own scripts, which would need its sources."""
    for path in inputs(root):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / path, folder / path)
        record = _record((root / path).read_bytes()) if path.name == "package.json" else {}
        if isinstance(scripts := record.get("scripts"), dict):
            record["scripts"] = {k: v for k, v in scripts.items() if k not in _OWN_SCRIPTS}
            (folder / path).write_text(json.dumps(record))


def lend(installed: Path, root: Path, replace: bool) -> None:
    """From the working tree or a staged folder. Unless `replace`, a side's own one stays."""
    for manifest in (path for path in inputs(root) if path.name == "package.json"):
        source, target = (top / manifest.parent / "node_modules" for top in (installed, root))
        if replace or (target / LINKS).exists():
            remove(target)
        if source.is_dir() and not os.path.lexists(target):
            _link(source, target, installed.resolve(), root)
            (target / LINKS).touch()


def _link(source: Path, target: Path, installed: Path, root: Path) -> None:
    """Not the hidden folders, which tools write their caches to."""
    target.mkdir()
    for entry in source.iterdir():
        real = entry.resolve()
        inner = real.relative_to(installed) if real.is_relative_to(installed) else None
        if entry.name == ".bin" or (entry.name.startswith("@") and not entry.is_symlink()):
            _link(entry, target / entry.name, installed, root)
        elif inner and "node_modules" not in inner.parts:  # a workspace
            (target / entry.name).symlink_to(root / inner)
        elif not entry.name.startswith("."):
            (target / entry.name).symlink_to(real)


def _record(content: bytes) -> dict[str, object]:
    try:
        found = json.loads(content)
    except ValueError:  # another kind of file, or one that the installer will complain of
        return {}
    return found if isinstance(found, dict) else {}
