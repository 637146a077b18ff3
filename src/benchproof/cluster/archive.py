"""A folder as bytes, for machines that share no disk."""

import io
import subprocess
import tarfile
from pathlib import Path


def pack(folder: Path) -> bytes:
    """Pack the folder without `.git`, which in a checkout only points at this machine's objects."""

    def wanted(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if Path(member.name).name == ".git" else member

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        archive.add(folder, ".", filter=wanted)
    return packed.getvalue()


def unpack(packed: bytes, folder: Path) -> None:
    """Nothing is written outside the folder. `tarfile` can ensure that only from Python 3.11.4."""
    folder.mkdir(parents=True, exist_ok=True)
    command = ["tar", "--no-same-owner", "-xzf", "-"]
    done = subprocess.run(command, cwd=folder, input=packed, capture_output=True)
    if done.returncode:
        raise OSError(f"cannot unpack into {folder}: {done.stderr.decode(errors='replace')}")
