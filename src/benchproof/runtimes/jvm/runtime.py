"""The JVM's part in the table."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from benchproof.measure.command import rough_words
from benchproof.measure.conventions import Conventions
from benchproof.measure.program import Program
from benchproof.runtimes.jvm import classes, jmh, tests
from benchproof.runtimes.runtime import Counts, Environment, Harnesses, Recording, Runtime
from benchproof.runtimes.tree import Suggestion, Tree

_CLASS_PATH = ("test-classes", "classes", "dependency/*")
# Each library must replace whatever version an earlier build has left.
_COPYING = [
    "dependency:copy-dependencies",
    *("-Dmdep.stripVersion", "-DoverWriteReleases", "-DoverWriteSnapshots"),
]


def _discover(tree: Tree) -> Iterator[Suggestion]:
    """Benchmarks that are not packed into a jar run from the classes and libraries of the tests."""
    poms = tree.files(r"(.*/)?pom\.xml", "jmh-core")
    sources = tree.files(r".*\.java", r"@Benchmark\b") if poms else []
    for pom in poms:
        home, text = pom.parent, tree.text(pom)
        if "maven-shade-plugin" in text:
            name = re.search(r"<(?:uberjar\.name|finalName)>([\w.-]+)<", text)
            jar = shlex.quote(str(home / f"target/{name[1] if name else 'benchmarks'}.jar"))
            yield Suggestion("jmh", f"java -jar {jar}", "mvn -q -DskipTests package", "jmh")
        elif any(home / "src" in source.parents for source in sources):
            path = ":".join(str(home / "target" / one) for one in _CLASS_PATH)
            phase = ["package", "-pl", str(home), "-am"] if home.parts else ["test-compile"]
            build = shlex.join(["mvn", "-q", "-DskipTests", *phase, *_COPYING])
            yield Suggestion("jmh", shlex.join(["java", "-cp", path, jmh.MAIN]), build, "jmh")


def _equip(program: Program) -> Program:
    own = jmh.as_on_all_cpus(program.env)
    # Its file of counters would look like work on the disk, which two sides could share.
    quiet = {
        "JAVA_TOOL_OPTIONS": f"-XX:+PerfDisableSharedMem {program.env.get('JAVA_TOOL_OPTIONS', '')}"
    }
    if any(PurePath(word).name == "java" for word in rough_words(program.command)):
        program = replace(program, lent=program.lent | quiet)
    return replace(program, as_on_all_cpus=program.as_on_all_cpus | own)


RUNTIME = Runtime(
    name="jvm",
    conventions=Conventions(
        manifests=("pom.xml", "*.gradle", "*.gradle.kts"),
        compiled=(".java",),
        libraries=(".jar", ".class"),
        intermediates=(".class",),
        search_paths=("CLASSPATH",),
        interpreters=("java",),
    ),
    programs="javac|mvnw?|gradlew?",
    environment=Environment(carried=("gradle.properties", "local.properties"), equip=_equip),
    harnesses=Harnesses(discover=_discover, format_when_built=jmh.format_of, in_turns=jmh.in_turns),
    recorder=Recording(watch=classes.watch, alike=classes.alike),
    counts=Counts(own_heap=True),
    syntaxes=tests.SYNTAXES,
    test_runners=(
        tests.MAVEN,
        tests.GRADLE,
    ),
    has_profiler=True,
)
