"""`asv run` becomes a run of `agent/asv_driver.py`, in the current environment."""

import os
import shutil
from dataclasses import replace
from pathlib import Path, PurePath

from benchproof.measure.command import plain_words
from benchproof.measure.program import Program


def driven(program: Program) -> Program:
    """Replace `asv run` by our driver. Any other program is returned as it is."""
    variables, words = plain_words(program.command)
    env = program.env | variables
    if words[1:4] == ["-m", "asv", "run"]:
        python, flags = words[0], words[4:]
    elif words[1:2] == ["run"] and PurePath(words[0]).name == "asv":
        python, flags = _python_beside(words[0], program.cwd, env), words[2:]
    else:
        return program
    command = (python, "-m", "benchproof.agent.asv_driver", *flags)
    return replace(program, command=command, env=env, typed=program.command)


def _python_beside(asv: str, cwd: Path, env: dict[str, str]) -> str:
    """Return the Python of the environment whose asv was named, or else the one on PATH."""
    if "/" in asv and (beside := (cwd / asv).with_name("python")).exists():
        return str(beside)
    return "python" if shutil.which("python", path=env.get("PATH", os.defpath)) else "python3"
