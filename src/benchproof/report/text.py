"""Users' text, made safe for a terminal."""

import re

from rich.console import Console
from rich.text import Text

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def plain(text: str, style: str = "") -> Text:
    """Never markup, and never a control character that a terminal would obey."""
    shown = (c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return Text("".join(shown), style)


def quoted_output(output: str, most_lines: int) -> list[Text]:
    lines = _COLOURS.sub("", output).expandtabs().strip("\r\n").splitlines()
    return [plain(f"  | {line}", "dim") for line in lines[-most_lines:]]


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
