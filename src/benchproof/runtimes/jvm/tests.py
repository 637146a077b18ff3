"""JUnit's tests under Maven and Gradle, and the timers that go into Java sources."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePath

from benchproof.instruments.outline import Body, by_grammar
from benchproof.instruments.timers import count_of, with_timers
from benchproof.measure.command import ours, plain_words
from benchproof.measure.program import Program
from benchproof.model.tested import Timer
from benchproof.runtimes.jvm import tests_driver
from benchproof.runtimes.runtime import Stage, TestRunner
from benchproof.runtimes.tree import Suggestion, Tree

SYNTAXES = by_grammar("java.language", ".java")
_TESTS = r"(.*/)?src/\w*[tT]est/.*\.(java|kt|scala|groovy)"
# These would only complain of the timers, or distort them.
_CHECKS = "checkstyle spotless.check rat enforcer animal.sniffer license fmt jacoco"
_MAVEN = ["-B", *(f"-D{name}.skip" for name in _CHECKS.split())]
_GRADLE = ["--no-daemon", "--no-build-cache"]


def _maven(tree: Tree) -> Iterator[Suggestion]:
    for home in tree.projects("pom.xml", tree.files(_TESTS)):
        yield Suggestion("tests", f"{_tool(tree, home, 'mvn')} test", cwd=home, covers=(home,))


def _gradle(tree: Tree) -> Iterator[Suggestion]:
    """A project that has both is built by Maven, which needs less."""
    for home in tree.projects("*.gradle*", tree.files(_TESTS)):
        if not tree.text(f"{home}/pom.xml"):
            command = f"{_tool(tree, home, 'gradle')} test"
            yield Suggestion("tests", command, cwd=home, covers=(home,))


def _tool(tree: Tree, home: str, name: str) -> str:
    return f"./{name}w" if tree.text(f"{home}/{name}w") else name


def _is(tool: str, words: list[str]) -> bool:
    return PurePath(words[0]).name in (tool, f"{tool}w") and "test" in words


def _building(words: list[str]) -> str:
    if _is("mvn", words):
        return shlex.join([*("test-compile" if w == "test" else w for w in words), "-q", *_MAVEN])
    return shlex.join([words[0], "testClasses", *_GRADLE])


def _drive(program: Program, stage: Stage) -> Program:
    words = plain_words(program.command)[1]
    if _is("mvn", words):
        words += [*_MAVEN, "-Dmaven.test.failure.ignore"]
    else:
        words[1:1] = [*_GRADLE, "--continue", "cleanTest"]
    places = (str(stage.lasting), str(stage.folder), str(count_of(stage.timers)))
    return program.driven_by(*ours(tests_driver.__name__), *places, *words)


def _additions(program: Program, stage: Stage) -> dict[Path, bytes]:
    """Each folder of sources that has a timer gets the class which those call."""
    found = with_timers(program.root, stage.timers, SYNTAXES, _around)
    for path, text in list(found.items()):
        package = re.search(rb"(?m)^\s*package\s+([\w.]+)", text)
        top = path.parents[package[1].count(b".") + 1 if package else 0]
        if top.is_relative_to(program.root):
            found[top / "benchproof/Timers.java"] = (tests_driver.JAVA / "Timers.java").read_bytes()
    return found


def _around(_body: Body, timer: Timer) -> tuple[str, str]:
    enter, leave = (f"benchproof.Timers.{verb}({timer.number});" for verb in ("enter", "leave"))
    return f"{enter} try {{", f"}} finally {{ {leave} }}"


MAVEN = TestRunner(
    name="Maven",
    endings=(".java",),
    runs_tests=lambda words: _is("mvn", words),
    drive=_drive,
    discover=_maven,
    setup_of=_building,
    additions=_additions,
)
GRADLE = MAVEN._replace(
    name="Gradle", runs_tests=lambda words: _is("gradle", words), discover=_gradle
)
