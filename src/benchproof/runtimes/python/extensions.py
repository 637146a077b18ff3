"""Builds a project's extension modules by its own backend, and puts them beside its sources.

python -Pm benchproof.runtimes.python.extensions PYTHON FOLDER...
"""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

_RULES = ("Cargo.toml", "Cargo.lock", "CMakeLists.txt", "meson.build")
SOURCES = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".pyx", ".pxd", ".rs", *_RULES)
_BUILDS = re.compile(
    rb"ext_modules|ext-modules|Extension|[cC]ython|cffi|maturin|mesonpy|scikit.build"
)


def home_of(source: Path) -> Path | None:
    """Return the folder of the nearest project around the source that builds an extension."""
    files = (up / name for up in source.parents for name in ("pyproject.toml", "setup.py"))
    return next((f.parent for f in files if f.is_file() and _BUILDS.search(f.read_bytes())), None)


def _build(python: str, home: Path, wheels: str) -> None:
    """The backend that the user has is tried first, since that needs no index."""
    in_place = [python, "setup.py", "build_ext", "--inplace"]
    if (home / "setup.py").exists() and not subprocess.call(in_place, cwd=home):
        return
    pip = [sys.executable, "-Pm", "pip", "--python", python, "wheel", "--no-deps", "-w", wheels]
    if all(subprocess.call([*pip, *more, home]) for more in (["--no-build-isolation"], [])):
        sys.exit(f"cannot build {home}. Give the command that does as --setup")
    with zipfile.ZipFile(next(Path(wheels).glob("*.whl"))) as wheel:
        if not (built := [name for name in wheel.namelist() if name.endswith(".so")]):
            sys.exit("its wheel has no extension. Give the command that builds one as --setup")
        for name in built:
            tops = (home / folder for folder in ("src", "python", "lib"))
            wheel.extract(
                name,
                next((top for top in tops if (top / name).parent.is_dir() and "/" in name), home),
            )


if __name__ == "__main__":
    interpreter = Path(shutil.which(sys.argv[1]) or sys.argv[1]).absolute()
    for folder in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            _build(str(interpreter), Path(folder).absolute(), scratch)
