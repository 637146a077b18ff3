"""Having a C compiler link with padding before each object file, whatever runs that compiler."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from benchproof.measure.command import ours
from benchproof.measure.program import Program
from benchproof.runtimes.native import linker

_SECTIONS = (".text", ".text.unlikely", ".text.startup", ".text.hot")
# GCC starts every linker through the first, also the one that Rust brings.
_LINKERS = ("collect2", "ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold")


def relink(file: Path, program: Program, seed: int, folder: Path) -> dict[str, str]:
    with file.open("rb") as content:
        if content.read(4) != b"\x7fELF" or not _pad(seed, folder):
            return {}
    for name in _LINKERS:
        words = shlex.join([*ours(linker.__name__), str(folder), name])
        (folder / name).write_bytes(os.fsencode(f'#!/bin/sh\nexec {words} "$@"\n'))
        (folder / name).chmod(0o755)
    places = (str(folder), program.env.get("COMPILER_PATH"))
    return {"COMPILER_PATH": os.pathsep.join(filter(None, places))}


def link_again(file: Path, seed: int, folder: Path) -> bool:
    return _pad(seed, folder) and linker.link_again(file, folder)


def _pad(seed: int, folder: Path) -> bool:
    """Assemble padding. `R` keeps an unused section, but binutils before 2.36 do not know it."""
    sizes = [16 * (seed >> 3 * at & 15) + 16 for at in range(len(_SECTIONS))]
    for flags in ("axR", "ax") if shutil.which("as") else ():
        pairs = zip(_SECTIONS, sizes, strict=True)
        lines = [f'.section {name}.pad,"{flags}"\n.skip {size}' for name, size in pairs]
        text = "\n".join([*lines, '.section .note.GNU-stack,""\n']).encode()
        command = ["as", "-o", str(folder / linker.PADDING)]
        if not subprocess.run(command, input=text, capture_output=True).returncode:
            return True
    return False
