"""Whether two builds run the same instructions on the same data, wherever those lie."""

import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchproof.measure.launcher.messages import Launch
from benchproof.model.journal import Basis
from benchproof.runtimes.native.image import Image, Unreadable
from benchproof.runtimes.runtime import Built, Executed, RunUnder

# Bytes of code. The first is read in about a second, before anything is measured.
_MOST_CODE, _MOST_CODE_FOR_A_FINDING = 600_000, 8_000_000
_TRACING = (
    "-q --tool=cachegrind --cache-sim=no --branch-sim=yes --trace-children=yes --demangle=no "
    "--show-below-main=yes"
)
_UNKNOWN_TO_VALGRIND = re.compile(r"%zmm|%k\d")  # so it takes another way than the real run


def alike(built: Built) -> Basis | None:
    """Return `moved_code` if nothing that differs between the two builds can be called."""
    with suppress(Unreadable, OSError):
        if _same_behind_roots(*(Image(file, _MOST_CODE) for file in built[:2])):
            return "moved_code"
    return None


def executed(builds: Sequence[Built], run: RunUnder) -> Executed | None:
    """Compare the code that both builds run under valgrind. Return None if that cannot tell."""
    try:
        images = [[Image(file, _MOST_CODE_FOR_A_FINDING) for file in one[:2]] for one in builds]
    except (Unreadable, OSError):
        return None
    if all(_same_behind_roots(*pair) for pair in images):
        return Executed(same=True, change=0)
    if not (shutil.which("valgrind") and (folders := run(_traced))):
        return None
    old, new = (_counts(folder) for folder in folders)
    same = all(_same_where_run(first, second, {*old, *new}) for first, second in images)
    return Executed(same, new.total() / (old.total() or 1) - 1)


def _same_behind_roots(old: Image, new: Image) -> bool:
    """What a program exports can take the place of a library's function, as `malloc` does."""
    if old.is_program and old.exported.keys() != new.exported.keys():
        return False
    shared = old.exported.keys() & new.exported.keys()
    ours, theirs = (one.digest(*one.roots(shared), into_code=True) for one in (old, new))
    return ours == theirs and old.needs() == new.needs()


def _traced(launch: Launch, folder: Path) -> Launch:
    """Use cachegrind: callgrind puts a function down to its caller if the stack was switched."""
    output = f"--cachegrind-out-file={str(folder).replace('%', '%%')}/%p.out"
    return launch.under("valgrind", *_TRACING.split(), output)


def _counts(folder: Path) -> Counter[str]:
    """Sum each function's instructions over all processes."""
    counts, function = Counter[str](), ""
    for output in folder.glob("*.out"):
        for line in output.read_text(errors="replace").splitlines():
            if line.startswith("fn="):
                function = line[3:]
            elif line[:1].isdigit():
                counts[function] += int(line.split()[1])
    return counts


def _same_where_run(old: Image, new: Image, run: set[str]) -> bool:
    """No function that differs has run."""
    if not (old.names and new.names) or run.isdisjoint(set[str]().union(*old.names.values())):
        return False
    before, after = _functions(old), _functions(new)
    for image, own, others in ((old, before, after), (new, after, before)):
        for start in (start for key, start in own.items() if key not in others):
            unsafe = _UNKNOWN_TO_VALGRIND.search(repr(image.functions[start]))
            # A stub has no name to be known by, and runs only for a function that has one.
            if unsafe or not run.isdisjoint(image.names.get(start, ())):
                return False
    return True


def _functions(image: Image) -> dict[tuple[str, str], int]:
    """Return where each function begins, keyed by its name and by what it does."""

    def target(to: int, start: int) -> object:
        return to - start if image.function_at(to) == start else image.digest(to, into_code=False)

    return {
        (
            name,
            repr([(text, [target(to, start) for to in tos]) for text, tos in own.values()]),
        ): start
        for start, (name, own) in image.functions.items()
    }
