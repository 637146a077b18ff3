"""The package of ours that a module gets, for its timers and its tests to call."""

import re
from pathlib import Path

from benchproof.instruments.outline import parser, source_of

PACKAGE = "benchprooftimers"


def home_of(file: Path) -> Path | None:
    return next((up for up in file.parents if (up / "go.mod").is_file()), None)


def importing(source: bytes, home: Path, name: str = PACKAGE) -> bytes:
    """Return the source with an import of the package by this name, on its line of `package`."""
    named = re.search(rb'(?m)^\W*module\s+"?([^\s"]+)', source_of(home / "go.mod"))
    nodes = parser("go.language").parse(source).root_node.children
    at = next((one.end_byte for one in nodes if one.type == "package_clause"), 0)
    path = b"%s/%s" % (named[1] if named else b"", PACKAGE.encode())
    return source[:at] + b'; import %s "%s"' % (name.encode(), path) + source[at:]
