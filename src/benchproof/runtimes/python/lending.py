"""Making `benchproof.bench` and its pytest plugin importable in any measured Python."""

import os
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from benchproof.agent.allocations import LIBRARIES
from benchproof.measure.program import Program

_NO_AUTOLOAD = "disable-plugin-autoload"
_PYTEST_FILES = "pytest.toml .pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg"
_TOX_TABLES = ("testenv", "env_run_base", "tool.tox.env_run_base")
_PLUGIN = "_benchproof_pytest"
_LENT = Path(__file__).with_name("lent")
"""This folder goes at the end of PYTHONPATH. Nothing in it runs unless it is imported."""


@cache
def libraries() -> str:
    """Return the folder from which another Python can borrow our memray, or "" if we have none."""
    memray = find_spec("memray")
    return str(Path(memray.origin).parents[1]) if memray and memray.origin else ""


def _configured(cwd: Path) -> bool:
    """Whether pytest's configuration, above the folder or just below it, turns autoloading off."""
    below = (Path(cwd, name) for name in ("tests", "test", "benchmarks", "bench"))
    files = (
        f / name for f in (Path(cwd), *Path(cwd).parents, *below) for name in _PYTEST_FILES.split()
    )
    return any(
        os.access(f, os.R_OK) and f.is_file() and _NO_AUTOLOAD.encode() in f.read_bytes()
        for f in files
    )


def lend(program: Program) -> Program:
    env = program.env
    added = {
        "PYTHONPATH": os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(_LENT)])),
        "BENCHPROOF_LENT": str(_LENT),
        LIBRARIES: libraries(),
    }
    # tox empties the environment of its commands.
    passed = (f"{table}.pass_env+=PYTHON*,PYTEST_*,BENCH_*,BENCHPROOF_*" for table in _TOX_TABLES)
    added["TOX_OVERRIDE"] = ";".join(filter(None, [env.get("TOX_OVERRIDE"), *passed]))
    # pytest loads the plugins of every distribution on its path. Always naming ours in
    # PYTEST_PLUGINS instead would break a pytest that does not see the folder.
    typed = _NO_AUTOLOAD in f"{program.command} {env.get('PYTEST_ADDOPTS')}"
    if typed or env.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD") or _configured(program.cwd):
        added["PYTEST_PLUGINS"] = ",".join(filter(None, [env.get("PYTEST_PLUGINS"), _PLUGIN]))
    return replace(program, lent=program.lent | added)
