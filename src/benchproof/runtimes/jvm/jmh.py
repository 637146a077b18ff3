"""Recognising a command of JMH's, and handing it to `jmh_driver.py`."""

import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

import msgspec

from benchproof import host
from benchproof.measure.command import ours, plain_words
from benchproof.measure.job import Job
from benchproof.measure.kinds.harness import ForeignHarness
from benchproof.measure.kinds.suite import ReportingDriver
from benchproof.measure.launcher.messages import NETWORK
from benchproof.measure.program import Program, Programs

MAIN, PLUG_IN = "org.openjdk.jmh.Main", "BenchproofTurns"
_CLASS_PATH = ("-cp", "-classpath", "--class-path")


class JmhCommand(NamedTuple):
    java: list[str]
    """The `java` command, with its options."""
    class_path: str
    arguments: list[str]


def as_on_all_cpus(env: Mapping[str, str]) -> dict[str, str]:
    """A JVM picks its collector, and sizes its pools, by the CPUs that it sees at its start."""
    options = f"-XX:ActiveProcessorCount={host.allowed_cpus()} -XX:+PerfDisableSharedMem"
    return {"JAVA_TOOL_OPTIONS": f"{options} {env.get('JAVA_TOOL_OPTIONS', '')}"}


def format_of(program: Program) -> str | None:
    return "jmh" if _order_of(program) else None


def in_turns(job: Job, scratch: Path) -> Job | None:
    """Make a JMH job take turns, or return None if no `javac` can build our plug-in for it."""
    if type(job.kind) is not ForeignHarness or job.kind.format != "jmh" or job.wrap:
        return None
    folder, programs = Path(tempfile.mkdtemp(dir=scratch)), Programs()
    for side, program in job.programs.items():
        order = _order_of(program)
        if not order or any("{results}" in word for word in order.arguments):
            return None
        if not (programs or _make_plug_in(order, program, folder)):
            return None
        order = order._replace(
            class_path=f"{order.class_path}{os.pathsep}{folder}",
            arguments=[word for word in order.arguments if word != "{filter}"],
        )
        command = (*ours("benchproof.runtimes.jvm.jmh_driver"), msgspec.json.encode(order).decode())
        env = program.env | plain_words(program.command)[0]
        programs[side] = replace(program, command=command, env=env, typed=program.command)
    kind = ReportingDriver(job.kind.tool)
    kind.private_resources = frozenset([NETWORK])  # a fork reports to JMH on a free port
    # Two JVMs that start and compile keep the CPUs busy by themselves.
    return replace(job, programs=programs, kind=kind, jobs=job.jobs or 1)


def _order_of(program: Program) -> JmhCommand | None:
    words = plain_words(program.command)[1]
    if not words or PurePath(words[0]).name != "java":
        return None
    if MAIN in words:
        java, rest = words[: words.index(MAIN)], words[words.index(MAIN) + 1 :]
        at = next((at for at, word in enumerate(java[:-1]) if word in _CLASS_PATH), None)
        if at is None:
            return JmhCommand(java, program.env.get("CLASSPATH", "."), rest)
        return JmhCommand([*java[:at], *java[at + 2 :]], java[at + 1], rest)
    if "-jar" in words[:-1]:
        at = words.index("-jar")
        with (
            suppress(OSError, KeyError, zipfile.BadZipFile),
            zipfile.ZipFile(program.cwd / words[at + 1]) as jar,
        ):
            if re.search(rf"(?m)^Main-Class: {MAIN}\s".encode(), jar.read("META-INF/MANIFEST.MF")):
                return JmhCommand(words[:at], words[at + 1], words[at + 2 :])
    return None


def _make_plug_in(order: JmhCommand, program: Program, folder: Path) -> bool:
    java = shutil.which(order.java[0], path=program.env.get("PATH")) or ""
    if not (javac := shutil.which("javac", path=Path(java).resolve().parent)):
        return False
    source = Path(__file__).with_name(f"{PLUG_IN}.java")
    flags = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", order.class_path, "-d", str(folder)]
    done = subprocess.run([javac, *flags, source], cwd=program.cwd, capture_output=True)
    return done.returncode == 0
