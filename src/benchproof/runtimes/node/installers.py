"""Installing a side's packages with npm, pnpm or Yarn."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath

from benchproof.measure.command import Command
from benchproof.runtimes.runtime import Dependencies, Installer, Workplace

_READ = re.compile(r"(?i).*dependencies.*|overrides|resolutions|workspaces|pnpm|packageManager")
_HOOKS = ("preinstall", "install", "postinstall", "prepare")
_LOCKS = ("package-lock.json", "npm-shrinkwrap.json")
_PLUG_AND_PLAY = ".pnp.cjs"


def _installer(name: str, markers: tuple[str, ...], *words: str) -> Installer:
    def steps(place: Workplace, _leading: Sequence[str]) -> Iterator[Command]:
        yield (place.program(name) or name, *words)

    return Installer(name, markers, steps, _is_tied_to_its_folder)


def _is_tied_to_its_folder(place: Workplace, home: PurePath) -> bool:
    """Plug'n'Play's file leads to Yarn's cache by relative paths."""
    file = home / _PLUG_AND_PLAY
    return (place.sides.project / file).exists() and str(file) not in place.sides.files


def _essence(name: str, content: bytes) -> bytes:
    with suppress(ValueError, AttributeError):  # the tool will say what is wrong
        if name == "package.json":
            record = json.loads(content)
            hooks = [record.get("scripts", {}).get(hook) for hook in _HOOKS]
            return repr([hooks, {k: v for k, v in record.items() if _READ.fullmatch(k)}]).encode()
    return content.replace(b"\r\n", b"\n")


def _packages(place: Workplace) -> dict[str, str]:
    home, found = place.root / (place.home or ""), dict[str, set[str]]()
    for folder in (home / "node_modules", *home.glob("node_modules/.pnpm/*/node_modules")):
        for file in (*folder.glob("*/package.json"), *folder.glob("@*/*/package.json")):
            with suppress(ValueError, KeyError, TypeError):
                version = json.loads(file.read_bytes())["version"]
                found.setdefault(str(file.parent.relative_to(folder)), set()).add(str(version))
    for file in home.glob(_PLUG_AND_PLAY):
        archives = r'/([^/"]+)\.zip/node_modules/([^"]+)/"'
        for archive, name in re.findall(archives, file.read_text(errors="replace")):
            version = re.sub(r"^npm-(.*?)-[\da-f]{10}.*", r"\1", archive[len(name) + 1 :])
            found.setdefault(name, set()).add(version)
    return {name: " and ".join(sorted(versions)) for name, versions in found.items()}


DEPENDENCIES = Dependencies(
    installers=(
        _installer("pnpm", ("pnpm-lock.yaml",), "install", "--frozen-lockfile"),
        _installer("yarn", ("yarn.lock",), "install", "--frozen-lockfile"),
        _installer("npm", _LOCKS, "ci", "--no-audit"),
        _installer("npm", ("package.json",), "install", "--no-audit"),
    ),
    inputs=(
        *_LOCKS,
        *("package.json", "yarn.lock", "pnpm-*.yaml", ".npmrc", ".yarnrc*", ".pnpmfile.*"),
        *("patches/*", ".yarn/patches/*"),
    ),
    archives=("package.json", "*.tgz", "*.patch"),
    essence=_essence,
    installed=("node_modules", _PLUG_AND_PLAY),
    packages=_packages,
    remedy="--setup 'npm install'",
    records=(".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"),
)
