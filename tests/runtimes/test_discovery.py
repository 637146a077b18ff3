from pathlib import Path

import pytest

from benchproof.runtimes.rust import benches
from benchproof.runtimes.table import discover, discover_tests

CRITERION = "cargo bench --bench b"
PROJECTS = {
    "python3 -m pytest tests/bench": {
        "tests/test_a.py": "def test_a(): ...",
        "tests/bench/test_b.py": "def test_b(\n    data, benchmark\n): ...",
        "env/pyvenv.cfg": "",
        "env/lib/test_c.py": "def test_c(benchmark): ...",
    },
    ".venv/bin/python -m pytest tests/test_b.py": {
        ".venv/bin/python": "",
        "tests/test_a.py": "def test_a(): ...",
        "tests/test_b.py": "@pytest.mark.benchmark",
    },
    "asv run --config perf/asv.conf.json": {
        "perf/asv.conf.json": "{}",
        "benchmarks/bench_a.py": "def time_a(): ...",
    },
    "go test -bench=. ./...": {"go.mod": "module m", "a/a_test.go": "func BenchmarkA("},
    "npx vitest bench --run": {
        "test/a.bench.ts": "import { bench } from 'vitest'",
        "node_modules/x/b.js": "require('tinybench')",
    },
    "node 'my bench.mjs'": {"my bench.mjs": 'import { run } from "mitata"'},
    CRITERION: {"Cargo.toml": "[package]", "benches/b.rs": "use criterion::*;"},
    "build/perf/b": {
        "CMakeLists.txt": "add_subdirectory(perf)",
        "perf/CMakeLists.txt": "add_executable(b b.cc)\ntarget_link_libraries(b benchmark)",
    },
    "java -jar target/benchmarks.jar": {"pom.xml": "jmh-core maven-shade-plugin"},
    "java -cp 'target/test-classes:target/classes:target/dependency/*' org.openjdk.jmh.Main": {
        "pom.xml": "jmh-core",
        "src/test/java/B.java": "@Benchmark void parse() {}",
    },
}


@pytest.mark.parametrize("command", PROJECTS)
def test_each_kind_of_suite_is_found_once(tmp_path, command):
    for name, text in PROJECTS[command].items():
        Path(tmp_path, "p", name).parent.mkdir(parents=True, exist_ok=True)
        Path(tmp_path, "p", name).write_text(text)
    assert [found.command for found in discover(tmp_path / "p")] == [command]


@pytest.mark.parametrize(
    ("rules", "switches"),
    [
        ('option(A_BUILD_TESTS "" OFF)\noption(A_BUILD_SLOW_TESTS "" OFF)', ["A_BUILD_TESTS=ON"]),
        ('cmake_dependent_option(A_TESTS\n "" OFF "X" OFF)\nif(BUILD_TESTING)', ["A_TESTS=ON"]),
        ('option(A_WITHOUT_TESTS "" OFF)', ["A_WITHOUT_TESTS=OFF"]),
        ('OPTION(NO_TESTS "" ON)\noption(A_B_TEST "")', ["A_B_TEST=ON", "NO_TESTS=OFF"]),
        ('set(ENABLE_TESTS OFF CACHE BOOL "")\nif (ENABLE_TESTS)', ["ENABLE_TESTS=ON"]),
        ('option(USE_LATEST "" OFF)', []),
    ],
)
def test_cmakes_tests_are_switched_on(tmp_path, rules, switches):
    (tmp_path / "CMakeLists.txt").write_text(f"project(a)\n{rules}\nadd_test(NAME a COMMAND a)")
    [found] = discover_tests(tmp_path)
    assert [word[2:] for word in found.setup.split() if word.startswith("-D")] == switches


def test_criterion_is_driven_although_its_command_names_the_place_of_a_filter():
    assert benches.setup_of(f"{CRITERION} -- {{filter}}") == f"{CRITERION} --no-run"
