"""What decides a build from outside the tracked files, and how it reaches the sides."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from benchproof.checking.prepare.workloads import Chosen
from benchproof.measure.checkout.copies import Copier
from benchproof.measure.checkout.git import Git
from benchproof.measure.command import parts, rough_words
from benchproof.measure.provenance.elsewhere import Searched, places
from benchproof.runtimes.runtime import Runtime, Sides
from benchproof.runtimes.table import CONVENTIONS

_UPWARDS = re.compile(r"(?<![\w./-])(?:\.\./)+[\w@+-][\w.@+-]*")
_MOST_BYTES, _HEAD_BYTES, _LEVELS_ABOVE = 16 << 20, 1000, 3

Manifests = dict[Runtime, list[str]]


def carried(project: Path, manifests: Manifests, files: Collection[str]) -> list[Path]:
    """Return the ignored files that the runtimes' tools read."""
    names = {
        os.path.normpath(Path(manifest).parent / name)
        for runtime, own in manifests.items()
        for manifest in (".", *own)
        for name in runtime.environment.carried
        if not CONVENTIONS.made_folder(manifest)
    }
    return sorted(project / name for name in names.difference(files) if (project / name).exists())


def generated(sides: Sides, manifests: Manifests, changed: Sequence[str]) -> list[Path]:
    """Return the ignored files that the sources need. What an edit outdates must be built."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    names = (Git(sides.project).maybe(*listing) or "").split("\0")[:-1]
    is_stale = any(not CONVENTIONS.is_of_a_suite(file, "") for file in sides.compiled)
    sources = [Path(file) for file in changed if not file.endswith(CONVENTIONS.interpreted)]
    needed = (n for n in names if any(r.environment.generated(n, sides.files) for r in manifests))
    return [
        path
        for path in (sides.project / name for name in needed)
        if path.is_file() and not CONVENTIONS.environment_around(path, sides.project)
        if not (is_stale and path.name.endswith(CONVENTIONS.libraries))
        if not any(_is_made_from(path, source) for source in sources)
    ]


def _is_made_from(product: Path, source: Path) -> bool:
    """A generator names its product after the source, or names the source at the top of it."""
    with suppress(OSError), product.open("rb") as content:
        named = os.fsencode(source.name) in content.read(_HEAD_BYTES)
        return named or bool(re.match(rf"_*{re.escape(source.stem)}[._]", product.name))
    return False


def _texts(roots: Sequence[Path], names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each of these files on each side, unless it is too large."""
    for name in names:
        for file in (root / name for root in roots):
            if os.path.isfile(file) and file.stat().st_size < _MOST_BYTES:  # noqa: PTH113
                yield name, file.read_text(errors="replace")


def neighbours(
    project: Path, roots: Sequence[Path], manifests: Manifests
) -> tuple[set[Path], set[Path]]:
    """Return the outside folders that the manifests name, and what tools find above the project."""
    names = [*chain(*manifests.values())]
    paths = {
        Path(os.path.normpath((project / name).parent / path))
        for name, text in _texts(roots, names)
        for path in _UPWARDS.findall(text)
    }
    # The folders above both the project and its checkouts are searched in any case.
    above = [one for one in project.parents[:_LEVELS_ABOVE] if not roots[0].is_relative_to(one)]
    found = {
        folder / name
        for one in manifests
        for name in one.environment.found_above
        for folder in above
    }
    outside = {path for path in paths if not path.is_relative_to(project)}
    return set(filter(Path.exists, outside)), set(filter(Path.exists, found))


def named_by_setups(workloads: list[Chosen], sides: Sides, manifests: Manifests) -> Searched:
    """Return the places that the setups, their scripts, the manifests or any variable point at."""
    env = {**os.environ, **{name: value for one in workloads for name, value in one.env.items()}}
    words = (one.cwd / word for one in workloads for word in rough_words(one.setup or ""))
    scripts = (os.path.relpath(word, sides.project) for word in words)
    names = [*filter(sides.files.__contains__, scripts), *chain(*manifests.values())]
    texts = [text for _, text in _texts(sides.roots, names) if "\0" not in text]
    commands = (part for one in workloads for part in parts(one.setup))
    return places([*commands, *env.values(), *texts], env, CONVENTIONS)


def copy_inputs(claimed: Sequence[Path], project: Path, root: Path) -> None:
    """Copy the ignored paths that a build names, except folders of products: those are output."""
    for source in claimed:
        target = root / source.relative_to(project)
        if source.parent.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(target) or not source.exists():
            continue
        if not any(map(_is_product, (source, *source.rglob("*")))):
            Copier(project, root, ()).mirror(source)
            for file in (target, *target.rglob("*")):  # if it is an output, it is out of date
                os.utime(file, (0, 0), follow_symlinks=False)
        elif source.is_dir():
            target.mkdir()


def _is_product(file: Path) -> bool:
    program = file.is_file() and os.access(file, os.X_OK)
    return program or file.name.endswith(CONVENTIONS.intermediates)
