"""What a format's file provides."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document


@dataclass(frozen=True, kw_only=True)
class Format:
    """In arguments and variables, `{results}` and `{filter}` are filled in for each process."""

    name: str
    recognises: Callable[[Document], object]
    read: Callable[[Document, Collector], None]
    repeat: str = "give several files a side"
    """How to get more values."""
    arguments: tuple[str, ...] = ()
    """These are added to a plain command that does not itself say where the results go."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """These are set unless the user has set them."""
    pattern: Callable[[list[str]], str] | None = None
    """The harness's filter for the benchmarks with these names."""
    narrowed: Callable[[tuple[str, ...], list[str], list[str]], tuple[str, ...]] | None = None
    """This narrows a plain command to the wanted benchmarks, without the dropped ones."""
    reports_cpu_time: bool = False
    short_arguments: Callable[[tuple[str, ...], Path], tuple[str, ...]] | None = None
    """This gives flags to shorten repetitions, unless the command or its folder sets a length."""
    profile_arguments: Callable[[tuple[str, ...], Path], tuple[str, ...]] | None = None
    """This gives flags for a run under a profiler, which should hold little but the benchmark."""
    short_variables: Mapping[str, str] = field(default_factory=dict)
    own_flags: tuple[str, ...] = ()
    """Further names of the flags in `arguments`. The user's are dropped, with their values."""
    place: Callable[[tuple[str, ...]], int] = len
    """Where in a command our flags go."""
    failures: Callable[[str], dict[str, str]] = lambda _printed: {}
    """Finds the failures, by benchmark, that only the console output tells."""
    ignoring_flags: tuple[str, ...] = ()
    ignores_statuses: bool = False
    """The user expects the programs to fail: the command has one of `ignoring_flags`."""

    def adding(self, words: tuple[str, ...], flags: tuple[str, ...]) -> tuple[str, ...]:
        at = self.place(words)
        return (*words[:at], *flags, *words[at:])

    def without_outputs(self, words: tuple[str, ...]) -> tuple[str, ...]:
        valued = (a for a, b in pairwise(self.arguments) if a[0] == "-" and b[0] != "-")
        joined = (word.partition("=")[0] for word in self.arguments if "={" in word)
        names, kept, skip = {*valued, *joined, *self.own_flags}, [], False
        end = words.index("--") if "--" in words and self.place is not len else len(words)
        for word in words[:end]:
            if not (skip or word.partition("=")[0] in names):
                kept.append(word)
            skip = word in names
        return (*kept, *words[end:])


def unless_given(words: tuple[str, ...], defaults: Mapping[str, str]) -> tuple[str, ...]:
    """Return each key's first name with its value, unless the command has any of its names."""
    given = {word.partition("=")[0] for word in words}
    given |= {word[:2] for word in words if re.match(r"-\w", word)}
    wanted = ((names.split(), value) for names, value in defaults.items())
    flags = ((names[0], value) for names, value in wanted if given.isdisjoint(names))
    return tuple(f"{name}={value}" if value else name for name, value in flags)


def literal(text: str) -> str:
    """Escape text in a way that every dialect of regular expressions takes. POSIX refuses `\\]`."""
    return re.sub(r"[\\.^$|?*+()\[{]", r"\\\g<0>", text)


def any_of(names: Iterable[str]) -> str:
    return f"^({'|'.join(map(literal, dict.fromkeys(names)))})$"
