"""A side's own Python environments, so that nothing that it installs reaches the user's.

Each is a *layer*: an empty virtual environment that also sees the packages of one of the user's.
Installers write only into the layer, and leave alone what lies outside it.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from benchproof.errors import UsageError
from benchproof.measure.checkout.redirect import Arrangement
from benchproof.runtimes.runtime import Sides, Workplace

MARKERS = ("pyvenv.cfg", "conda-meta")
INSTALLING = r"pip[\d.]*|uv|poetry|pdm|pipenv"
POINTERS = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")
RUNNERS = ("poetry", "pdm", "pipenv")
"""The `run` command of these tools looks for an environment that they have made before."""
OWN = ".benchproof-env"
"""This folder holds a side's own dependencies, beside the files that asked for them."""

_QUESTION = """import sys; sys.path = [folder for folder in sys.path if folder]
import json, sysconfig
try: from pip import __version__ as pip
except ImportError: pip = "0"
packages = [folder for folder in sys.path if folder.endswith("-packages")]
print(json.dumps([sys.executable, sys.prefix, sysconfig.get_path("scripts"), packages, pip]))
"""


class Python(NamedTuple):
    """What one of the user's interpreters says of itself."""

    program: str
    prefix: str
    scripts: str
    packages: list[str]
    pip: str

    @property
    def is_environment(self) -> bool:
        return _is_environment(Path(self.prefix))


def arrange(place: Workplace) -> Arrangement:
    """An environment within the project gets its layer in the same place within the side."""
    project, found = place.sides.project, Arrangement({"UV_VENV_CLEAR": "1"})
    installs = place.builds or any(
        re.fullmatch(INSTALLING, Path(word).name) for word in place.words
    )
    on_path, folders = place.program("python3"), []
    for program in dict.fromkeys([*_in_environments(place), on_path if installs else None]):
        prefix = Path(program or "/").parent.parent
        inside = project in prefix.parents and _is_environment(prefix)
        if not (program and (inside or installs) and (python := _ask(place.sides, program))):
            continue
        name = prefix.relative_to(project) if inside else f"{OWN}s/{_number(python.prefix)}"
        if not (layer := place.root / name).exists():
            create(layer, python)
            share(layer, python)
        found.rests_on += map(Path, (python.scripts, *python.packages))
        if python.is_environment:
            found.moved[f"{prefix}/bin"] = f"{layer}/bin"
        elif program == on_path:
            folders.append(f"{layer}/bin")
        found.variables |= {v: str(layer) for v in POINTERS if place.env.get(v) == str(prefix)}
    if place.home is not None:
        own = str(place.root / place.home / OWN)
        found.variables["BENCHPROOF_INSTALLED"] = own
        found.variables |= dict.fromkeys(POINTERS, own) if any(map(place.names, RUNNERS)) else {}
        folders.append(f"{own}/bin")
    if folders:
        found.variables["PATH"] = os.pathsep.join([*folders, place.env.get("PATH", os.defpath)])
    return found


def python_of(place: Workplace) -> Python:
    """Return the Python that the commands name, or that of their environment, or that on PATH."""
    names = (Path(word).name for word in place.words)
    named = (place.program(name) for name in names if re.fullmatch(r"(python|pypy)[\d.]*", name))
    started = Path(place.program(Path(place.words[0]).name) or "/").with_name("python")
    beside = [] if re.fullmatch(INSTALLING, Path(place.words[0]).name) else [*named, str(started)]
    for program in filter(None, [*beside, *_in_environments(place), place.program("python3")]):
        if Path(program).exists() and (python := _ask(place.sides, program)):
            return python
    return _ask(place.sides, sys.executable) or Python(sys.executable, sys.prefix, "", [], "0")


def create(layer: Path, python: Python) -> None:
    done = subprocess.run(
        [python.program, "-I", "-m", "venv", "--without-pip", layer], capture_output=True
    )
    if done.returncode:
        problem = (done.stdout + done.stderr).decode(errors="replace").strip()
        raise UsageError(f"{python.program} cannot make a virtual environment: {problem}")
    (layer / ".gitignore").write_text("*\n")
    with suppress(FileNotFoundError):  # it may name a private index
        shutil.copy(Path(python.prefix, "pip.conf"), layer)


def share(layer: Path, python: Python) -> None:
    """Let the layer see the user's packages after its own, and run the user's scripts."""
    for folder in layer.glob("lib/*/site-packages"):
        line = "".join(f"; site.addsitedir({one!a})" for one in python.packages)
        (folder / "zz-shared.pth").write_text(f"import site{line}\n")
    home = Path(python.program).parent
    for script in (*Path(python.scripts).glob("*"), *home.glob("*")):
        with suppress(OSError), script.open("rb") as file:
            if os.path.lexists(own := layer / "bin" / script.name):
                continue
            if file.read(2) == b"#!" and _starts(file.readline(1000) + file.readline(1000), home):
                words = shlex.join(map(str, (layer / "bin/python", script)))
                own.write_bytes(os.fsencode(f'#!/bin/sh\nexec {words} "$@"\n'))
                own.chmod(0o755)
            elif python.is_environment:
                own.symlink_to(script)


def _starts(head: bytes, home: Path) -> bool:
    """Whether a script that begins so is run by the Python in this folder."""
    named = re.search(rb"""(?m)(?:^ ?|exec' ['"]?)(/.*?)/(?:python|pypy)""", head)
    relocatable = b"/'python" in head
    return relocatable or bool(named and Path(os.fsdecode(named[1])).resolve() == home.resolve())


def _in_environments(place: Workplace) -> list[str]:
    """List the Pythons of environments named by the commands or PATH, or beside the workload."""
    folders = [
        *place.words,
        *place.env.get("PATH", "").split(os.pathsep),
        place.env.get("VIRTUAL_ENV", "") + "/bin",
    ]
    named = [place.cwd / word.rpartition("/bin")[0] for word in folders if "/bin" in word[1:]]
    beside = [one for up in place.upwards for one in sorted((place.sides.project / up).glob("*/"))]
    prefixes = dict.fromkeys(Path(os.path.normpath(folder)) for folder in (*named, *beside))
    return [f"{prefix}/bin/python" for prefix in prefixes if _is_environment(prefix)]


def _is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in MARKERS)  # noqa: PTH110


def _number(text: str) -> str:
    return f"{zlib.crc32(os.fsencode(text)):08x}"


@lru_cache(maxsize=64)
def _ask(sides: Sides, program: str) -> Python | None:
    """Ask a Python about itself, once. Return None if it fails, which its own use will show."""
    with suppress(OSError, ValueError, IndexError):
        done = subprocess.run([program, "-BEc", _QUESTION], cwd=sides.project, capture_output=True)
        return Python(*json.loads(done.stdout.splitlines()[-1]))
    return None
