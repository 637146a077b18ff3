"""Users' text, made safe for a terminal."""

import errno
import os
import re

from rich.console import Console
from rich.text import Text

from benchproof.errors import FormatError, NoMatchingWorkload, UnreadableResults

_UNNAMED = (FormatError, UnreadableResults)
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_ERROR = re.compile(r"(?i)\berror\b.*\w")
_CAUSE_LINES, _LAST_LINES = 4, 12


def plain(text: str, style: str = "") -> Text:
    """Make text with no markup, and no control character that a terminal would obey."""
    shown = (c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return Text("".join(shown), style)


def in_words(error: Exception) -> str:
    """The names of the formats' rules are part of those formats, and follow the message."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    named = isinstance(error, FormatError | NoMatchingWorkload)
    return (
        f"{error} ({type(error).__name__})" if named and type(error) not in _UNNAMED else str(error)
    )


def output_lines(output: str) -> list[str]:
    """Split what a process printed into lines, without its colours."""
    lines = _COLOURS.sub("", output).expandtabs().strip("\r\n").splitlines()
    return [plain(line).plain for line in lines]


def excerpt(output: str) -> list[str]:
    """Return the output's first error lines and its end, since a page of usage may lie between."""
    lines = output_lines(output)
    causes = [line for line in lines[:-_LAST_LINES] if _ERROR.search(line)][:_CAUSE_LINES]
    return [*causes, *(["..."] if causes else []), *lines[-_LAST_LINES:]]


class _Console(Console):
    """A closed pipe or terminal ends nothing. Rich would exit with 1, which means a regression."""

    def _write_buffer(self) -> None:
        try:
            super()._write_buffer()
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO):
                raise
            self.on_broken_pipe()

    def on_broken_pipe(self) -> None:
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def console(stderr: bool = False) -> Console:
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def some_of(names: list[str], most: int, verbose: bool = False) -> str:
    shown = names if verbose else names[:most]
    more = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
    return ", ".join(shown) + more
