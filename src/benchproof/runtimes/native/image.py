"""An x86-64 program's functions and data, with each address replaced by what lies there.

objdump does the reading. Whatever is not understood stays as it is, and so counts as a difference.
"""

import os
import re
import subprocess
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

_SECTION = re.compile(r"(?m)^ *\d+ (\S+) +(\w+) +(\w+) +\w+ +(\w+) +2\*\*\d+ +(.*ALLOC.*)")
_SYMBOL = re.compile(r"(?m)^(\w{16}) (.{7}) (\.\S+)\s+(\w{16})\s+(?:\S+ +)??(\S+)$")
_RELOCATION = re.compile(r"(?m)^(\w{16}) R_X86_64_\w+ +(?:\*ABS\*\+0x(\w+)|([^@\s]+))")
_LABEL = re.compile(r"(\w{16}) <(.*)>:")
_TARGET = re.compile(r"-?0x\w+(\(%rip\).*?) +# (\w+)(?: <.*)?$|\b([0-9a-f]+) <.*$")
_NUMBER = re.compile(r"0x[0-9a-f]{6,}")
_PADDING = re.compile(r"(data16 |cs )*nop|xchg +%ax,%ax|int3")
_NEEDED = re.compile(r"(?m)^ +(?:NEEDED|FLAGS\w*) .*")
# Only their indirect jumps count. The rest numbers a function, or points to where all data ends.
_STUBS = ("@plt", "register_tm_clones")
_PAGE = 4096  # the room after a variable that starts empty varies by less
_STARTS = (".init_array", ".fini_array", ".preinit_array", ".tdata", ".init", ".fini")


class Unreadable(Exception):
    """The file is of another kind or too large, or there is no objdump."""


class _Section(NamedTuple):
    start: int
    end: int
    name: str
    offset: int | None
    """The section's position in the file, if it has content."""
    is_code: bool


class Extent(NamedTuple):
    """An instruction or a stretch of data."""

    text: str | bytes
    leads_to: tuple[int, ...]


class Image:
    def __init__(self, file: Path, most_code: int) -> None:
        with file.open("rb") as content:
            head = content.read(32)
        if not (head.startswith(b"\x7fELF\x02") and head[18:20] == b"\x3e\0"):
            raise Unreadable
        self._file, self._fixed = file, head[16] == 2
        self._entry = int.from_bytes(head[24:], "little")
        self._sections = sorted(self._read_sections())
        named = {section.name for section in self._sections}
        size = sum(one.end - one.start for one in self._sections if one.is_code)
        if not 0 < size <= most_code or ".gopclntab" in named:  # Go's data is full of offsets
            raise Unreadable
        self.is_program, self._packed = ".interp" in named or self._fixed, ".relr.dyn" in named
        self._content = file.read_bytes()
        self.exported = {m[5]: int(m[1], 16) for m in _SYMBOL.finditer(self._dump("-T"))}
        self._pointers = {
            int(at, 16): int(to, 16) if to else self.exported.get(name, name)
            for at, to, name in _RELOCATION.findall(self._dump("-R"))
        }
        self.functions: dict[int, tuple[str, dict[int, Extent]]] = {}
        self._read_code()
        self._starts = sorted(self.functions)
        self.digest = cache(self._digest)

    def roots(self, shared: Iterable[str]) -> list[int]:
        """Return the addresses where outside code can enter, given the exports that matter."""
        starts = (one.start for one in self._sections if one.name in _STARTS)
        entry = [self._entry] if self.is_program else []
        return [*entry, *starts, *(self.exported[name] for name in sorted(shared))]

    @cached_property
    def names(self) -> dict[int, set[str]]:
        """Return all the names of each function, or none if the file is stripped."""
        found: dict[int, set[str]] = {}
        for symbol in _SYMBOL.finditer(self._dump("-t")):
            if (start := int(symbol[1], 16)) in self.functions:
                found.setdefault(start, set()).add(symbol[5])
        return found

    def needs(self) -> list[str]:
        return _NEEDED.findall(self._dump("-p"))

    def function_at(self, address: int) -> int | None:
        section = self._section(address)
        return (
            self._starts[bisect_right(self._starts, address) - 1]
            if section and section.is_code
            else None
        )

    def _digest(self, *roots: int, into_code: bool) -> str:
        """Digest all that the roots lead to. Without `into_code`, a function counts by its name."""
        numbers, pending, hash = dict[int, int](), list[int](), blake2b()

        def place(address: int) -> object:
            function = self.function_at(address)
            if function is not None and not into_code:
                return self.functions[function][0]
            if (start := self._data_at(address) if function is None else function) not in numbers:
                numbers[start] = len(numbers)
                pending.append(start)
            return numbers[start], address - start

        hash.update(repr([*map(place, roots)]).encode())
        for start in pending:
            pieces = (
                self.functions[start][1].values() if start in self.functions else self._data(start)
            )
            hash.update(repr([(one.text, *map(place, one.leads_to)) for one in pieces]).encode())
        return hash.hexdigest()

    def _dump(self, *flags: str) -> str:
        try:
            done = subprocess.run(
                ["objdump", "-w", *flags, self._file],
                capture_output=True,
                env=os.environ | {"LC_ALL": "C"},
            )
        except OSError:
            raise Unreadable from None
        return done.stdout.decode(errors="replace")

    def _read_sections(self) -> Iterator[_Section]:
        for name, *numbers, flags in _SECTION.findall(self._dump("-h")):
            size, start, offset = (int(number, 16) for number in numbers)
            if name != ".tbss":  # it takes no room
                place = offset if "CONTENTS" in flags else None
                yield _Section(start, start + size, name, place, "CODE" in flags)

    def _read_code(self) -> None:
        own, is_stub = dict[int, Extent](), False
        for line in self._dump("-d", "--no-show-raw-insn").splitlines():
            at, tab, text = line.partition(":\t")
            if tab and not (_PADDING.match(text) or (is_stub and "*" not in text)):
                own[int(at, 16)] = self._instruction(text)
            elif label := _LABEL.fullmatch(line):
                self.functions[int(label[1], 16)] = label[2], (own := {})
                is_stub = label[2].endswith(_STUBS)
        if not self.functions:
            raise Unreadable

    def _instruction(self, text: str) -> Extent:
        targets = []
        if found := ("<" in text or "#" in text) and _TARGET.search(text):
            text, targets = (
                text[: found.start()] + (found[1] or ""),
                [int(found[2] or found[3], 16)],
            )
        for number in _NUMBER.findall(text) if self._fixed else ():
            if self._section(int(number, 16)):
                text, targets = text.replace(number, ""), [*targets, int(number, 16)]
        return Extent(text, tuple(targets))

    def _section(self, address: int) -> _Section | None:
        at = bisect_right(self._sections, address, key=lambda section: section.start) - 1
        return self._sections[at] if at >= 0 and address < self._sections[at].end else None

    @cached_property
    def _bounds(self) -> list[int]:
        """Find where pieces of data begin. One without a name ends where something else points."""
        symbols = (
            m for m in _SYMBOL.finditer(self._dump("-t")) if "O" in m[2] and m[3][:2] != ".t"
        )
        named = sorted((int(m[1], 16), int(m[1], 16) + int(m[4], 16)) for m in symbols)
        code = (to for _, own in self.functions.values() for p in own.values() for to in p.leads_to)
        spans = [*named, *((section.start, section.end) for section in self._sections)]
        found = {0, *(end for span in spans for end in span)}
        found.update(at for at in self._pointers if (s := self._section(at)) and ".got" in s.name)
        for address in (*code, *(to for to in self._pointers.values() if isinstance(to, int))):
            at = bisect_right(named, address, key=lambda span: span[0]) - 1
            found.update([] if at >= 0 and address < named[at][1] else [address])
        return sorted(found)

    def _data_at(self, address: int) -> int:
        return self._bounds[bisect_right(self._bounds, address) - 1]

    def _data(self, start: int) -> Iterator[Extent]:
        if not (section := self._section(start)):
            return
        end = self._bounds[bisect_right(self._bounds, start)]
        if section.offset is None:
            yield Extent(str(end - start) if end - start >= _PAGE else "", ())
            return
        place = section.offset + start - section.start
        content = bytearray(self._content[place : place + end - start])
        for at in range(0, len(content) - 3, 4):  # a table of jumps
            target = start + int.from_bytes(content[at : at + 4], "little", signed=True)
            if self.function_at(target) is None:
                break
            content[at : at + 4] = bytes(4)
            yield Extent("jump", (target,))
        for at in range(-start % 8, len(content) - 7, 8):
            pointer = self._pointers.get(start + at)
            if pointer is None and (self._fixed or self._packed):
                number = int.from_bytes(content[at : at + 8], "little")
                pointer = number if self._section(number) else None
            if pointer is not None:
                content[at : at + 8] = bytes(8)
                yield (
                    Extent(f"{at} {pointer}", ())
                    if isinstance(pointer, str)
                    else Extent(str(at), (pointer,))
                )
        yield Extent(bytes(content.rstrip(b"\0")), ())
