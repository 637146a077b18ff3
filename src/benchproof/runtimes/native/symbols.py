"""What a program or a library is made of, from binutils."""

import re
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path

_SYMBOL = re.compile(r"(?m)^\d+ +(\d+) ([^bBU]) (.+?)(?:::h[0-9a-f]{16})?$")
_SECTION = re.compile(r"(?m)^(\.\S+) +(\d+) +(\d+)$")


def pieces(file: Path) -> Counter[str]:
    """Return the size of each symbol and unloaded section or, if stripped, of every section."""
    found = Counter[str]()
    constants = 0
    for size, kind, name in _SYMBOL.findall(_ask(file, "nm", "-S", "-C", "-t", "d")):
        found[name] += int(size)
        constants += int(size) if kind in "rR" else 0
    stripped = not found
    for name, size, address in _SECTION.findall(_ask(file, "size", "-A", "-d")):
        # Text and unnamed constants have no symbol.
        if name != ".bss" and (stripped or address == "0" or name == ".rodata"):
            found[f"section {name}"] += max(int(size) - constants * (name == ".rodata"), 0)
    return found


def _ask(file: Path, *command: str) -> str:
    with suppress(OSError):
        done = subprocess.run([*command, file], capture_output=True, check=False)
        return done.stdout.decode(errors="replace")
    return ""
