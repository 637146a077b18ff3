from pathlib import Path

import pytest

from benchproof.runtimes.table import discover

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
    f"{CRITERION} -- {{filter}}": {"Cargo.toml": "[package]", "benches/b.rs": "use criterion::*;"},
    "build/perf/b": {
        "CMakeLists.txt": "add_subdirectory(perf)",
        "perf/CMakeLists.txt": "add_executable(b b.cc)\ntarget_link_libraries(b benchmark)",
    },
    "java -jar target/benchmarks.jar": {"pom.xml": "jmh-core maven-shade-plugin"},
}


@pytest.mark.parametrize("command", PROJECTS)
def test_each_kind_of_suite_is_found_once(tmp_path, command):
    for name, text in PROJECTS[command].items():
        Path(tmp_path, "p", name).parent.mkdir(parents=True, exist_ok=True)
        Path(tmp_path, "p", name).write_text(text)
    assert [found.command for found in discover(tmp_path / "p")] == [command]
