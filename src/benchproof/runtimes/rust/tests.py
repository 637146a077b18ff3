"""Cargo's tests, and the timers that go into Rust sources. Each test gets a process."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchproof.agent import policy
from benchproof.instruments.outline import Body, by_grammar
from benchproof.instruments.timers import with_timers
from benchproof.measure.command import ours, plain_words
from benchproof.measure.program import Program
from benchproof.model.tested import Timer
from benchproof.runtimes import native_timers, processes
from benchproof.runtimes.processes import ProcessOfATest
from benchproof.runtimes.runtime import Stage, TestRunner
from benchproof.runtimes.rust import cargo
from benchproof.runtimes.tree import Suggestion, Tree

SYNTAXES = by_grammar("rust.language", ".rs", native=True, keeps_its_file=False)
_TARGETS = re.compile(r"--(lib|bins?|tests?|examples?|benches|bench|all-targets|doc)(=.*)?")
_GATE = re.compile(
    r'#!?\[cfg\((?!not)[^]]*feature\s*=\s*("[^"]+")[^]]*\]\s*(?:(?:pub\S* )?mod (\w+);)?'
)
_MOST_PROCESSES = 1000  # for one program's tests
# Aligned functions are as fast wherever an edit moves them.
_FLAGS = ("--cap-lints=allow", "-Cllvm-args=-align-all-functions=6")


def _discover(tree: Tree) -> Iterator[Suggestion]:
    """Unoptimised code would make a harmless abstraction look slow."""
    homes = tree.projects("Cargo.toml", tree.files(r".*\.rs", r"#\[(\w+::)*(rs)?test\b"))
    paths = list(_behind_features(tree)) if homes else []
    for home in homes:
        every = " --workspace" * ("[workspace]" in tree.text(f"{home}/Cargo.toml"))
        command = f"cargo test --release{every}"
        why = f"it may need a feature. Try `benchproof check -- {command} --all-features`"
        gated = tuple((path, why) for path in paths)
        yield Suggestion("tests", command, cwd=home, covers=(home,), overlooks=gated)


def _behind_features(tree: Tree) -> Iterator[str]:
    """Yield the files with code that needs a feature which is off, and the modules that do."""
    manifests = "".join(map(tree.text, tree.files(r"(.*/)?Cargo\.toml")))
    usual = "".join(re.findall(r"(?m)^default\s*=\s*\[[^]]*", manifests))
    for file in tree.files(r".*\.rs"):
        home = file.parent if file.stem in ("lib", "main", "mod") else file.with_suffix("")
        gates = (gate for gate in _GATE.finditer(tree.text(file)) if gate[1] not in usual)
        yield from (str(home / gate[2] if gate[2] else file) for gate in gates)


def _without_doctests(words: list[str]) -> list[str]:
    """Each of those is compiled as it runs, so its time says nothing."""
    at = words.index("test") + 1
    return words if any(map(_TARGETS.fullmatch, words)) else [*words[:at], "--tests", *words[at:]]


def _around(body: Body, timer: Timer) -> tuple[str, str]:
    number = timer.number
    known = 'unsafe extern "C" { safe fn benchproof_%s(number: i32); }'
    if body.pauses:
        return f"{{ {known % 'mark'} benchproof_mark({number}); }}", ""
    leave = f"fn drop(&mut self) {{ {known % 'leave'} benchproof_leave({number}) }}"
    guard = f"struct Timer; impl Drop for Timer {{ {leave} }}"
    return f"let _timer = {{ {guard} {known % 'enter'} benchproof_enter({number}); Timer }};", ""


def _drive(program: Program, stage: Stage) -> Program:
    """Cargo lets a wrapper add flags for the project's crates alone, so no other is built anew."""
    words = _without_doctests(plain_words(program.command)[1])
    program = program.driven_by(*ours(__name__), str(stage.folder / "tests.json"), *words)
    if not (library := native_timers.library(stage)):
        return program
    wrapper = stage.folder / "rustc"
    wrapper.write_text(f'#!/bin/sh\nexec "$@" {shlex.join([*_FLAGS, f"-Clink-arg={library}"])}\n')
    wrapper.chmod(0o755)
    return replace(program, env=program.env | {"RUSTC_WORKSPACE_WRAPPER": str(wrapper)})


def main() -> None:
    index, words = Path(sys.argv[1]), sys.argv[2:]
    if not index.exists():
        try:
            index.write_text(json.dumps(dict(_listed(words))))
        except subprocess.CalledProcessError as error:
            sys.exit(error.stderr)
    tests = json.loads(index.read_text()).items()
    processes.follow(
        {
            name: ProcessOfATest(run, cwd, os.environ | env, _problem)
            for name, (run, cwd, env) in tests
        }
    )


def _listed(words: list[str]) -> Iterator[tuple[str, tuple[list[str], str, dict[str, str]]]]:
    """A program that has a harness of its own, and lists nothing, is one test."""
    taken = set[str]()
    for (file, *filters), cwd, env in cargo.would_run(words, Path.cwd(), os.environ):
        target = os.path.relpath(Path(cwd, Path(file).name.rpartition("-")[0]))
        while target in taken:  # a library and a program may have one name
            target += "'"
        taken.add(target)
        own = {name: value for name, value in env.items() if os.environ.get(name) != value}
        listed = subprocess.run([file, *filters, "--list"], cwd=cwd, env=env, capture_output=True)
        names = re.findall(r"(?m)^(.+): test$", text := listed.stdout.decode(errors="replace"))
        ignored = [word for word in filters if word in ("--ignored", "--include-ignored")]
        for case, some in _cases(names).items():
            chosen = filters if len(some) == len(names) > 1 else ["--exact", *some, *ignored]
            threads = ["--test-threads=1"] * ("--test-threads" not in " ".join(chosen))
            yield f"{target}::{case}", ([file, *chosen, *threads], cwd, own)
        if not (names or re.search(r"(?m)^0 tests", text)):
            yield target, ([file, *filters], cwd, own)


def _cases(names: list[str]) -> dict[str, list[str]]:
    """So many tests are generated ones, which each process makes anew. A module is then a case."""
    if len(names) <= _MOST_PROCESSES:
        return {name: [name] for name in names}
    found: dict[str, list[str]] = {}
    for name in names:
        module = "".join(name.rpartition("::")[:2])
        found.setdefault(f"{module}*", []).append(name)
    return found


def _problem(status: int, output: str) -> str | None:
    return policy.FAILED if status else "skipped" if "ok. 0 passed" in output else None


CARGO_TEST = TestRunner(
    name="cargo test",
    endings=(".rs",),
    runs_tests=lambda words: cargo.has_verb(words, "test") and "--no-run" not in words,
    drive=_drive,
    discover=_discover,
    setup_of=lambda words: shlex.join(cargo.only_building(_without_doctests(words))),
    additions=lambda program, stage: with_timers(program.root, stage.timers, SYNTAXES, _around),
    isolates=True,
)
