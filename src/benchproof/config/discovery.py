"""Finding a project's benchmarks and builds from its files. Nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

_MOST_FILES, _MOST_CHARACTERS = 100_000, 200_000
_NOT_OURS = ("node_modules", "target", "vendor", "third_party", "build", "dist", "testdata")
_FIXTURE = r"def test\w*\([^)]*\bbenchmark\b|mark\.benchmark"
_CMAKE = "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build"


class Found(NamedTuple):
    name: str
    command: str
    setup: str | None = None
    format: str | None = None


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._files = sorted(islice(self._walk(), _MOST_FILES))

    def _walk(self) -> Iterator[Path]:
        for folder, folders, names in os.walk(self.root):
            folders[:] = (
                name
                for name in folders
                if not (
                    name[0] == "." or name in _NOT_OURS or Path(folder, name, "pyvenv.cfg").exists()
                )
            )
            yield from (Path(folder, name).relative_to(self.root) for name in names)

    def text(self, name: str | Path) -> str:
        if not (path := self.root / name).is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MOST_CHARACTERS)

    def files(self, name: str, content: str = "") -> list[Path]:
        """Those that match both regular expressions."""
        named = (path for path in self._files if re.fullmatch(name, path.as_posix()))
        return [path for path in named if not content or re.search(content, self.text(path))]

    def program(self, name: str, otherwise: str) -> str:
        """That of the project's virtual environment, if it has one."""
        own = (f"{env}/bin/{name}" for env in (".venv", "venv"))
        return next((path for path in own if (self.root / path).exists()), otherwise)


def discover(root: Path) -> list[Found]:
    tree = Tree(root)
    return [found for finder in _FINDERS for found in finder(tree)]


def _python(tree: Tree) -> Iterator[Found]:
    python = tree.program("python", "python3")
    tests = tree.files(r"(.*/)?(test_[^/]*|[^/]*_test)\.py", _FIXTURE)
    if tests:
        # A folder that holds nothing else is named whole, so that a new benchmark is found.
        mixed = {path.parent for path in tree.files(r"(.*/)?test_[^/]*\.py") if path not in tests}
        places = dict.fromkeys(
            path if any(m.is_relative_to(path.parent) for m in {*mixed, Path()}) else path.parent
            for path in tests
        )
        yield Found("pytest", shlex.join([python, "-m", "pytest", *map(str, places)]))
    asv = tree.files(r"([^/]*/)?asv\.conf\.jsonc?")
    for config in asv[:1]:
        where = ["--config", str(config)] * (config.parent != Path())
        yield Found("asv", shlex.join([tree.program("asv", "asv"), "run", *where]))
    scripts = r"bench[^/]*\.py|bench[^/]*/(bench|[^/]*_bench)[^/]*\.py"
    for script in tree.files(scripts):
        source = tree.text(script)
        only_defines = re.search(r"def (time|peakmem|mem|track)_", source) if asv else None
        if not (only_defines or re.search(_FIXTURE, source)):
            format = "pyperf" if "pyperf.Runner" in source else None
            yield Found(script.stem, shlex.join([python, str(script)]), format=format)
        elif not only_defines and script not in tests:
            yield Found(script.stem, shlex.join([python, "-m", "pytest", str(script)]))


def _go(tree: Tree) -> Iterator[Found]:
    if tree.text("go.mod") and tree.files(r".*_test\.go", r"func Benchmark"):
        yield Found("go", "go test -bench=. ./...")


def _javascript(tree: Tree) -> Iterator[Found]:
    if tree.files(r".*\.bench(mark)?\.[cm]?[jt]sx?", r"""['"]vitest['"]"""):
        yield Found("vitest", "npx vitest bench --run")
    scripts = tree.files(r".*\.[cm]?js", r"""(from|require\() *['"](tinybench|mitata)['"]""")
    for script in scripts:
        built = re.search(r"""['"]\.[./]*/(dist|build)\b""", tree.text(script))
        setup = "npm run build" if built and '"build"' in tree.text("package.json") else None
        yield Found(script.stem, shlex.join(["node", str(script)]), setup)


def _rust(tree: Tree) -> Iterator[Found]:
    harnesses = {"criterion": "criterion", "divan": "divan", "iai_callgrind": "iai-callgrind"}
    for source in tree.files(r"(.*/)?benches/[^/]*(/main)?\.rs"):
        target = source.parent if source.name == "main.rs" else source.with_suffix("")
        text, package = tree.text(source), target.parent.parent
        format = next((f for crate, f in harnesses.items() if f"{crate}::" in text), None)
        words = ["cargo", "bench", "--bench", target.name]
        words += ["--manifest-path", str(package / "Cargo.toml")] * (package != Path())
        if format and tree.text(package / "Cargo.toml"):
            build = shlex.join([*words, "--no-run"])
            words += ["--", "{filter}"] * (format == "criterion")
            yield Found(
                target.name, shlex.join(words).replace("'{filter}'", "{filter}"), build, format
            )


def _cmake(tree: Tree) -> Iterator[Found]:
    linked = r"(?i)target_link_libraries\s*\(\s*([\w.-]+)[^)]*\bbenchmark(::benchmark|_main)?\b"
    for rules in tree.files(r"(.*/)?CMakeLists\.txt") if tree.text("CMakeLists.txt") else ():
        text = tree.text(rules)
        for name in dict.fromkeys(found[1] for found in re.finditer(linked, text)):
            if re.search(rf"(?i)add_executable\s*\(\s*{re.escape(name)}\s", text):
                program = shlex.quote(str("build" / rules.parent / name))
                yield Found(name, program, f"{_CMAKE} --target {name}", "google-benchmark")


def _jmh(tree: Tree) -> Iterator[Found]:
    for pom in tree.files(r"(.*/)?pom\.xml", r"(?s)(?=.*jmh-core).*maven-shade-plugin"):
        name = re.search(r"<(?:uberjar\.name|finalName)>([\w.-]+)<", tree.text(pom))
        jar = shlex.quote(str(pom.parent / f"target/{name[1] if name else 'benchmarks'}.jar"))
        command = f"java -jar {jar} -f 1 -wi 3 -w 200ms -i 3 -r 200ms"
        yield Found("jmh", command, "mvn -q -DskipTests package", "jmh")


_FINDERS = (_python, _go, _javascript, _rust, _cmake, _jmh)
