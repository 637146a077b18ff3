"""The tests of CMake projects."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import Any

from benchproof.agent import policy
from benchproof.measure.command import ours, plain_words
from benchproof.measure.program import Program
from benchproof.runtimes import native_timers, processes
from benchproof.runtimes.processes import ProcessOfATest
from benchproof.runtimes.runtime import Stage, TestRunner
from benchproof.runtimes.tree import Suggestion, Tree

# Unoptimised code makes a harmless abstraction look slow, and a release build drops the tests'
# `assert`s. Aligned functions are as fast wherever an edit moves them.
_FLAGS = "-O2 -falign-functions=64"
_FOLDER = "build-tests"
_UNBUILT = "its program is not built; --setup can name another build"
_ON_DEMAND = r"(?i)add_executable\s*\(\s*([\w-]+)\s+EXCLUDE_FROM_ALL"
_ENABLES = r"(?i)enable_testing|include\s*\(\s*CTest"
_ADDS_TESTS = r"(?i)\b(add_test|\w+_discover_tests|gtest_add_tests)\s*\("
_SWITCH = r"\s*\(\s*((?:\w+_)?(?:BUILD_?|ENABLE_|WITH_)?(?:UNIT_?)?TEST(?:S|ING)?)[\s)]"
_LEAVES_OUT = re.compile(r"(?i)(^|_)(WITHOUT|NO|DONT|DISABLE|SKIP|OMIT|EXCLUDE)_")


def _discover(tree: Tree) -> Iterator[Suggestion]:
    rules = tree.files(r"(.*/)?CMakeLists\.txt|.*\.cmake", _ADDS_TESTS)
    for home in tree.projects("CMakeLists.txt", rules):
        if re.search(r"(?i)\bproject\s*\(", top := tree.text(f"{home}/CMakeLists.txt")):
            own = "".join(tree.text(file) for file in rules if file.is_relative_to(home))
            setup = _building(_FOLDER, _switches(top), _on_demand(own))
            command = shlex.join(["ctest", "--test-dir", _folder_of_tests(tree, home)])
            yield Suggestion("tests", command, setup, cwd=home, covers=(home,))


def _on_demand(rules: str) -> list[str]:
    """Return the tests' programs that a usual build leaves out."""
    names = re.findall(_ON_DEMAND, rules)
    return [name for name in names if re.search(rf"(?i)add_test\s*\([^)]*\b{name}\b", rules)]


def _folder_of_tests(tree: Tree, home: str) -> str:
    """ctest sees no test from above the folder that enables them."""
    enabling = (file.parent for file in tree.files(r"(.*/)?CMakeLists\.txt", _ENABLES))
    inner = [str(one.relative_to(home)) for one in enabling if one.is_relative_to(home)]
    return f"{_FOLDER}/{inner[0]}" if len(inner) == 1 and inner != ["."] else _FOLDER


def _switches(rules: str) -> list[str]:
    """Many projects build their tests only if a variable says so. A longer name asks for more."""
    declared, asked = (re.findall(f"(?i){word}{_SWITCH}", rules) for word in ("option", r"\bif"))
    names = dict.fromkeys(declared or asked)
    wanted = [name for name in names if not _LEAVES_OUT.search(name)]
    plain = [one for one in wanted if one.count("_") == min(o.count("_") for o in wanted)]
    return [f"-D{name}=ON" for name in plain] + [f"-D{n}=OFF" for n in names if n not in wanted]


def _building(folder: str, options: list[str], targets: list[str]) -> str:
    flags = [f"-DCMAKE_{language}_FLAGS={_FLAGS}" for language in ("C", "CXX")]
    what = [f"-j{os.cpu_count()}", *(["--target", "all", *targets] if targets else [])]
    steps = (["cmake", "-B", folder, *flags, *options], ["cmake", "--build", folder, *what])
    return " && ".join(map(shlex.join, steps))


def _setup_of(words: list[str]) -> str | None:
    given = "--test-dir" in words[:-1]
    return _building(words[words.index("--test-dir") + 1], [], []) if given else None


def _drive(program: Program, stage: Stage) -> Program:
    words, library = plain_words(program.command)[1], native_timers.library(stage)
    return program.driven_by(*ours(__name__), str(library or ""), *words)


def main() -> None:
    """ctest says how it would run each test. Its own start would hide a short one."""
    library, *words = sys.argv[1:]
    listed = subprocess.run([*words, "--show-only=json-v1"], stdout=subprocess.PIPE)
    if listed.returncode:
        sys.exit(listed.returncode)
    found = {}
    for test in json.loads(listed.stdout)["tests"]:
        own = {one["name"]: one["value"] for one in test.get("properties", ())}
        env = os.environ | dict(text.partition("=")[::2] for text in own.get("ENVIRONMENT", ()))
        env |= {"LD_PRELOAD": f"{env.get('LD_PRELOAD', '')} {library}"} if library else {}
        one = ProcessOfATest(["echo", _UNBUILT], ".", env, lambda *_: policy.UNLOADED)
        if command := test.get("command"):
            cwd = own.get("WORKING_DIRECTORY", ".")
            one = ProcessOfATest(command, cwd, env, partial(_problem, own))
        if not own.get("DISABLED"):
            found[test["name"]] = one
    processes.follow(found)


def _problem(own: dict[str, Any], status: int, output: str) -> str | None:
    def says(kind: str) -> bool:
        return any(re.search(one, output) for one in own.get(f"{kind}_REGULAR_EXPRESSION", ()))

    if says("SKIP") or status == own.get("SKIP_RETURN_CODE"):
        return "skipped"
    passed = (says("PASS") if "PASS_REGULAR_EXPRESSION" in own else not status) and not says("FAIL")
    return policy.FAILED if passed == bool(own.get("WILL_FAIL")) else None


CTEST = TestRunner(
    name="ctest",
    endings=(*native_timers.SYNTAXES,),
    runs_tests=lambda words: PurePath(words[0]).name == "ctest",
    drive=_drive,
    discover=_discover,
    setup_of=_setup_of,
    additions=native_timers.additions,
    isolates=True,
)
