"""How a command line with shell syntax is run, so that no failure in it goes unseen."""

import re
import shutil
from functools import cache

_SIGPIPE = 141  # as of `yes | head`, which is no failure
_FORGIVING = f"trap '[ $? != {_SIGPIPE} ] || exit 0' EXIT; "
_STRICT = f"trap '_status=$?; [ $_status = {_SIGPIPE} ] || exit $_status' ERR; "


@cache
def _shell() -> tuple[str, ...]:
    """Prefer bash, which people write for: dash has no pipefail, and takes `&>` for a background
    job. Bash reads no start-up file here, and its `echo` expands escapes as that of `sh` does."""
    bash = shutil.which("bash", path="/bin:/usr/bin:/usr/local/bin")
    return (bash, "--norc", "-p", "-O", "xpg_echo", "-o", "pipefail") if bash else ("/bin/sh",)


def script_words(script: str, measured: bool = True) -> tuple[str, ...]:
    """A `measured` script ends at its first command that fails.

    A trap keeps the shell alive beside its last command, so a script gets none that it can do
    without.
    """
    traps = _FORGIVING if "|" in script else ""
    traps += _STRICT if measured and re.search(r"[;\n]", script.strip()) else ""
    return (*_shell(), "-c", (traps if _shell()[1:] else "") + script)
