"""Who keeps the memory that has grown, and the edit that made it so."""

import marshal
import re
from pathlib import Path

from benchproof.errors import UnreadableResults
from benchproof.instruments.edits import edited_lines
from benchproof.instruments.outline import TOP, last_name, source_of
from benchproof.instruments.rerun import Rerun, read_output
from benchproof.model.evidence import Holder
from benchproof.model.manifest import SIDES
from benchproof.runtimes.python.probing import probed
from benchproof.runtimes.python.source import function_at

_LEAST_BYTES, _LEAST_SHARE, _MOST = 4096, 0.1, 5


def holders(rerun: Rerun) -> list[Holder]:
    """Return the objects that hold more memory on the candidate, when its work is done."""
    folders = rerun.play(probed(rerun, "holders"), rerun.style)
    old, new = (_read(folders[side], rerun.root(side)) for side in SIDES)
    growths = {key: size - old.get(key, (0, 0))[1] for key, (_, size) in new.items()}
    least = max(_LEAST_BYTES, max(growths.values(), default=0) * _LEAST_SHARE)
    grown = sorted((key for key in growths if growths[key] >= least), key=lambda key: -growths[key])
    return [
        Holder(
            file=file,
            name=name,
            is_cycle=kind == "cycle",
            baseline_bytes=old.get((file, name, kind), (0, 0))[1],
            candidate_bytes=new[file, name, kind][1],
            objects=new[file, name, kind][0],
            edit=_edit(rerun, file, name),
        )
        for file, name, kind in grown[:_MOST]
    ]


def _read(folder: Path, root: Path) -> dict[tuple[str, str, str], tuple[int, int]]:
    found = {}
    for path in folder.glob("*.holders"):
        try:
            for file, name, kind, count, size in marshal.loads(read_output(path)):
                found[file.removeprefix(f"{root}/"), name, kind] = (count, size)
        except (EOFError, ValueError, TypeError):  # its process was ended while it wrote
            raise UnreadableResults(f"{path}: this is cut short or garbled") from None
    return found


def _edit(rerun: Rerun, file: str, name: str) -> str | None:
    """Find an edited line that names it, best in a function, or an edited function that does."""
    word = re.compile(rf"\b{re.escape(last_name(name))}\b".encode())
    found: list[tuple[bool, bool, int, str]] = []
    for changed in sorted(
        (f for f in rerun.job.changed if f.endswith(".py")), key=lambda f: f != file
    ):
        old, new = (rerun.root(side) / changed for side in SIDES)
        edited = edited_lines(old, new)
        for number, line in enumerate(source_of(new).split(b"\n"), 1):
            if word.search(line):
                function = (function_at(new, number) or (TOP,))[0]
                if number in edited or (function != TOP and (changed, function) in rerun.edits):
                    place = f"{changed}:{number}" + (f" {function}" if function != TOP else "")
                    found.append((function == TOP, number not in edited, len(found), place))
    return min(found)[-1] if found else None
