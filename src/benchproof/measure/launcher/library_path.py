"""Making `benchproof.bench` and its pytest plugin importable in any measured Python."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from benchproof import bench
from benchproof.bench.allocations import LIBRARIES
from benchproof.measure.launcher.messages import Launch

_NO_AUTOLOAD = "disable-plugin-autoload"
_PYTEST_FILES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
_PLUGIN = "_benchproof_pytest"
# An older Python's pytest runs as it would without us.
_PLUGIN_SOURCE = """import sys
if sys.version_info >= (3, 8):
    from _benchproof.bench.pytest_plugin import *
"""


def libraries() -> str:
    """The folder from which another interpreter can borrow our memray, or "" if we have none."""
    memray = find_spec("memray")
    return str(Path(memray.origin).parents[1]) if memray and memray.origin else ""


@cache
def _configured(cwd: str) -> bool:
    """Whether pytest's configuration, above the folder or just below it, turns autoloading off."""
    below = (Path(cwd, name) for name in ("tests", "test", "benchmarks", "bench"))
    files = (f / name for f in (Path(cwd), *Path(cwd).parents, *below) for name in _PYTEST_FILES)
    return any(
        os.access(f, os.R_OK) and f.is_file() and _NO_AUTOLOAD.encode() in f.read_bytes()
        for f in files
    )


class LibraryPath:
    """A folder for the end of PYTHONPATH. Nothing in it runs unless it is imported."""

    def __init__(self, folder: Path) -> None:
        self._folder, source = folder, Path(bench.__file__).parent
        (folder / "_benchproof").mkdir(parents=True)
        (folder / "_benchproof" / "bench").symlink_to(source)
        (folder / "benchproof.py").symlink_to(source / "stand_in.py")
        (folder / f"{_PLUGIN}.py").write_text(_PLUGIN_SOURCE)
        # pytest loads the plugins of every distribution on its path. Naming ours in PYTEST_PLUGINS
        # instead would break a pytest that does not see the folder.
        record = folder / "benchproof_lent-0.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(
            "Metadata-Version: 2.1\nName: benchproof-lent\nVersion: 0\n"
        )
        (record / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n")
        self._libraries = libraries()

    def variables(self, launch: Launch) -> dict[str, str]:
        env = launch.env
        added = {
            "PYTHONPATH": os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(self._folder)])),
            "BENCHPROOF_LENT": str(self._folder),
            LIBRARIES: self._libraries,
        }
        words = f"{launch.command} {env.get('PYTEST_ADDOPTS')}"
        if (
            env.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
            or _NO_AUTOLOAD in words
            or _configured(launch.cwd)
        ):
            added["PYTEST_PLUGINS"] = ",".join(filter(None, [env.get("PYTEST_PLUGINS"), _PLUGIN]))
        return added
