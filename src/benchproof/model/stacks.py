"""A profile: time by call stack."""

from collections import defaultdict
from typing import NamedTuple

Key = tuple[str, str]
"""A function's file and name, by which it is the same one on both sides wherever its lines are."""


class Frame(NamedTuple):
    key: Key
    file: str
    line: int | None
    own: bool
    """It is the project's code, and no library's."""
    at: int | None = None
    """The line that was running, if the profiler tells."""

    @property
    def name(self) -> str:
        return self.key[1]


Profile = dict[tuple[Frame, ...], float]
"""Nanoseconds for each stack, which is listed from the outermost frame."""


class Share(NamedTuple):
    """One function's part of a profile."""

    function: str
    file: str
    line: int | None
    own_ns: float
    """For a function of the project's, this includes the libraries that it calls."""
    total_ns: float


def shares(profile: Profile) -> list[Share]:
    """Give each stack's time to the project's innermost function, and list the greatest first."""
    times: dict[Frame, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for stack, time in profile.items():
        frames = [frame._replace(at=None) for frame in stack]
        times[next((frame for frame in reversed(frames) if frame.own), frames[-1])][0] += time
        for frame in set(frames):
            times[frame][1] += time
    found = (Share(frame.name, frame.file, frame.line, *own) for frame, own in times.items())
    return sorted((one for one in found if one.own_ns), key=lambda one: -one.own_ns)


Edits = dict[Key, tuple[str, int]]
"""The functions that differ between the sides, each with its file and line."""
