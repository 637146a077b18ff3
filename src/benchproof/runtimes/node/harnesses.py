"""Lending `js/` to the Node processes of a project that has a benchmark harness."""

import json
import re
from dataclasses import replace
from pathlib import Path

from benchproof.measure.command import display
from benchproof.measure.job import Job
from benchproof.measure.program import Program

SCRIPTS = Path(__file__).with_name("js")
_NAMES = ("vitest", "tinybench", "mitata")
_HARNESSES = re.compile(rf"\b({'|'.join(_NAMES)})\b".encode())


def driven(program: Program) -> Program:
    """Preload our driver where a harness may run. Any other program is returned as it is."""
    folders = (program.cwd, *program.cwd.parents)
    texts = [file.read_bytes() for up in folders if (file := up / "package.json").is_file()]
    installed = any((up / "node_modules" / name).exists() for up in folders for name in _NAMES)
    if not (installed or any(map(_HARNESSES.search, [display(program.command).encode(), *texts]))):
        return program
    return replace(program, for_suites=requiring("preload.cjs", program.env))


def watch(job: Job, program: Program, _folder: Path) -> dict[str, str]:
    """Make a plain command record what it runs. A harness's processes do so anyway."""
    edited = any(re.search(r"\.[cm]?[jt]sx?$", name) for name in job.changed)
    plain = not (program.for_suites or job.kind.format)
    return requiring("reach.cjs", program.env) if edited and plain else {}


def requiring(script: str, env: dict[str, str]) -> dict[str, str]:
    option = f"--require {json.dumps(str(SCRIPTS / script), ensure_ascii=False)}"
    return {"NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} {option}".strip()}
