"""Node, the JVM, Go, Rust and Python's workers, each with its real tools."""

import os
import shutil
from pathlib import Path

import pytest

from benchproof import Settings, check, explain, verify

FEW = Settings(rounds=3, threshold=20, metrics=("time",), design="serial", warmup=1)
MODULES = Path(__file__).parents[1] / "node/node_modules"
LOOP = "for (let n = 0; n < {0}; n++) sum = (sum * 31 + n) | 0;"
NODE = """let sum = 0;
class A {{
  guilty() {{
    [1].forEach(() => {{
      for (let n = 0; n < {0}; n++) sum = (sum * 31 + n) | 0;
    }});
  }}
}}
new A().guilty();
process.kill(process.pid, "SIGTERM");
setInterval(() => {{}}, 9);
"""
JAVA = """class A {{
  static long sum;
  static void guilty() {{
    for (long n = 0; n < {0}L; n++) sum = sum * 31 + n;
  }}
  static void other() {{ for (long n = 0; n < 2000000; n++) sum = sum * 7 + n; }}
  public static void main(String[] a) {{ for (int n = 0; n < 2; n++) {{ guilty(); other(); }} }}
}}
"""
GO = """package main

func guilty[T int | uint](sum T) T {{
	done := make(chan T)
	go func() {{
		for n := T(0); n < {0}; n++ {{
			sum = sum*31 + n
		}}
		done <- sum
	}}()
	return <-done
}}

func main() {{ println(guilty(1) > 0) }}
"""
PYTHON = """import multiprocessing

def guilty(_):
    for n in range({0} // 25): n * n

with multiprocessing.get_context("fork").Pool(1) as pool: pool.map(guilty, [1])
"""
PROGRAMS = {
    "node": ("a.js", NODE, None, "node a.js || true", ("A.guilty", 3, 5)),
    "java": ("A.java", JAVA, "javac A.java", "java A", ("A.guilty", 3, 4)),
    "go": ("a.go", GO, "go build -o a a.go", "./a", ("guilty", 3, None)),
    "python": ("a.py", PYTHON, None, "python a.py", ("guilty", 3, None)),
}


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr("benchproof.instruments.profile._FIRST_LOOK_SECONDS", 0)
    monkeypatch.setattr("benchproof.instruments.profile.FEWEST_ROUNDS", 2)
    monkeypatch.setattr("benchproof.instruments.profile._LONGER", 0)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", PROGRAMS)
def test_the_edited_function_is_named(repo, needs, runtime):
    needs(runtime), needs("perf")
    file, source, setup, command, place = PROGRAMS[runtime]
    repo.commit({file: source.format(1_000_000)})
    repo.write({file: source.format(50_000_000)})
    check(command, setup=setup, settings=FEW)
    result = explain(workloads=["*"], instruments=["profile"])
    [found], [row] = result.analysis.explanations, result.analysis.comparisons[:1]
    stacks = (result.folder / f"captures/1/{found.profiler}.candidate.folded").read_text()
    whole = sum(float(line.rpartition(" ")[2]) for line in stacks.splitlines())
    assert whole == pytest.approx(row.candidate, rel=1e-4)  # as the flame graph will show it
    first = found.functions[0]
    assert (first.function, first.line, first.hottest_line, first.file) == (*place, file)
    assert [(line[0], "50000000" in line) for line in first.edited_lines] == [
        ("-", False),
        ("+", True),
    ]


def test_the_budget_is_a_cap_and_what_was_not_looked_at_is_said(repo, cli):
    repo.commit({"a.py": "pass"})
    repo.write({"a.py": "import time; time.sleep(0.3)"})
    check("python a.py", settings=FEW)
    printed = cli("explain", "--budget", 0.2).stdout
    assert "the budget ran out before anything was found" in printed
    assert "found nothing" not in printed


def test_an_interrupted_instrument_has_not_found_nothing(repo, cli, monkeypatch):
    def interrupted(_rerun):
        raise KeyboardInterrupt

    repo.commit({"a.py": "pass"})
    repo.write({"a.py": "import time; time.sleep(0.3)"})
    check("python a.py", settings=FEW)
    monkeypatch.setattr("benchproof.explaining.examine.INSTRUMENTS", {"profile": interrupted})
    explain()
    assert "it was interrupted before anything was found" in cli("report").stdout


SUITES = {
    "node t.mjs": """import { Bench } from "tinybench"; import { slow, same } from "./lib.mjs";
await new Bench().add("slow", slow).add("same", async () => same()).add("bad", () => x).run();""",
    "node m.mjs": """import { bench, run } from "mitata"; import { slow, same } from "./lib.mjs";
bench("slow", function* () { yield slow; }); bench("bad", () => x);
bench("same", (state) => { for (const _ of state) same(); }); await run();""",
    "node_modules/.bin/vitest bench": """import { bench, describe } from "vitest";
import { slow, same } from "./lib.mjs";
describe("g", () => { bench("slow", slow); bench("same", same); bench("bad", () => x); });""",
}


@pytest.mark.slow
def test_the_benchmarks_of_vitest_5_take_turns(repo, installed, monkeypatch):
    monkeypatch.setenv("PATH", f"{installed('node')}/bin:{os.environ['PATH']}")
    Path("node_modules").symlink_to(installed("vitest-5") / "node_modules")
    suite = """import { describe, test } from "vitest"; import { slow, same } from "./lib.mjs";
test("alone", async ({ bench }) => { await bench("same", same).run(); });
describe("g", () => test("t", ({ bench }) => bench.compare(bench("a", slow), bench("b", same))));"""
    library = f"let sum; export function slow() {{{{ {LOOP} }}}}\n"
    library += f"export function same() {{{{ {LOOP.format(999)} }}}}"
    files = {"a.bench.mjs": suite, "package.json": "{}", ".gitignore": "node_modules"}
    repo.commit(files | {"lib.mjs": library.format(999)})
    repo.write({"lib.mjs": library.format(9999)})
    result = check(settings=Settings(rounds=1, only_reached=False))
    rows = {r.benchmark.partition("/")[2]: r for r in result.analysis.comparisons if r.gates}
    assert rows.keys() == {"alone > same", "g > t > a", "g > t > b"}
    assert rows["g > t > a"].percent_change > 300 > rows["g > t > b"].percent_change
    assert rows["g > t > a"].design == "lockstep" and not result.analysis.failures
    once = Settings(rounds=1, warmup=0, design="serial", only_reached=False)
    found = check("npx vitest bench --run -t alone", format="vitest", settings=once).analysis
    assert [r.benchmark for r in found.comparisons if r.gates] == ["a.bench.mjs/alone > same"]


@pytest.mark.slow
@pytest.mark.parametrize("command", SUITES)
def test_a_javascript_suite_takes_turns(repo, needs, command):
    needs("node")
    if not MODULES.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs: npm install --prefix tests/node"
        )
    library = f"let sum; export function slow() {{{{ {LOOP} }}}}\n"
    library += f"export function same() {{{{ {LOOP.format(999)} }}}}"
    file = command.removeprefix("node ") if command.startswith("node ") else "a.bench.mjs"
    shutil.copy(MODULES.with_name("package.json"), ".")
    Path("node_modules").symlink_to(MODULES)
    repo.commit(
        {file: SUITES[command], "lib.mjs": library.format(999), ".gitignore": "node_modules"}
    )
    repo.write({"lib.mjs": library.format(9999)})
    result = check(command, settings=Settings(rounds=1))
    rows = {row.benchmark[-4:]: row for row in result.analysis.comparisons if row.gates}
    assert rows.keys() == {"slow", "same"} and rows["slow"].design == "lockstep"
    assert rows["slow"].percent_change > 300 > rows["same"].percent_change
    assert {failure.problem for failure in result.analysis.failures} == {
        "ReferenceError: x is not defined"
    }
    assert verify(result.folder)


@pytest.mark.parametrize(
    ("printed", "remedy"),
    [
        ("BenchmarkA-2 \t 100\t 5.0 ns/op", "--format go"),
        ("a x 1,234 ops/sec ±1% (9 runs sampled)", "a fixed amount of work"),
        ("  Thread Stats   Avg      Stdev     Max", "--serve"),
    ],
)
def test_a_harness_is_not_timed_as_a_whole_unless_that_is_asked_for(repo, printed, remedy):
    repo.commit({"out": printed})
    result = check("cat out", settings=Settings(rounds=1))
    assert result.exit_status == 3 and remedy in result.analysis.failures[0].problem
    assert check("cat out", format="none", settings=Settings(rounds=1)).exit_status == 0


def test_a_starter_dilutes(repo, tmp_path, monkeypatch):
    repo.commit({"bin/cargo": "#!/bin/sh\n"})
    Path("bin/cargo").chmod(0o755)
    monkeypatch.setenv("PATH", str(repo.path / "bin"), prepend=":")
    repo.commit({})
    notes = check("cargo run --release", settings=Settings(rounds=1)).analysis.notes
    assert any("`cargo run` is timed too" in note.message for note in notes)
