"""Going past a version manager's shim, a shell script that can take longer than the program."""

import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from benchproof.measure.program import Program

_MANAGERS = ("pyenv", "rbenv", "nodenv", "asdf")


def without_shim(program: Program) -> Program:
    """The real program's folder goes on PATH just ahead of the shims, as the shim would put it."""
    if isinstance(program.command, str) or "/" in (name := program.command[0]):
        return program
    folders = os.get_exec_path(program.env)
    shims = Path(shutil.which(name, path=os.pathsep.join(folders)) or name).parent
    manager = shims.parent.name.lstrip(".")
    if shims.name != "shims" or manager not in _MANAGERS:
        return program
    real = _ask(manager, name, program)
    if real is None:
        return program
    folders.insert([*map(Path, folders)].index(shims), str(real.parent))
    return replace(program, env={**program.env, "PATH": os.pathsep.join(folders)})


def _ask(manager: str, name: str, program: Program) -> Path | None:
    try:
        command = [manager, "which", name]
        done = subprocess.run(
            command, cwd=program.cwd, env=program.env, capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None  # the shim itself will run, or say what is wrong
    return Path(os.fsdecode(done.stdout).strip())
