"""`digests.json`: the size and SHA-256 of every file of a finished run."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from benchproof.errors import ArtifactDigestMismatch, RunFolderError
from benchproof.model.wire.receipt import Digest
from benchproof.store import layout
from benchproof.store.files import digest_of, encode, read_json, write_whole
from benchproof.store.reduction.verify import check_digest


def write(folder: Path, names: Iterable[str], known: dict[str, Digest]) -> None:
    digests = {name: digest_of(folder / name) for name in names} | known
    write_whole(
        folder / layout.DIGESTS, encode([replace(d, path=name) for name, d in digests.items()])
    )


class Seal:
    """Only files that the caller names are opened, never a path that the seal itself gives."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / layout.DIGESTS
        if not self._path.exists():
            raise RunFolderError(
                f"{self._path}: there is no such file, so the run was never finished or is "
                "incomplete. `benchproof report` shows what it holds, and its command goes on "
                "with --resume"
            )
        self.unchecked = {digest.path: digest for digest in read_json(self._path, list[Digest])}

    def check(self, name: str, actual: Digest | None = None) -> None:
        if name not in self.unchecked:
            raise ArtifactDigestMismatch(f"{self._path}: it has no digest of {name}")
        check_digest(self.unchecked.pop(name), actual or digest_of(self._folder / name))

    def check_none_left(self) -> None:
        if self.unchecked:
            raise ArtifactDigestMismatch(
                f"{self._path}: it lists {min(self.unchecked)}, which is no part of this run"
            )
