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


def literal(text: str) -> str:
    """Escaped in a way that every dialect of regular expressions takes."""
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)


def any_of(names: Iterable[str]) -> str:
    return f"^({'|'.join(map(literal, dict.fromkeys(names)))})$"
