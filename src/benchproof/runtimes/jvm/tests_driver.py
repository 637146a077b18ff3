"""Runs one side's JUnit tests. The build tool runs them first, and says which there are.

It takes seconds to start, tells only milliseconds, and cannot repeat a test. So they are timed in
a JVM of our own, which is started as the build tool has started its one.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import IO

import msgspec

from benchproof.agent import policy
from benchproof.model.tested import Observation, Orders
from benchproof.runtimes import driving, junit

JAVA = Path(__file__).with_name("java") / "benchproof"
_OPTIONS = "JAVA_TOOL_OPTIONS"
_NOT_PASSED_ON = re.compile(r"--(module-path|patch-module|add-modules|add-reads)|.*notes\.jar")
# The first compiler is done within a few runs. The second would be at work throughout.
_STEADY = "-XX:TieredStopAtLevel=1"
_OF_TESTS = re.compile(r"Test\w*|\w*(Tests?|TestCase)")

_Seen = dict[str, Observation]
_Notes = dict[str, list[str]]
"""What `Notes.java` has written of one JVM, by the letter of each kind."""


def main() -> None:
    lasting, stage, timers, *words = sys.argv[1:]
    orders, folder, jvms = driving.read_orders(), Path(lasting), list[_Jvm]()
    latest, has_run = folder / "tests.json", Path(stage).with_name("has run")
    is_known, classes = has_run.exists(), _classes(orders)

    def run(name: str) -> Observation:
        jvms[:] = jvms or [_Jvm(file, timers) for file in sorted(folder.glob("*.jvm"))]
        own = (jvm for jvm in jvms if name.partition("#")[0] in jvm.classes)
        return jvm.run(name) if (jvm := next(own, None)) else _failed(name)

    def listed(afresh: bool) -> _Seen:
        known = msgspec.json.decode(latest.read_bytes(), type=_Seen) if latest.exists() else {}
        if afresh:
            known = {n: one for n, one in known.items() if classes and _class(n) not in classes}
            known |= _by_the_build_tool([*words, *_only(classes, words)], folder)
            latest.write_bytes(msgspec.json.encode(known))
            has_run.touch()
        return known

    if orders.repeats:
        return driving.follow(orders, orders.tests or (), run)
    theirs = listed(afresh=not is_known)
    names = [n for n in driving.wanted(orders, theirs) if not classes or _class(n) in classes]
    left_out = ("skipped",) if orders.follows else ("skipped", policy.FAILED)
    ours = {name: run(name) for name in names if theirs[name].problem not in left_out}
    # What passes only under the build tool has that one's time, which is much coarser.
    failed = any(ours.get(name, theirs[name]).problem == policy.FAILED for name in names)
    if failed and not orders.follows:
        theirs = listed(afresh=is_known)
        ours = {name: one for name, one in ours.items() if not one.problem}
    return driving.report(ours.get(name) or theirs.get(name) or _failed(name) for name in names)


def _classes(orders: Orders) -> set[str]:
    """Return the classes to which the ordered tests belong, or none if any test may be wanted."""
    edited = {Path(file).stem for file in orders.files}
    if orders.tests is None or not all(map(_OF_TESTS.fullmatch, edited)):
        return set()
    return edited | set(map(_class, orders.tests))


def _class(case: str) -> str:
    return re.split(r"[#$]", case)[0].rpartition(".")[2]


def _only(classes: set[str], words: list[str]) -> list[str]:
    """Unlike `-Dtest`, this leaves what the project excludes excluded."""
    patterns = ",".join(f"**/{name}.*" for name in sorted(classes))
    return [f"-Dsurefire.includes={patterns}"] if classes and "mvn" in words[0] else []


def _by_the_build_tool(words: list[str], folder: Path) -> _Seen:
    agent = folder / "notes.jar"
    if not agent.exists() and _compile(shutil.which("java") or "", folder, "", "Notes"):
        with zipfile.ZipFile(agent, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: benchproof.Notes\n")
            jar.write(folder / "benchproof/Notes.class", "benchproof/Notes.class")
    if agent.exists():
        os.environ[_OPTIONS] = f'"-javaagent:{agent}={folder}" {os.environ.get(_OPTIONS, "")}'
    return junit.observations(tuple(words), _case)


def _case(owner: str, name: str) -> str:
    """A method is one case, whatever its parameters. A test with a title counts with its class."""
    method = re.match(r"([\w$]+)($|[(\[])", name)
    return f"{owner}#{method[1]}" if method else owner


def _compile(java: str, folder: Path, class_path: str, *names: str) -> bool:
    javac = shutil.which("javac", path=Path(java).resolve().parent) or "javac"
    flags = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", class_path, "-d", str(folder)]
    command = [javac, *flags, *(str(JAVA / f"{name}.java") for name in names)]
    return not subprocess.run(
        command, env=os.environ | {_OPTIONS: ""}, capture_output=True
    ).returncode


def _failed(name: str) -> Observation:
    return Observation(test=name, problem=policy.FAILED)


class _Jvm:
    """It starts when it is first needed, and again if a test has ended it."""

    def __init__(self, file: Path, timers: str) -> None:
        self._notes: _Notes = defaultdict(list)
        for note in file.read_text("utf-8").split("\0"):
            self._notes[note[0]] += filter(None, [note[1:]])
        self.classes, self._folder, self._timers = set(self._notes["c"]), file.parent, timers
        self._line: tuple[IO[bytes], IO[bytes]] | None = None

    def run(self, name: str) -> Observation:
        self._line = self._line or self._start()
        if not self._line:
            self.classes.clear()
            return _failed(name)
        questions, answers = self._line
        try:
            questions.write(f"{name}\n".encode())
            found = msgspec.json.decode(answers.readline(), type=Observation)
        except (OSError, msgspec.DecodeError):
            self._line = None
            return _failed(name)
        return msgspec.structs.replace(found, test=name)

    def _start(self) -> tuple[IO[bytes], IO[bytes]] | None:
        notes, path = self._notes, os.pathsep.join(self._notes["p"])
        is_old = "junit-vintage" in path and "junit-jupiter-engine" not in path
        main = "OfJUnit4" if is_old or "junit-platform-launcher" not in path else "OfPlatform"
        java, classes = notes["j"][0], self._folder / main
        if not any(classes.glob("*/*.class")) and not _compile(
            java, classes, path, main, "Server", "Timers"
        ):
            return None
        flags = [flag for flag in notes["f"] if not _NOT_PASSED_ON.match(flag)]
        flags += [_STEADY, f"-Dbenchproof.timers={self._timers}"]
        env = dict(text.split("=", 1) for text in notes["e"]) | {_OPTIONS: ""}
        env["CLASSPATH"] = f"{classes}{os.pathsep}{path}"
        ours, theirs = os.pipe()
        command = [java, *flags, f"benchproof.{main}", f"/dev/fd/{theirs}"]
        process = subprocess.Popen(
            command, cwd=notes["d"][0], env=env, stdin=subprocess.PIPE, pass_fds=[theirs], bufsize=0
        )
        os.close(theirs)
        assert process.stdin
        return process.stdin, os.fdopen(ours, "rb")
