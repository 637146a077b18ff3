"""Finding a secret in a log, however the program has escaped it, and however often."""

import re
from collections.abc import Mapping

_PLAIN = re.compile(r"[A-Za-z0-9]+")
_LETTERS = {"\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t"}
SHORTEST_SECRET = 4


def without_a_cut_one(tail: str, marks: Mapping[str, str]) -> str:
    """The end of a log may begin inside a secret. Hide that first, as it may hold a shorter one."""
    ends = {
        secret[at:]: mark
        for secret, mark in marks.items()
        for at in range(len(secret) - SHORTEST_SECRET)
        if tail.startswith(secret[at:])
    }
    end = max(ends, key=len, default="")
    return ends.get(end, "") + tail.removeprefix(end)


def without_escaped(text: str, marks: Mapping[str, str]) -> str:
    """Replace each secret by its mark, but not where it stands unescaped.

    No escape changes a letter or a digit of ASCII, so most texts need no search.
    """
    for secret in sorted(marks, key=len, reverse=True):
        if all(map(text.__contains__, _PLAIN.findall(secret))):
            found = set(re.findall("".join(map(_spellings, secret)), text)) - {secret}
            for spelling in sorted(found, key=len, reverse=True):
                text = text.replace(spelling, marks[secret])
    return text


def _spellings(character: str) -> str:
    """As it is, or as an address, JSON, HTML or a string in source code has it."""
    if _PLAIN.match(character):
        return character
    octets, units = (character.encode(code, "surrogatepass") for code in ("utf-8", "utf-16-be"))
    found = [
        "".join(rf"(?:%(?:25)*|\\+x)(?i:{octet:02x})" for octet in octets),
        "".join(rf"\\+u(?i:{unit})" for unit in units.hex(" ", 2).split()),
        r"&(?:amp;)*#?\w+;",
        rf"\\*{re.escape(character)}",
    ]
    found += [rf"\\+{_LETTERS[character]}"] if character in _LETTERS else []
    found += [r"\+"] if character == " " else []
    return f"(?:{'|'.join(found)})"
