"""A fingerprint of the code that a Go benchmark runs, from a second build that has coverage."""

import hashlib
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchproof.instruments.outline import TOP

if TYPE_CHECKING:
    from benchproof.runtimes.go.declarations import Declarations

_OTHER_INPUTS = "CgoFiles CFiles CXXFiles HFiles SFiles SysoFiles EmbedFiles"
_MODULE_FILES = ("go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt")
_SETTING = re.compile(rb"(?m)^(?:go |toolchain |godebug ).*|^\s+\w+=\w+$")
_BLOCK = re.compile(r"(?m)^(.*)/([^/]*):(\d+)\.\d+,\d+\.\d+ \d+ [1-9]\d*$")

Run = Callable[[str, str, str], bool]
"""A function that runs a binary's benchmark with one more flag, and says whether that went well."""


class Fingerprints:
    def __init__(self, go: list[str], package: str, records: Path, root: Path, run: Run) -> None:
        """`go` is the program, and then its build flags. `records` begins our files' paths."""
        self._go, self._package, self._records, self._run = go, package, records, run
        self._root, self._ran = root.resolve(), set[str]()
        self._folders: dict[str, Path] = {}
        self._sources, self._others, self._rest = set[Path](), set[Path](), set[bytes]()
        self._covered = records.with_suffix(".test")
        # A flag may name a file, such as a profile to optimise by.
        named = (Path(flag.partition("=")[2]).absolute() for flag in go[1:])
        self._rest.update(file.read_bytes() for file in named if file.is_file())
        for listed in self._listing():
            self._note(listed)
        differing = map(Path, os.fsdecode(records.with_name("differing").read_bytes()).split("\0"))
        folders = set(self._folders.values())
        self._changed = [
            self._root / name
            for name in differing
            if name.name in _MODULE_FILES
            or (name.suffix == ".go" and self._root / name.parent in folders)
        ]

    def build(self) -> None:
        """Build before the warm-up, in which the tool's files would look like the benchmarks'."""
        go, *flags = self._go
        flags += ["-cover", f"-coverpkg={','.join(self._folders)}", f"-o={self._covered}"]
        if self._changed:  # if it fails, every benchmark is reached
            subprocess.run(
                [go, "test", "-c", "-vet=off", *flags, self._package], capture_output=True
            )

    def of(self, name: str) -> dict[str, object]:
        """Return what to tell the launcher about the code that the benchmark runs."""
        if not self._changed:
            return {"fingerprint": self._whole}
        profile = self._records.with_suffix(".coverage")
        flag = f"-test.coverprofile={profile}"
        if not (self._covered.exists() and self._run(str(self._covered), name, flag)):
            return {}
        lines: dict[Path, set[int]] = {}
        for path, file, line in _BLOCK.findall(profile.read_text("utf-8")):
            lines.setdefault(self._folders.get(path, Path(path)) / file, set()).add(int(line))
        run = [one for file in lines for one in self._declarations.around(file, lines[file])]
        used, named = self._declarations.behind(re.split(r"[/-]", name)[0], run)
        for one in used:
            function = os.fsdecode(one.names[0]) if one.is_function else TOP
            if one.node.type != "import_spec":
                self._ran.add(f"{one.file.relative_to(self._root)}\t{function}")
        files = sorted({str(one.file.relative_to(self._root)) for one in used if one.is_function})
        if any(b"exec" in one.mentions for one in used):  # what it starts is not seen
            return {"files": files}
        texts = (b"\0".join(one.tokens) for one in used | named)
        return {"fingerprint": _digest([self._common, *texts]), "files": files}

    def report(self) -> None:
        seen = self._covered.exists() or not self._changed
        inputs = {*self._sources, *self._others, *self._changed} if seen else set()
        lines = [*(f"{file.relative_to(self._root)}\t" for file in inputs), *self._ran]
        self._records.with_suffix(".ran").write_bytes(os.fsencode("\0".join(lines)))

    def _listing(self) -> Iterator[dict[str, Any]]:
        go, *flags = self._go
        command = [go, "list", "-deps", "-test", "-json", *flags, self._package]
        if not (kept := self._records.with_suffix(".json")).exists():
            kept.write_bytes(subprocess.run(command, stdout=subprocess.PIPE).stdout)
        yield from json.loads(b"[" + kept.read_bytes().replace(b"\n}\n{", b"},{") + b"]")

    def _note(self, listed: dict[str, Any]) -> None:
        folder, path = Path(listed.get("Dir", "/")).resolve(), listed["ImportPath"].split()[0]
        if not folder.is_relative_to(self._root):
            # Another package of the standard library matters only through the code that uses it.
            self._rest |= (
                {bytes(folder)} if path == "runtime" or not listed.get("Standard") else set()
            )
        elif not path.endswith(".test"):
            self._folders.setdefault(path.removesuffix("_test"), folder)
            self._sources |= {folder / name for name in listed.get("GoFiles", ())}
            self._others |= {
                folder / n for key in _OTHER_INPUTS.split() for n in listed.get(key, ())
            }
            if module := listed.get("Module", {}).get("GoMod"):
                self._rest.update(_SETTING.findall(Path(module).read_bytes()))

    @cached_property
    def _common(self) -> bytes:
        return _digest([*self._rest, *map(Path.read_bytes, self._others)]).encode()

    @cached_property
    def _whole(self) -> str:
        return _digest([self._common, *map(Path.read_bytes, self._sources)])

    @cached_property
    def _declarations(self) -> "Declarations":
        from benchproof.runtimes.go.declarations import Declarations

        return Declarations(self._sources | {file for file in self._others if file.suffix == ".go"})


def _digest(parts: list[bytes]) -> str:
    return hashlib.blake2b(repr(sorted(parts)).encode(), digest_size=16).hexdigest()
