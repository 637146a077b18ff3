"""Go's ordinary tests, and the timers that go into Go sources."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from benchproof.instruments.outline import Body, by_grammar, outline, source_of
from benchproof.instruments.timers import Timer, Timers, inserted
from benchproof.measure.command import ours, plain_words
from benchproof.measure.program import Program
from benchproof.model import tested
from benchproof.runtimes.go.command import is_go_bench, order_from
from benchproof.runtimes.runtime import Testing
from benchproof.runtimes.tree import Suggestion, Tree

SYNTAXES = by_grammar("go.language", ".go", native=True, keeps_its_file=False)
_PACKAGE = "benchprooftimers"
_CLAUSE = re.compile(rb"(?m)^package \w+")
_TEST = re.compile(rb"(?m)^func Test\w*\(([A-Za-z]\w*) \*testing\.T\) \{")
_PARALLEL = re.compile(rb"(?m)^\s*\w+\.Parallel\(\)$")


def _discover(tree: Tree) -> Suggestion | None:
    has_tests = tree.text("go.mod") and tree.files(r".*_test\.go", r"func Test")
    return Suggestion("tests", "go test ./...", format=tested.FORMAT) if has_tests else None


def _runs_tests(words: list[str]) -> bool:
    test = words[1:2] == ["test"] and PurePath(words[0]).name == "go"
    return (
        test and not is_go_bench(tuple(words)) and bool(order_from([*words, "-bench=^$"], Path()))
    )


def _drive(program: Program, edited: Sequence[str], folder: Path) -> Program:
    variables, words = plain_words(program.command)
    order = order_from([*words, "-bench=^$"], folder)
    folders = sorted({str((program.root / file).parent) for file in edited})
    command = (*ours("benchproof.runtimes.go.tests_driver"), json.dumps(order), *folders)
    return replace(program, command=command, env=program.env | variables, typed=program.shown)


def _timed(program: Program, timers: Mapping[str, Timers]) -> dict[Path, bytes]:
    """Only in the module of the command's folder, which gets a package for the timers."""
    if not (home := _module_around(program.cwd)):
        return {}
    named = re.search(r'(?m)^\s*module\s+"?([^\s"]+)', (home / "go.mod").read_text("utf-8-sig"))
    clause = f'; import {_PACKAGE} "{named and named[1]}/{_PACKAGE}"'.encode()
    count = max((timer.number for own in timers.values() for timer in own.values()), default=0) + 2
    library = Path(__file__).with_name("timers.go.txt").read_text().replace("COUNT", str(count))
    texts = {
        path: inserted(source_of(path), outline(path, SYNTAXES), own, _around)
        for path, own in ((program.root / file, own) for file, own in timers.items())
    }
    for path in home.rglob("*_test.go"):  # tests in parallel would share the timers
        in_turn = _PARALLEL.sub(b"", source_of(path))
        texts[path] = _TEST.sub(rb"\g<0> " + _PACKAGE.encode() + rb".Test(\1);", in_turn)
    return {home / _PACKAGE / "timers.go": library.encode()} | {
        path: _CLAUSE.sub(lambda found: found[0] + clause, text, count=1)
        for path, text in texts.items()
        if f"{_PACKAGE}.".encode() in text and _module_around(path.parent) == home
    }


def _module_around(folder: Path) -> Path | None:
    return next((up for up in (folder, *folder.parents) if (up / "go.mod").is_file()), None)


def _around(_body: Body, timer: Timer) -> tuple[str, str]:
    if timer.only_marks:
        return f"{_PACKAGE}.Mark({timer.number});", ""
    return f"defer {_PACKAGE}.Leave({_PACKAGE}.Enter({timer.number}));", ""


def _benchmark_from(program: Program, test: str) -> tuple[str, str] | None:
    name = test.rpartition(".")[2]
    for path in program.root.rglob("*_test.go"):
        source = source_of(path)
        for function in (f for f in outline(path, SYNTAXES) if f.name == name and f.bodies):
            body = source[function.bodies[0].start : function.bodies[0].end].decode(
                errors="replace"
            )
            body = _PARALLEL.sub(b"", body.encode()).decode()
            imports = re.findall(
                r'(?m)^(?:import)?\s*((?:(\w+) )?"(?:.*/)?([\w.-]+)")$',
                source.decode(errors="replace"),
            )
            used = {whole for whole, alias, last in imports if f"{alias or last}." in body}
            clause = (_CLAUSE.search(source) or [b""])[0].decode()
            text = (
                f"// From {name}. Give it an input of the size that matters to you.\n{clause}\n\n"
                + "".join(f"import {one}\n" for one in sorted({*used, '"testing"'}))
                + f"\nfunc Benchmark{name.removeprefix('Test')}(t *testing.B) {{\n"
                + f"for n := 0; n < t.N; n++ {body.replace('*testing.T', '*testing.B')}\n}}\n"
            )
            return path.name.replace("_test.go", "_benchmark_test.go"), text
    return None


TESTING = Testing(
    endings=(".go",),
    discover=_discover,
    runs_tests=_runs_tests,
    has_benchmarks=lambda _words, _tree: False,
    drive=_drive,
    timed=_timed,
    benchmark_from=_benchmark_from,
    relinks=True,
)
