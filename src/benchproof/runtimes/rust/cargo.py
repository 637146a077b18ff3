"""What a cargo command would run. Cargo itself says so, to a runner that only takes notes."""

import json
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path, PurePath

_MARK = "benchproof-target "
_NOTE = (
    "import json, os, sys; "
    f"print({_MARK!r} + json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]))"
)


def has_verb(words: list[str], verb: str) -> bool:
    rest = [word for word in words[1:] if not word.startswith("+")]
    return rest[:1] == [verb] and PurePath(words[0]).name == "cargo"


def only_building(words: list[str]) -> list[str]:
    return [*(words[: words.index("--")] if "--" in words else words), "--no-run"]


def would_run(
    words: list[str], cwd: Path, env: Mapping[str, str]
) -> list[tuple[list[str], str, dict[str, str]]]:
    """Return each program's words, folder and variables. Raises `CalledProcessError`."""
    at = 3 if words[1].startswith("+") else 2
    runner = json.dumps([sys.executable, "-I", "-S", "-c", _NOTE])
    asking = [*words[:at], "--config", f'target."cfg(all())".runner={runner}', *words[at:]]
    done = subprocess.run(asking, cwd=cwd, env=env, capture_output=True, text=True, check=True)
    notes = map(json.loads, re.findall(f"(?m)^{_MARK}(.*)", done.stdout))
    return [
        ([str(Path(folder, file)), *rest], folder, seen) for (file, *rest), folder, seen in notes
    ]
