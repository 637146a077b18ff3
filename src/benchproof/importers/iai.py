"""What iai-callgrind prints, also under its later name gungraun, and what iai does."""

import re

from benchproof.importers.collector import Collector
from benchproof.importers.document import Document
from benchproof.importers.format import Format
from benchproof.importers.quantities import quantity

_SOME = re.compile(r"(?m)^[ \t]+Instructions: +\d")
_FIGURE = re.compile(r"[ \t]+([A-Z][\w +-]{0,40}): +(\d[\d,]*(?:\.\d+)?)(?:\|.*| +\(.*)?\s*")
_FAILURE = re.compile(r" panicked at |^\w[\w-]*: Error|^error: bench failed")
_GATING = ("instructions", "estimated cycles", "total bytes")
_PID = re.compile(r"\s*## pid")


def _read(document: Document, out: Collector) -> None:
    lines, above, name, counted = document.text.split("\n"), "", "", True
    for at, line in enumerate(lines, 1):
        if figure := _FIGURE.fullmatch(line):
            if at == len(lines) and "|" not in line and "(" not in line:
                raise document.error(f"it is cut short in {name or above}", at)
            metric = figure[1].lower()
            name, above = (out.distinct(above), "") if above else (name, "")
            if counted and name:
                what = quantity("count").named(metric, gates=metric in _GATING)
                out.add(name, what, figure[2].replace(",", ""))
        elif _FAILURE.search(line):
            out.fail(above or "cargo bench", f"it failed (line {at}), so benchmarks may be missing")
        elif line.strip().startswith("##"):  # each process, and then their total
            counted = not _PID.match(line)
        elif line[:1].strip() and not line.startswith(("- ", "Performance has", "Regressions")):
            # Its arguments follow the name and the id, and may be cut off or hold an address.
            above, counted = re.sub(r"^(\S+ \w+):.*", r"\1", line.strip()), True


FORMAT = Format(name="iai-callgrind", recognises=lambda doc: _SOME.search(doc.text), read=_read)
