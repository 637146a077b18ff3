"""Whether two builds run the same instructions on the same data, wherever those lie."""

import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from benchproof.measure.launcher.messages import Launch
from benchproof.model.journal import Basis
from benchproof.runtimes.native.image import Image, Unreadable
from benchproof.runtimes.runtime import Built, Executed, RunUnder

# Bytes of code. The first is read in about a second, before anything is measured.
_MOST_CODE, _MOST_CODE_FOR_A_FINDING = 600_000, 8_000_000
_TRACING = (
    "--tool=callgrind --dump-instr=yes --dump-line=no --compress-pos=no --compress-strings=no"
)
_UNKNOWN_TO_VALGRIND = re.compile(r"%zmm|%k\d")  # so it takes another way than the real run


def alike(built: Built) -> Basis | None:
    """Nothing that differs can be called."""
    with suppress(Unreadable, OSError):
        if _same_behind_roots(*(Image(file, _MOST_CODE) for file in built[:2])):
            return "moved_code"
    return None


def executed(builds: Sequence[Built], run: RunUnder) -> Executed | None:
    """By running both under valgrind. None if that cannot tell."""
    try:
        images = [[Image(file, _MOST_CODE_FOR_A_FINDING) for file in one[:2]] for one in builds]
    except (Unreadable, OSError):
        return None
    if all(_same_behind_roots(*pair) for pair in images):
        return Executed(same=True, change=0)
    if not (shutil.which("valgrind") and (folders := run(_traced))):
        return None
    old, new = (_counts(folder) for folder in folders)
    same = all(
        _same_where_run(pair, [_of(old, built.old), _of(new, built.new)])
        for built, pair in zip(builds, images, strict=True)
    )
    return Executed(same, new.total() / (old.total() or 1) - 1)


def _same_behind_roots(old: Image, new: Image) -> bool:
    """What a program exports can take the place of a library's function, as `malloc` does."""
    if old.is_program and old.exported.keys() != new.exported.keys():
        return False
    shared = old.exported.keys() & new.exported.keys()
    ours, theirs = (one.digest(*one.roots(shared), into_code=True) for one in (old, new))
    return ours == theirs and old.needs() == new.needs()


def _traced(launch: Launch, folder: Path) -> Launch:
    flags = [*_TRACING.split(), "--trace-children=yes", f"--callgrind-out-file={folder}/%p.out"]
    return launch.under("valgrind", "-q", *flags)


def _counts(folder: Path) -> Counter[tuple[str, int]]:
    """By file and address."""
    counts, file, of_a_call = Counter[tuple[str, int]](), "", False
    for output in folder.glob("*.out"):
        for line in output.read_text(errors="replace").splitlines():
            if line.startswith("ob="):
                file = line[3:]
            elif line.startswith("0x") and not of_a_call and len(words := line.split()) > 1:
                counts[file, int(words[0], 16)] += int(words[1])
            of_a_call = line.startswith("calls=")
    return counts


def _of(counts: Counter[tuple[str, int]], file: Path) -> set[int]:
    real = str(file.resolve())
    return {address for name, address in counts if name == real}


def _same_where_run(images: list[Image], addresses: list[set[int]]) -> bool:
    """A harness takes other ways by the clock, so only functions that differ are held to theirs."""
    if not all(addresses):
        return False
    whole = [_texts(image, None) for image in images]
    differing = {
        name
        for name in whole[0].keys() | whole[1].keys()
        if whole[0].get(name) != whole[1].get(name)
    }
    if any(_UNKNOWN_TO_VALGRIND.search(str(one.get(name))) for one in whole for name in differing):
        return False
    old, new = (_texts(*pair) for pair in zip(images, addresses, strict=True))
    return all(old.get(name) == new.get(name) for name in differing)


def _texts(image: Image, run: Collection[int] | None) -> dict[str, list[str]]:
    """By each function's name, its instructions: all of them, or those that ran."""
    found: dict[str, list[str]] = {}
    for start, (name, _) in image.functions.items():
        if lines := list(_lines(image, start, run)):
            found.setdefault(name, []).append("\n".join(lines))
    return {name: sorted(texts) for name, texts in found.items()}


def _lines(image: Image, start: int, run: Collection[int] | None) -> Iterator[str]:
    own = {at: one for at, one in image.functions[start][1].items() if run is None or at in run}
    numbers = {at: number for number, at in enumerate(own)}
    for text, targets in own.values():
        yield repr(
            [
                text,
                *(
                    numbers.get(to)
                    if image.function_at(to) == start
                    else image.digest(to, into_code=False)
                    for to in targets
                ),
            ]
        )
