"""What a format's file provides."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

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
    """Added to a plain command that does not itself say where the results go."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Set unless the user has set them."""
    pattern: Callable[[list[str]], str] | None = None
    """The harness's filter for the benchmarks with these names."""
    narrowed: Callable[[tuple[str, ...], list[str], list[str]], tuple[str, ...]] | None = None
    """A plain command, for the wanted benchmarks and without the dropped ones."""
    reports_cpu_time: bool = False
    short_arguments: Callable[[tuple[str, ...]], tuple[str, ...]] | None = None
    """To add to a plain command for short repetitions, where it does not choose their length."""
    short_variables: Mapping[str, str] = field(default_factory=dict)


def unless_given(words: tuple[str, ...], defaults: Mapping[str, str]) -> tuple[str, ...]:
    """The first name of each key, with its value, unless the command has any of those names."""
    given = {word.partition("=")[0] for word in words}
    given |= {word[:2] for word in words if re.match(r"-\w", word)}
    wanted = ((names.split(), value) for names, value in defaults.items())
    flags = ((names[0], value) for names, value in wanted if given.isdisjoint(names))
    return tuple(f"{name}={value}" if value else name for name, value in flags)


def literal(text: str) -> str:
    """Escaped in a way that every dialect of regular expressions takes."""
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)


def any_of(names: Iterable[str]) -> str:
    return f"^({'|'.join(map(literal, dict.fromkeys(names)))})$"
