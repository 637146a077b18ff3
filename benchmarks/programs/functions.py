"""Thirty functions of six kinds, each a loop whose length comes from the file `lengths.json`."""

import json
import re
import zlib
from pathlib import Path

TEXT = "the quick brown fox jumps over 13 lazy dogs, twice; " * 4
WORD = re.compile(r"\w+")
BLOCK = TEXT.encode() * 10
NUMBERS = [(n * 7919) % 101 for n in range(60)]
TABLE = {str(n): n for n in range(64)}


def arithmetic(steps):
    total = 0
    for step in steps:
        total ^= step & 63
    return total


def lookups(steps):
    for _ in steps:
        TABLE.get("17")


def checksums(steps):
    for _ in steps:
        zlib.crc32(BLOCK)


def sorting(steps):
    for _ in steps:
        sorted(NUMBERS)


def matching(steps):
    for _ in steps:
        WORD.findall(TEXT)


def encoding(steps):
    for _ in steps:
        json.dumps(TABLE)


# The costlier kinds come in where a call has room for many of their steps.
KINDS = [arithmetic, lookups] * 5 + [arithmetic, checksums, sorting, lookups] * 2
KINDS += [arithmetic, lookups, checksums, sorting, matching, encoding] * 2
NAMES = [f"f{index:02}_{kind.__name__}" for index, kind in enumerate(KINDS)]


def cases():
    """By name, each function and its argument."""
    lengths = json.loads(Path(__file__).with_name("lengths.json").read_text())
    return {name: (kind, range(lengths[name])) for name, kind in zip(NAMES, KINDS, strict=True)}
