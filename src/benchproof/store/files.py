"""Reading files of bounded size, their digests, and writing them whole or not at all."""

import errno
import hashlib
import os
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import TypeVar

import msgspec

from benchproof.errors import BenchproofError, MissingBenchmarkArtifact, RunFolderError
from benchproof.model.lines import NOT_JSON
from benchproof.model.wire.receipt import Digest

MIB = 2**20
_T = TypeVar("_T")


def read_bounded(path: str | Path, most_bytes: int, too_large: type[BenchproofError]) -> bytes:
    if _regular(path).stat().st_size > most_bytes:
        raise too_large(f"{path}: larger than the limit of {most_bytes // MIB} MiB")
    return Path(path).read_bytes()


def decode(path: Path, content: bytes, kind: type[_T]) -> _T:
    try:
        return msgspec.json.decode(content, type=kind)
    except NOT_JSON as error:
        raise RunFolderError(f"{path}: {error}") from None


def read_json(path: Path, kind: type[_T]) -> _T:
    return decode(path, read_bounded(path, 64 * MIB, RunFolderError), kind)


def digest_of(path: str | Path, content: bytes | None = None) -> Digest:
    """Digest `content`, or else what the file holds now."""
    if content is not None:
        return Digest(
            path=str(path), bytes=len(content), sha256=hashlib.sha256(content).hexdigest()
        )
    with _regular(path).open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return Digest(path=str(path), bytes=file.tell(), sha256=sha256)


def encode(record: object) -> bytes:
    """Encode as JSON, which is indented unless it is too large for anyone to read."""
    compact = msgspec.json.encode(record)
    return (compact if len(compact) > 8 * MIB else msgspec.json.format(compact, indent=1)) + b"\n"


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    partial.write_bytes(content)
    sync(partial)
    partial.replace(path)


def _regular(path: str | Path) -> Path:
    if not Path(path).is_file():
        raise MissingBenchmarkArtifact(
            f"{path}: there is no such file" if path else "a path is empty"
        )
    return Path(path)


def write_file(place: str | os.PathLike[str], content: str | bytes) -> None:
    """Write a file of the user's. A failure leaves the old one as it was."""
    raw = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    path = Path(os.path.realpath(place))
    if Path(place).exists() and not (path.is_file() and os.access(path.parent, os.W_OK)):
        Path(place).write_bytes(raw)  # such as /dev/stdout, which cannot be replaced
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".benchproof-{secrets.token_hex(6)}.partial")
    try:
        partial.write_bytes(raw)
        if path.exists():
            shutil.copymode(path, partial)
        sync(partial)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(place)) from None
    finally:
        partial.unlink(missing_ok=True)


def check_room(folder: Path) -> None:
    """Raises an `OSError` that names the folder, if its disk is full."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(MIB // 4))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None


def sync(*paths: str | Path) -> None:
    """Wait until these files or folders are on the disk."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # this file system cannot
                raise
        finally:
            os.close(descriptor)
