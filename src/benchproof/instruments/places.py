"""From a profiler's file and line to the function that the source has there."""

from pathlib import Path

from benchproof.instruments.outline import Function, Syntaxes, last_name, outline
from benchproof.measure.conventions import Conventions
from benchproof.model.stacks import Edits, Frame


class Places:
    def __init__(self, root: Path, edits: Edits, syntaxes: Syntaxes, known: Conventions) -> None:
        self.root, self._edits, self._syntaxes, self._known = root, edits, syntaxes, known
        self._outlines: dict[str, list[Function]] = {}

    def frame(self, name: str, file: str, line: int, at: int | None = None) -> Frame:
        """`line` is any of the function's. One without a name counts as the one around it."""
        path = Path(file)
        packages = [at for at, part in enumerate(path.parts) if part in self._known.package_folders]
        if packages or not path.is_relative_to(self.root):
            shown = "/".join(path.parts[packages[-1] + 1 :]) if packages else path.name
            return Frame((shown, name or "(anonymous)"), shown, None, own=False)
        shown = str(path.relative_to(self.root))
        if shown not in self._outlines:
            self._outlines[shown] = outline(path, self._syntaxes)
        around = [one for one in self._outlines[shown] if one.first <= line <= one.last]
        named = [one for one in around if last_name(one.name) == last_name(name)]
        name, line = next(
            ((one.name, one.first) for one in reversed(named or around)), (name, line)
        )
        source, _ = self._edits.get(("", last_name(name)), (shown, 0))
        if Path(source).suffix != path.suffix and (shown, name) not in self._edits:
            # It was compiled from there.
            return Frame(("", last_name(name)), source, None, own=True)
        return Frame((shown, name), shown, line, own=True, at=at)
