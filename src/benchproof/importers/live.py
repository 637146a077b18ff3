"""A harness that runs now: where its results go, which benchmarks are wanted, and reading it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from benchproof.errors import UnreadableResults
from benchproof.importers.catalogue import read_results
from benchproof.importers.format import Format
from benchproof.model.results import Results

_Command = tuple[str, ...] | str

# Beyond this, a filter would not fit in an argument; running everything is always right.
_LONGEST_FILTER = 30_000
_MOST_PRINTED, _TAIL = 64 << 20, 2000


class Live:
    def __init__(self, format: Format, cpus: int) -> None:
        self._format, self._cpus, self.name = format, cpus, format.name
        self.reports_cpu_time, self.short_variables = (
            format.reports_cpu_time,
            format.short_variables,
        )
        self.filters = bool(format.pattern or format.narrowed)

    def fitted(self, words: tuple[str, ...], cwd: Path, profiled: bool) -> tuple[str, ...]:
        """Add the flags for short repetitions, or for a run under a profiler."""
        flags = self._format.profile_arguments if profiled else self._format.short_arguments
        return self._format.adding(words, flags(words, cwd)) if flags else words

    def direct(
        self,
        command: _Command,
        env: Mapping[str, str],
        results: Path,
        wanted: list[str] | None,
        dropped: Sequence[str],
    ) -> tuple[_Command, dict[str, str]]:
        """Return the command for one process, and the variables to add."""
        if wanted and sum(map(len, (*wanted, *dropped))) > _LONGEST_FILTER:
            wanted = None
        pattern = self._format.pattern(wanted) if wanted and self._format.pattern else "."
        values = {"results": str(results), "filter": pattern}

        def filled(text: str) -> str:
            return re.sub(r"\{(results|filter)\}", lambda found: values[found[1]], text)

        variables = {
            name: str(self._cpus) if text == "{cpus}" else filled(text)
            for name, text in self._format.variables.items()
            if name not in env or text == "{results}" or (text == "{filter}" and wanted)
        }
        if isinstance(command, str):
            quoted = r"""(['"]?)\{(results|filter)\}\1"""
            return re.sub(quoted, lambda found: shlex.quote(values[found[2]]), command), variables
        line = " ".join(command)
        if "{results}" not in line:
            own = self._format.without_outputs(command)
            ours = (word for word in self._format.arguments if word[0] != "-" or word not in own)
            command = self._format.adding(own, tuple(ours))
        words = tuple(map(filled, command))
        if wanted and self._format.narrowed and "{filter}" not in line:
            words = self._format.narrowed(words, wanted, list(dropped))
        return words, variables

    def read(self, command: str, results: Path, printed: Path, root: str | None) -> Results:
        """Read the file or folder that the harness was given, or else what it printed. A name loses
        the path of its side's `root`."""
        expected = any(flag in command.split() for flag in self._format.ignoring_flags)
        chosen = replace(self._format, ignores_statuses=expected)
        wrote = any(results.rglob("*.json")) if results.is_dir() else results.exists()
        with printed.open(errors="replace") as file:
            text = file.read(_MOST_PRINTED)
        found = [Results(failed=chosen.failures(text))]
        try:
            found = [*read_results(results if wrote else printed, chosen), *found]
        except UnreadableResults as error:
            if not found[0].failed:
                advice = "" if wrote else "; to have it write a file, put {results} in the command"
                unreadable = UnreadableResults(f"{error}{advice}")
                unreadable.add_note(text[-_TAIL:])
                raise unreadable from None

        def own(name: str) -> str:
            return name.replace(f"{root}/", "") if root else name

        return Results(
            format=self.name,
            figures=[
                structs.replace(f, benchmark=own(f.benchmark)) for r in found for f in r.figures
            ],
            failed={own(name): why for one in found for name, why in one.failed.items()},
            skipped=[own(name) for one in found for name in one.skipped],
            warnings=[w for one in found for w in one.warnings if not w.startswith("passed over")],
        )
