"""Both sides' folded stacks as one tree, of a size that a browser can draw."""

import heapq
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchproof.model.evidence import FunctionChange
from benchproof.report.causes import signed
from benchproof.report.html.document import visible
from benchproof.report.html.parts import Chart, before_and_after, quantity

MOST_DEPTH = 48
MOST_FRAMES = 1000
_OUTERMOST = 8
_MOST_STACKS = 10_000
_LONGEST_NAME = 200
_TIME = re.compile(rb"\d{1,20}(\.\d{1,9})?")


@dataclass(slots=True)
class _Frame:
    name: str
    parent: int
    times: list[float]
    """The baseline's and the candidate's time, including what the frame calls."""


def flame(
    baseline: bytes | None,
    candidate: bytes,
    causes: Sequence[FunctionChange] = (),
    anchor: str = "",
) -> Chart | None:
    """A link to `anchor`-NUMBER-frame leads to the frame where that cause grew most.

    Without a baseline, it only shows where the time goes.
    """
    frames, alone = _tree(baseline or b"", candidate), baseline is None
    if len(frames) == 1:
        return None
    # No frame outweighs its parent or precedes it, so those that are kept still form a tree.
    heaviest = heapq.nlargest(MOST_FRAMES, range(len(frames)), key=lambda at: sum(frames[at].times))
    places = {at: place for place, at in enumerate(sorted(heaviest))}
    kept = [frames[at] for at in places]
    framed = {n: at for n, cause in enumerate(causes) if (at := _frame_of(cause, kept))}
    return Chart(
        "flame",
        {
            "causes": framed,
            "anchor": anchor,
            "names": [visible(frame.name) for frame in kept],
            "parents": [places.get(frame.parent) for frame in kept],
            "times": [[round(time, 4) for time in frame.times] for frame in kept],
            "alone": alone,
            "growths": [
                f"{new / frames[0].times[1]:.0%}" if alone else signed(new - old, "ns")
                for old, new in (frame.times for frame in kept)
            ],
            "sizes": [
                quantity(new, "ns") if alone else before_and_after(old, new, "ns")
                for old, new in (frame.times for frame in kept)
            ],
        },
    )


def _frame_of(cause: FunctionChange, frames: list[_Frame]) -> int:
    """Return the cause's frame, or 0. A native frame has its program in place of its file."""
    for name in (f"{cause.function} ({cause.file})", f"{cause.function} ("):
        if own := [at for at, frame in enumerate(frames) if f"{frame.name} (".startswith(name)]:
            return max(own, key=lambda at: abs(frames[at].times[1] - frames[at].times[0]))
    return 0


def _tree(*sides: bytes) -> list[_Frame]:
    frames = [_Frame("all", -1, [0, 0])]
    known: dict[tuple[int, bytes], int] = {}
    for side, folded in enumerate(sides):
        stacks = sorted(_stacks(folded), reverse=True)
        # The lightest stacks of a huge profile count only towards the whole.
        frames[0].times[side] = sum(time for time, _ in stacks)
        for time, stack in stacks[:_MOST_STACKS]:
            at = 0
            for name in _shortened(stack.split(b";")):
                parent, at = at, known.setdefault((at, name), len(frames))
                if at == len(frames):
                    text = name.decode(errors="replace")[:_LONGEST_NAME]
                    frames.append(_Frame(text, parent, [0, 0]))
                frames[at].times[side] += time
    return frames


def _stacks(folded: bytes) -> Iterator[tuple[float, bytes]]:
    for line in folded.splitlines():
        stack, _, time = line.strip().rpartition(b" ")
        if stack and _TIME.fullmatch(time) and float(time):
            yield float(time), stack


def _shortened(names: list[bytes]) -> list[bytes]:
    """The middle goes, since the innermost frames are where the time is spent."""
    if len(names) <= MOST_DEPTH:
        return names
    return [*names[:_OUTERMOST], b"(frames left out)", *names[_OUTERMOST + 1 - MOST_DEPTH :]]
