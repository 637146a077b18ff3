"""vitest's ordinary tests, and the timers that go into JavaScript and TypeScript sources."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from benchproof.instruments.outline import Body, by_grammar, outline, source_of
from benchproof.instruments.timers import Timer, Timers, inserted
from benchproof.measure.command import plain_words
from benchproof.measure.program import Program
from benchproof.model import tested
from benchproof.runtimes.node.harnesses import requiring
from benchproof.runtimes.runtime import Testing
from benchproof.runtimes.tree import Suggestion, Tree

SYNTAXES = {
    **by_grammar("typescript.language_typescript", ".ts .mts .cts", keeps_its_file=False),
    **by_grammar("typescript.language_tsx", ".js .mjs .cjs .jsx .tsx", keeps_its_file=False),
}
_TIMERS = "globalThis.__benchproof?."
_WRAPPERS = ("npx", "pnpm", "yarn", "exec", "--no-install")


def _discover(tree: Tree) -> Suggestion | None:
    has_tests = '"vitest"' in tree.text("package.json") and tree.files(
        r".*\.(test|spec)\.[cm]?[jt]sx?"
    )
    return Suggestion("tests", "npx vitest run", format=tested.FORMAT) if has_tests else None


def _runner(words: Sequence[str]) -> int | None:
    at = next((at for at, word in enumerate(words) if word not in _WRAPPERS), 0)
    return at if PurePath(words[at]).name == "vitest" and "bench" not in words[at:] else None


def _drive(program: Program, _edited: Sequence[str], _folder: Path) -> Program:
    variables, words = plain_words(program.command)
    at, env = _runner(words) or 0, program.env | variables
    own = (up / "node_modules/.bin/vitest" for up in (program.cwd, *program.cwd.parents))
    direct = next((str(path) for path in own if path.exists()), None)  # npx takes long to start
    start = [direct] if direct and at else words[: at + 1]
    flags = [word for word in words[at + 1 :] if word not in ("run", "--run", "--coverage")]
    driver = Path(__file__).with_name("js") / "vitest.cjs"
    command = ("node", str(driver), json.dumps(start), *flags)
    lent = requiring("preload.cjs", env)
    return replace(
        program,
        command=command,
        env=env,
        lent=program.lent | lent,
        for_suites={},
        typed=program.shown,
    )


def _timed(program: Program, timers: Mapping[str, Timers]) -> dict[Path, bytes]:
    files = ((program.root / file, own) for file, own in timers.items())
    return {
        path: inserted(source_of(path), outline(path, SYNTAXES), own, _around)
        for path, own in files
        if path.is_file()
    }


def _around(body: Body, timer: Timer) -> tuple[str, str]:
    number = timer.number
    if timer.only_marks or body.pauses:
        return (
            (f"{_TIMERS}mark({number});", "")
            if body.is_block
            else (f"({_TIMERS}mark({number}), ", ")")
        )
    before, after = (
        f"{_TIMERS}enter({number}); try {{",
        f"}} finally {{ {_TIMERS}leave({number}); }}",
    )
    return (before, after) if body.is_block else (f"{{ {before} return (", f"); {after} }}")


def _benchmark_from(program: Program, test: str) -> tuple[str, str] | None:
    """A test's name may be computed, so every test of its file becomes a benchmark."""
    path = program.cwd / test.partition(" > ")[0]
    if not (text := source_of(path).decode(errors="replace")):
        return None
    text = re.sub(r"(?<![\w.])(it|test)(?=\()", "bench", text)
    head = f"// From {test}. Keep that one, and give it an input of the size that matters to you.\n"
    name = re.sub(r"\.(test|spec)(?=\.)", "", path.stem + ".") + f"bench{path.suffix}"
    return name, f'{head}import {{ bench }} from "vitest";\n{text}'


TESTING = Testing(
    endings=(*SYNTAXES,),
    discover=_discover,
    runs_tests=lambda words: _runner(words) is not None,
    has_benchmarks=lambda _words, _tree: False,
    drive=_drive,
    timed=_timed,
    benchmark_from=_benchmark_from,
)
