"""Stands in for the linker: it pads each object file, and keeps what it takes to link again."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PADDING = "padding.o"
_TOLD_BY_THE_COMPILER = ("PATH", "COMPILER_PATH", "LIBRARY_PATH", "COLLECT_", "LD_")


def main() -> None:
    """The arguments are our folder, the linker's name, and its own."""
    folder, (name, *words) = Path(sys.argv[1]), sys.argv[2:]
    places = [one for one in os.environ.get("COMPILER_PATH", "").split(":") if Path(one) != folder]
    env = os.environ | {"COMPILER_PATH": ":".join(places)}
    real = shutil.which(name, path=":".join([*filter(None, places), env["PATH"]])) or name
    kept, command, again = Path(tempfile.mkdtemp(dir=folder)), [real], [real]
    for at, (last, word) in enumerate(zip(["", *words], words, strict=False)):
        is_an_object = last != "-o" and word.endswith(".o") and Path(word).is_file()
        padding = [str(folder / PADDING)] if is_an_object else []
        command += [*padding, word]
        # A compiler deletes the objects that it has made on the way.
        again += [*padding, str(shutil.copy(word, kept / f"{at}.o")) if is_an_object else word]
    if status := subprocess.run(command, env=env, close_fds=False).returncode:
        sys.exit(status)
    if "-o" in words[:-1] and (made := Path(words[words.index("-o") + 1])).is_file():
        told = {key: value for key, value in env.items() if key.startswith(_TOLD_BY_THE_COMPILER)}
        _record(made, folder).write_text(json.dumps([again, str(Path.cwd()), told]))


def link_again(file: Path, folder: Path) -> bool:
    """Relink a file, only if it is as the linker left it, since a later step would be missed."""
    if not (record := _record(file, folder)).exists():
        return False
    words, cwd, told = json.loads(record.read_text())
    words[words.index("-o") + 1] = str(made := folder / "linked" / file.name)
    made.parent.mkdir(exist_ok=True)
    if subprocess.run(words, cwd=cwd, env=os.environ | told, capture_output=True).returncode:
        return False
    record.rename(_record(made, folder))
    shutil.copymode(file, made)
    file.unlink()
    shutil.move(made, file)
    return True


def _record(file: Path, folder: Path) -> Path:
    return folder / f"{hashlib.sha256(file.read_bytes()).hexdigest()}.json"
