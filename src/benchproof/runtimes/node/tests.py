"""vitest's ordinary tests, and the timers that go into JavaScript and TypeScript sources."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from benchproof.instruments.outline import Body, by_grammar, outline, source_of
from benchproof.instruments.timers import Timers, inserted
from benchproof.measure.command import plain_words
from benchproof.measure.program import Program
from benchproof.model import tested
from benchproof.runtimes.node.harnesses import SCRIPTS
from benchproof.runtimes.runtime import TestRunner
from benchproof.runtimes.tree import Suggestion, Tree

SYNTAXES = {
    **by_grammar("typescript.language_typescript", ".ts .mts .cts", keeps_its_file=False),
    **by_grammar("typescript.language_tsx", ".js .mjs .cjs .jsx .tsx", keeps_its_file=False),
}
_TIMERS = "globalThis.__benchproof?."
_SETUP = ".benchproof-setup.mjs"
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
    flags = [w for w in words[(_runner(words) or 0) + 1 :] if w not in ("run", "--run")]
    command = ("node", str(SCRIPTS / "vitest.cjs"), str(program.cwd / _SETUP), *flags)
    env = program.env | variables
    return replace(program, command=command, env=env, for_suites={}, typed=program.shown)


def _additions(program: Program, timers: Mapping[str, Timers]) -> dict[Path, bytes]:
    """The setup file lies in the checkout, from where it finds the project's own vitest."""
    setup = (
        'import * as hooks from "vitest";\nimport { createRequire } from "node:module";\n'
        f"const observer = {json.dumps(str(SCRIPTS / 'tests.cjs'))};\n"
        "createRequire(observer)(observer).observe(hooks, globalThis);\n"
    )
    files = ((program.root / file, own) for file, own in timers.items())
    return {program.cwd / _SETUP: setup.encode()} | {
        path: inserted(source_of(path), outline(path, SYNTAXES), own, _around)
        for path, own in files
        if path.is_file()
    }


def _around(body: Body, timer: tested.Timer) -> tuple[str, str]:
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


VITEST = TestRunner(
    endings=(*SYNTAXES,),
    discover=_discover,
    runs_tests=lambda words: _runner(words) is not None,
    drive=_drive,
    additions=_additions,
)
