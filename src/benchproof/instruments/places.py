"""From a profiler's file and line to the function that the source has there."""

from functools import cached_property
from pathlib import Path

from benchproof.instruments.edits import source_of
from benchproof.instruments.outline import Function, last_name, outline
from benchproof.model.stacks import Edits, Frame


class Places:
    def __init__(self, root: Path, edits: Edits) -> None:
        self._root, self._edits = root, edits
        self._outlines: dict[str, list[Function]] = {}

    def frame(self, name: str, file: str, line: int, at: int | None = None) -> Frame:
        """`line` is any of the function's. One without a name counts as the one around it."""
        path = Path(file)
        if not path.is_relative_to(self._root) or "node_modules" in path.parts:
            shown = file.rpartition("/node_modules/")[2] if "node_modules" in file else path.name
            return Frame((shown, name or "(anonymous)"), shown, None, own=False)
        shown = str(path.relative_to(self._root))
        if shown not in self._outlines:
            self._outlines[shown] = outline(shown, source_of(path))
        around = [one for one in self._outlines[shown] if one.first <= line <= one.last]
        named = [one for one in around if last_name(one.name) == last_name(name)]
        name, line = next(
            ((one.name, one.first) for one in reversed(named or around)), (name, line)
        )
        source, _ = self._edits.get(("", last_name(name)), (shown, 0))
        if Path(source).suffix != path.suffix and (shown, name) not in self._edits:
            return Frame(
                ("", last_name(name)), source, None, own=True
            )  # it was compiled from there
        return Frame((shown, name), shown, line, own=True, at=at)

    def java_file(self, outer_class: str) -> str:
        """The source of `a.b.Name`, or just a name if it is a library's."""
        *package, name = outer_class.split(".")
        alike = self._java_files.get(name, [])
        found = (
            f for f in alike if f.parent.parts[len(f.parent.parts) - len(package) :] == (*package,)
        )
        return str(next(found, name))

    @cached_property
    def _java_files(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for file in sorted(self._root.rglob("*.java")):
            found.setdefault(file.stem, []).append(file)
        return found
