"""The size of what each side's build has made, and the parts of it that have grown."""

import re
import tarfile
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from benchproof.measure.dispatcher import Failed
from benchproof.measure.job import Job
from benchproof.model.counts import COUNTED, ExactFigure, Piece, grown, largest
from benchproof.model.journal import Choice, Counted, Event, Note
from benchproof.model.manifest import SIDES
from benchproof.runtimes import table

_OPENED = 3  # files, of those that have grown
# A version or a digest in a name, which need not be the same on both sides.
_VERSION = r"\d\w*(?:[.+](?:dev|post|g)?\d\w*)*"
_VARYING = re.compile(rf"(?<=[.-])(?:{_VERSION}|[\w-]{{8}}(?=\.)|[0-9a-f]{{8,}}(?=\.))")

_Files = dict[str, Path]


def sizes(job: Job) -> Iterator[Event]:
    """Compare the sizes of the job's files. Raises `Failed` if the candidate lacks one."""
    figures = []
    for pattern in job.sizes:
        old, new = (_files(job, job.programs[side].cwd, pattern) for side in SIDES)
        if not new:
            problem = f"has no file that matches {pattern}. If a build makes it, give --setup"
            raise Failed(*(job.failure(side, problem) for side in SIDES[bool(old) :]))
        if old:
            figures.append(_figure(pattern, old, new))
        else:
            message = f"only the candidate has {pattern}, so its size was not compared"
            yield Note(workload=job.name, kind="size_not_compared", message=message)
    if figures:
        yield Counted(workload=job.name, figures=figures)
    if not job.runs:
        yield Choice(workload=job.name, design=COUNTED, reason="a size needs no rounds")


def _files(job: Job, folder: Path, pattern: str) -> _Files:
    itself = folder / pattern  # a name with `[` in it would not match itself
    matches = [itself] if itself.exists() else folder.glob(pattern)
    inside = (file for path in matches for file in (path, *path.rglob("*")) if file.is_file())
    named = {file.relative_to(folder): file for file in sorted(inside)}
    left_out = {".git", *job.conventions.caches}
    return {str(name): file for name, file in named.items() if left_out.isdisjoint(name.parts)}


def _figure(pattern: str, old: _Files, new: _Files) -> ExactFigure:
    twins = _twins(old, new)
    before, after = ({n: file.stat().st_size for n, file in side.items()} for side in (old, new))
    files = grown({name: before[twin] for name, twin in twins.items()}, after)
    pieces = files[_OPENED:]
    for one in files[:_OPENED]:
        inner = _inside(old[twins[one.name]], new[one.name]) if one.name in twins else []
        pieces += [Piece(p.name, p.baseline, p.candidate, one.name) for p in inner] or [one]
    return ExactFigure(
        benchmark=pattern,
        key=pattern,
        metric="size",
        baseline=[sum(before.values())],
        candidate=[sum(after.values())],
        pieces=largest(pieces),
    )


def _twins(old: Mapping[str, object], new: Mapping[str, object]) -> dict[str, str]:
    """Map each of the candidate's names to the baseline's name for the same thing, if any."""
    gone = {_VARYING.sub("", name): name for name in old if name not in new}
    found = {name: name if name in old else gone.pop(_VARYING.sub("", name), "") for name in new}
    return {name: twin for name, twin in found.items() if twin}


def _inside(old: Path, new: Path) -> list[Piece]:
    before, after = (table.pieces(file) or _members(file) for file in (old, new))
    known = {name: before[twin] for name, twin in _twins(before, after).items()}
    return grown(known, after) if before else []


def _members(archive: Path) -> Counter[str]:
    """Return the size of each member: packed for a zip file, unpacked for a tar file."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(archive) as packed:
        return Counter({one.filename: one.compress_size for one in packed.infolist()})
    with suppress(OSError, EOFError, tarfile.TarError), tarfile.open(archive) as bundled:
        return Counter({one.name: one.size for one in bundled})
    return Counter()
