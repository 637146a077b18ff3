"""Go's ordinary tests, and the timers that go into Go sources."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from benchproof.instruments.outline import Body, by_grammar, parser, source_of
from benchproof.instruments.timers import count_of, with_timers
from benchproof.measure.command import ours, plain_words
from benchproof.measure.program import Program
from benchproof.model import tested
from benchproof.runtimes.go.command import is_go_bench, order_from, with_goflags
from benchproof.runtimes.go.helper import PACKAGE, home_of, importing
from benchproof.runtimes.go.larger_inputs import GROWING
from benchproof.runtimes.runtime import Stage, TestRunner
from benchproof.runtimes.tree import Suggestion, Tree, is_a_part

SYNTAXES = by_grammar("go.language", ".go", native=True, keeps_its_file=False)
_TEST = re.compile(rb"func (?:Test|Fuzz)\w*\((\w+ |)\*[\w.]*[TF]\)|func (Example\w*)\(\)")
_ONLY_REPORTS = re.compile(r"--?(cover|json|cover(mode|pkg|profile)=.*)")
_NOT_BUILT = {"vendor", "testdata"}


def _discover(tree: Tree) -> Iterator[Suggestion]:
    """`./...` does not reach into another module, so each one has a command of its own."""
    homes = {path.parent for path in tree.files(r"(.*/)?go\.mod")}
    tests = tree.files(r".*_test\.go", r"func Test")
    owners = {next(filter(homes.__contains__, test.parents), None) for test in tests}
    for home in sorted(str(one) for one in owners if one and is_a_part(one)):
        paths = re.findall(r"=>\s*(\.\S*)", tree.text(f"{home}/go.mod"))
        covers = (home, *(os.path.normpath(f"{home}/{path}") for path in paths))
        yield Suggestion(
            "tests", "go test ./...", cwd=home, covers=(".",) if tree.text("go.work") else covers
        )


def _is_go_test(words: Sequence[str]) -> bool:
    test = words[1:2] == ["test"] and PurePath(words[0]).name == "go"
    return test and not is_go_bench(tuple(words))


def _for_the_driver(words: Sequence[str]) -> list[str]:
    return [*(word for word in words if not _ONLY_REPORTS.fullmatch(word)), "-bench=^$"]


def uncached(program: Program) -> Program:
    """A `go test` that is timed as a whole would replay its result, unless it has a count."""
    variables, words = plain_words(program.command)
    if not _is_go_test(words):
        return program
    command = (*words[:2], "-count=1", *words[2:])
    return replace(program, command=command, env=program.env | variables, typed=program.shown)


def _drive(program: Program, stage: Stage) -> Program:
    """A source bears only on the packages that import it. Any test may read another file."""
    order, edited = order_from(_for_the_driver(with_goflags(program)), stage.folder), stage.edited
    only_sources = all(file.endswith(".go") for file in edited)
    folders = sorted({str((program.root / file).parent) for file in edited if only_sources})
    return program.driven_by(
        *ours("benchproof.runtimes.go.tests_driver"), json.dumps(order), *folders
    )


def _additions(program: Program, stage: Stage) -> dict[Path, bytes]:
    """Each test gets a first line that reports it, and its module the package for that."""
    texts = with_timers(program.root, stage.timers, SYNTAXES, _around)
    for path in program.root.rglob("*_test.go"):
        if _NOT_BUILT.isdisjoint(path.relative_to(program.root).parts):
            texts[path] = _reporting(source_of(path))
    count = count_of(stage.timers) + 1
    library = Path(__file__).with_name("timers.go.txt").read_text().replace("COUNT", str(count))
    found = {}
    for path, text in texts.items():
        if (home := home_of(path)) and f"{PACKAGE}.".encode() in text:
            found[path] = importing(text, home)
            found[home / PACKAGE / "timers.go"] = library.encode()
    return found


def _reporting(source: bytes) -> bytes:
    for node in reversed(parser("go.language").parse(source).root_node.children):
        head, body = _TEST.match(source, node.start_byte), node.child_by_field_name("body")
        if head and body:
            at, name = (
                body.start_byte + 1,
                head[1] if head[1] not in (b"", b"_ ") else b"benchproofT ",
            )
            call = b'defer %s.Example("%s")();' if head[2] else b"%s.Test(%s);"
            source = source[:at] + call % (PACKAGE.encode(), head[2] or name) + source[at:]
            source = source if head[2] else source[: head.start(1)] + name + source[head.end(1) :]
    return source


def _around(body: Body, timer: tested.Timer) -> tuple[str, str]:
    if timer.only_marks:
        return f"{PACKAGE}.Mark({timer.number});", ""
    enter = f"{PACKAGE}.Enter({timer.number}, {json.dumps(body.nameless)})"
    return f"defer {PACKAGE}.Leave({enter});", ""


GO_TEST = TestRunner(
    name="go test",
    endings=(".go",),
    rebuilds=(),
    discover=_discover,
    runs_tests=lambda words: (
        _is_go_test(words) and bool(order_from(_for_the_driver(words), Path()))
    ),
    drive=_drive,
    additions=_additions,
    relinks=True,
    runs_by_file=True,
    growing=GROWING,
)
