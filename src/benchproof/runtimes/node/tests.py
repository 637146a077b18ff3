"""The tests of vitest, jest, mocha and node:test, and the timers for JavaScript and TypeScript."""

import json
from functools import partial
from pathlib import Path

from benchproof.instruments.outline import Body, by_grammar
from benchproof.instruments.timers import with_timers
from benchproof.measure.command import plain_words
from benchproof.measure.program import Program
from benchproof.model.tested import Timer
from benchproof.runtimes.node import larger_inputs, scripts
from benchproof.runtimes.node.harnesses import SCRIPTS
from benchproof.runtimes.runtime import Stage, TestRunner

_TSX = "typescript.language_tsx"
_TYPED = {
    **by_grammar("typescript.language_typescript", ".ts .mts .cts", keeps_its_file=False),
    **by_grammar(_TSX, ".tsx", keeps_its_file=False),
}
_PLAIN = by_grammar(_TSX, ".js .mjs .cjs .jsx", keeps_its_file=False)
SYNTAXES = _TYPED | _PLAIN
_ADAPTERS, _SETUP = SCRIPTS / "tests", ".benchproof-setup.mjs"


def _drive(program: Program, stage: Stage) -> Program:
    words = scripts.unwrapped(plain_words(program.command)[1])
    if scripts.runner_of(words) != "vitest":
        return program.driven_by("node", str(_ADAPTERS / "run.cjs"), str(stage.lasting), *words)
    flags = [word for word in words[1:] if word not in ("run", "--run", "watch")]
    setup = str(program.cwd / _SETUP)
    return program.driven_by("node", str(_ADAPTERS / "vitest.cjs"), setup, *flags)


def _additions(program: Program, stage: Stage) -> dict[Path, bytes]:
    """vitest's setup file lies in the checkout, from where it finds the project's own vitest."""
    found = dict[Path, bytes]()
    for syntaxes, holder in ((_TYPED, "(globalThis as any)"), (_PLAIN, "globalThis")):
        around = partial(_around, f"{holder}.__benchproof")
        found |= with_timers(program.root, stage.timers, syntaxes, around)
    if scripts.runner_of(plain_words(program.command)[1]) == "vitest":
        found[program.cwd / _SETUP] = (
            'import * as hooks from "vitest";\nimport { createRequire } from "node:module";\n'
            f"const observer = {json.dumps(str(_ADAPTERS / 'vitest_hooks.cjs'))};\n"
            "createRequire(observer)(observer).observe(hooks, globalThis);\n"
        ).encode()
    return found


def _around(timers: str, body: Body, timer: Timer) -> tuple[str, str]:
    """The project's own compiler must accept these, however old or strict it is."""
    mark, enter, leave = (
        f"{timers} && {timers}.{verb}({timer.number}, {body.nameless:d})"
        for verb in ("mark", "enter", "leave")
    )
    if timer.only_marks or body.pauses:
        return (f";{mark};", "") if body.is_block else (f"({mark}, ", ")")
    before, after = f"{enter}; try {{", f"}} finally {{ {leave}; }}"
    return (f";{before}", after) if body.is_block else (f"{{ {before} return (", f"); {after} }}")


NODE_TESTS = TestRunner(
    name="vitest, jest, mocha, node:test",
    endings=(*SYNTAXES,),
    runs_tests=lambda words: scripts.runner_of(words) is not None,
    drive=_drive,
    discover=scripts.discover,
    behind=scripts.behind,
    additions=_additions,
    can_share_processes=lambda words: scripts.runner_of(words) == "vitest",
    runs_by_file=True,
    growing=larger_inputs.GROWING,
)
