"""A folder as bytes, for machines that share no disk."""

import io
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
    """Nothing is written outside the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder, filter="tar")
