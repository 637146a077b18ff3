"""Records which of a side's own code a Python process runs. Only a warm-up has it.

`own_code` starts it with the process, so it imports nothing of ours. It costs next to nothing until
the process loads a file in which the sides differ: all that ran before is the same on both.
"""

import _lsprof
import atexit
import os
import sys
from _lsprof import Profiler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
    from typing import Any

_ELSEWHERE = ("os.exec", "os.fork", "os.posix_spawn", "os.system", "subprocess.", "socket.connect")
# The first asks git for the commit whenever pytest starts. The second talks to the launcher.
_HARMLESS = ("pytest_benchmark.utils", "benchproof.agent.turns")


class Recorder:
    def __init__(self, root: str, folder: str) -> None:
        self.root, self._folder = os.path.realpath(root) + os.sep, folder
        self.differing, self._edited = self._listed("differing"), self._listed("edited")
        self.tracing = False
        self.has_helpers = False
        """It has started or called another process, whose code is not seen."""
        self.ran: list[CodeType] | None = None
        """The code that benchmarks have run, or None until there has been one."""
        self._outside: dict[tuple[str, CodeType], None] = {}
        self._names: dict[str, str] = {}
        self.displaced = False
        """The program has used a profiler of its own, beside which none of ours sees anything."""
        self._profilers: list[Profiler] = []
        self._profiler = self.new_profiler()
        self._give_way_to_others()
        sys.addaudithook(self._hear)
        atexit.register(self.report)

    def _listed(self, name: str) -> "set[str]":
        with open(os.path.join(self._folder, name), "rb") as listing:
            return set(os.fsdecode(listing.read()).split("\0"))

    def edit_of(self, code: "CodeType | str") -> str:
        """Return its file and its name, if it is an edited function."""
        if isinstance(code, str):
            return ""
        name = getattr(code, "co_qualname", code.co_name)
        key = f"{self.name_of(code.co_filename)} {name}"
        return key if key in self._edited else ""

    def new_profiler(self) -> Profiler:
        self._profilers.append(profiler := Profiler())
        return profiler

    def _give_way_to_others(self) -> None:
        recorder = self

        class Theirs(Profiler):
            def enable(self, *given: "Any", **named: "Any") -> None:
                for ours in () if recorder.displaced else recorder._profilers:
                    ours.disable()
                recorder.displaced = recorder.has_helpers = True
                super().enable(*given, **named)

        vars(_lsprof)["Profiler"] = Theirs

    def name_of(self, file: str) -> str:
        """Return the file's path from the side's root, or "" if it is not in the side."""
        if file not in self._names:
            real = "" if file.startswith("<") else os.path.realpath(file)
            self._names[file] = real[len(self.root) :] if real.startswith(self.root) else ""
        return self._names[file]

    def pause(self) -> "list[CodeType]":
        """Returns the side's code that has run outside benchmarks so far."""
        if not self.displaced:
            self._profiler.disable()
        for code in (entry.code for entry in self._profiler.getstats()):
            if not isinstance(code, str) and self.name_of(code.co_filename):
                self._outside[code.co_filename, code] = None
        self._profiler.clear()
        return [code for _, code in self._outside]

    def resume(self) -> None:
        try:
            if not self.displaced:
                self._profiler.enable(subcalls=False, builtins=False)
        except ValueError:  # another kind of profiler has its place
            self.has_helpers = True

    def _hear(self, event: str, arguments: "tuple[Any, ...]") -> None:
        if event == "exec" and not self.tracing:
            self._note(getattr(arguments[0], "co_filename", "<>"))
        elif event == "open" and not self.tracing and isinstance(arguments[0], (str, os.PathLike)):
            self._note_reading(os.fsdecode(arguments[0]))
        elif not self.has_helpers and event.startswith(_ELSEWHERE):
            modules = (frame.f_globals.get("__name__") for frame in _callers())
            self.has_helpers = not any(module in _HARMLESS for module in modules)

    def _note(self, file: str) -> None:
        if (name := self.name_of(file)) and name in self.differing:
            self.tracing = True
            self.resume()

    def _note_reading(self, file: str) -> None:
        """Note a file that the project's code reads. A tool's settings show in the process."""
        if self.name_of(os.path.abspath(file)) in self.differing:
            callers = (self.name_of(frame.f_code.co_filename) for frame in _callers())
            if any(name.endswith(".py") and "-packages" not in name for name in callers):
                self._note(os.path.abspath(file))

    def report(self) -> None:
        """Write down the loaded modules, and the functions that benchmarks or the program ran."""
        outside = self.pause() if self.tracing else []
        files = [*modules(), *(code.co_filename for code in outside)]
        lines = {f"{self.name_of(file) or file}\t" for file in files if file.endswith(".py")}
        for code in outside if self.ran is None else self.ran:
            lines.add(f"{self.name_of(code.co_filename)}\t{code.co_name}")
        with open(os.path.join(self._folder, f"{os.getpid()}.ran"), "wb") as report:
            report.write(os.fsencode("\0".join(line for line in lines if line[0] != "\t")))


def modules() -> "dict[str, dict[str, Any]]":
    """Return each loaded file's variables, without waking a lazy module."""
    loaded = (one for one in list(sys.modules.values()) if issubclass(type(one), type(sys)))
    spaces = (object.__getattribute__(module, "__dict__") for module in loaded)
    return {one["__file__"]: one for one in spaces if isinstance(one.get("__file__"), str)}


def _callers() -> "Iterator[FrameType]":
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back
