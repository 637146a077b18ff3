"""Having a C compiler link with padding before each object file, whatever runs that compiler."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from benchproof.measure.program import Program

_SECTIONS = (".text", ".text.unlikely", ".text.startup", ".text.hot")
_LINKER = """#!/bin/sh
last=
for word; do
    shift
    case $last:$word in -o:*) ;; *.o) set -- "$@" {padding} ;; esac
    set -- "$@" "$word"
    last=$word
done
exec {linker} "$@"
"""


def relink(file: Path, program: Program, seed: int, folder: Path) -> dict[str, str]:
    with file.open("rb") as content:
        if content.read(4) != b"\x7fELF" or not shutil.which("as"):
            return {}
    sizes = (16 * (seed >> 3 * at & 15) for at in range(len(_SECTIONS)))
    lines = [
        f'.section {name},"ax"\n.skip {size + 16}'
        for name, size in zip(_SECTIONS, sizes, strict=True)
    ]
    text, padding = "\n".join([*lines, '.section .note.GNU-stack,""\n']), folder / "padding.o"
    subprocess.run(["as", "-o", padding], input=text.encode(), capture_output=True)
    for name in ("ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"):
        if linker := shutil.which(name, path=program.env.get("PATH")):
            quoted = {"padding": shlex.quote(str(padding)), "linker": shlex.quote(linker)}
            (folder / name).write_bytes(os.fsencode(_LINKER.format(**quoted)))
            (folder / name).chmod(0o755)
    places = (str(folder), program.env.get("COMPILER_PATH"))
    return {"COMPILER_PATH": os.pathsep.join(filter(None, places))}
