"""A profile: time by call stack."""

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
Edits = dict[Key, tuple[str, int]]
"""The functions that differ between the sides, each with its file and line."""
