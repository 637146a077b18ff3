"""One profile as a page."""

from collections.abc import Sequence

from benchproof.model.stacks import Share
from benchproof.report.answer import Answer
from benchproof.report.html.document import document
from benchproof.report.html.flame import flame
from benchproof.report.html.parts import Part, section
from benchproof.report.profile import HEADER, rows

_MOST_ROWS = 50


def render_profile(command: str, profiler: str, functions: Sequence[Share], folded: bytes) -> str:
    listed = rows(functions, _MOST_ROWS)
    part = Part(chart=flame(None, folded), header=HEADER, rows=listed, right=HEADER[1:])
    return document(
        "profile.html",
        ("flame.js",),
        answer=Answer("neutral", f"{listed[0][0]} takes {listed[0][1]} of the time", ""),
        command=command,
        profiler=profiler,
        sections=section("profile", "Where the time goes", part),
    )
