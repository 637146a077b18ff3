"""What a change does not reach is settled by that. In doubt, a benchmark is reached."""

import json
import shutil
from pathlib import Path

import pytest
from simulation import row

from benchproof import Settings, check, explain, verify

LIBRARY = """import time
def slow():
    return None
def other():
    return sum(range(3000))
def unused():
    return 1
"""
SUITE = """import library
from benchproof import bench
suite = bench.Suite("s")
suite.benchmark(lambda: library.other(), name="other")
suite.benchmark(lambda: library.slow(), name="slow")
bench.main(suite)
"""
SLOWER = LIBRARY.replace("return None", "time.sleep(0.002)")
ONE = Settings(rounds=1, metrics=("time",))


def same(result):
    """By the evidence alone. A noisy look may ask for rounds all the same."""
    journal = map(json.loads, (result.folder / "journal.jsonl").read_text().splitlines())
    assert not result.analysis.failures
    return [event for event in journal if event["event"] == "reach"][-1]["same"]


def change(repo, files, settings=ONE):
    repo.commit({"library.py": LIBRARY, "b.py": SUITE, "README.md": "1"})
    repo.write(files)
    result = check("python b.py", settings=settings)
    verify(result.folder)
    return result


def test_only_what_is_reached_gets_rounds(repo, cli):
    result = change(repo, {"library.py": SLOWER}, Settings(metrics=("time",)))
    slow, other = (row(result, benchmark=f"s/{name}") for name in ("slow", "other"))
    assert (slow.verdict, slow.rests_on, result.exit_status) == ("regressed", None, 1)
    assert (other.verdict, other.rests_on, other.percent_change) == ("unchanged", "same_code", 0)
    assert other.rounds < slow.rounds and other.baseline > 0
    assert [one.benchmark for one in result.analysis.not_reached] == ["s/other"]
    shown = cli("report").stdout
    assert "Not reached: s/other." in shown and "edited functions: library.py:2 slow\n" in shown


@pytest.mark.slow
def test_all_times_everything(repo, cli):
    change(repo, {"library.py": SLOWER})
    done = cli("check", "--all", "--rounds", 2, "--json", "--", "python b.py")
    assert {(r["rounds"], r["rests_on"]) for r in done.json["comparisons"]} == {(2, None)}


def test_an_edit_that_nothing_runs_passes_and_is_named(repo, cli):
    result = change(repo, {"library.py": LIBRARY.replace("return 1", "return 2")}, Settings())
    assert (result.exit_status, result.analysis.unmeasured_edits) == (0, ["library.py:6 unused"])
    cli("report", "--markdown", "../summary.md")
    shown = Path("../summary.md").read_text().partition("<details>")[0]
    assert "No regression" in shown and "timed by no benchmark" in shown
    assert explain(workloads=["s/other"], instruments=["counters"]).exit_status == 0


def test_a_plain_program_is_judged_by_the_files_that_it_opens(repo):
    script = "import os, library\nlibrary.other()\nopen('data').read()\nos.path.exists('SWITCH')"
    repo.commit({"library.py": LIBRARY, "app.py": script, "data": "1", "README.md": "1"})
    for name, basis in [("README.md", "same_files"), ("data", None), ("SWITCH", None)]:
        repo.write({name: "2"})
        assert same(check("python app.py", settings=ONE)).get("") == basis
        repo.commit({})
    repo.write({"library.py": SLOWER.replace("3000", "3001")})
    assert check("python app.py", settings=ONE).analysis.unmeasured_edits == ["library.py:2 slow"]


def test_a_file_that_is_added_to_a_listed_folder_is_a_doubt(repo):
    repo.commit({"app.py": "import os; os.listdir('rules')", "rules/1": "", "other/1": ""})
    repo.write({"other/2": "", ".editorconfig": ""})
    assert same(check("python app.py", settings=ONE))
    repo.write({"rules/more/2": ""})
    assert not same(check("python app.py", settings=ONE))


def test_a_look_overrules_the_evidence(repo):
    """A file's size is read without opening it."""
    script = "import os, time; time.sleep(os.stat('da' + 'ta').st_size / 50)"
    repo.commit({"app.py": script, "data": "1"})
    repo.write({"data": "1234567890"})
    result = check("python -S app.py")
    assert same(result) and (result.exit_status, row(result).rests_on) == (1, None)


# Each is one benchmark's module, and what an edit replaces in it.
REACHED = {
    "constant": ("N = 10\ndef f(): return sum(range(N))", "10", "11"),
    "alias": ("N = 10\nM = N\ndef f(): return sum(range(M))", "10", "11"),
    "table": ("def make(): return [1] * 10\nT = make()\ndef f(): return sum(T)", "10", "11"),
    "order": ("T = [1, 2, 3]\ndef f(): return sorted(T)", "1, 2", "2, 1"),
    "default": ("def g(n=10): return sum(range(n))\ndef f(): return g()", "10", "11"),
    "closure": ("def make(n): return lambda: sum(range(n))\nf = make(10)", "10", "11"),
    "pattern": ("import re\nP = re.compile('a+', 0)\ndef f(): P.match('a')", ", 0", ", re.I"),
    "computed": ("import sys\nAB = 10\ndef f(): globals()['ab'.upper()]", "10", "11"),
    "attribute": ("class C: n = 10\ndef f(): getattr(C, 'N'.lower())", "10", "11"),
    "cache": ("import functools\n@functools.lru_cache(10)\ndef g(): pass\ndef f(): g()", "10", "1"),
    "override": (
        "class A:\n def m(s): pass\nclass B(A):\n def m(s): return 1\ndef f(): B().m()",
        "def m(s): return 1",
        "pass",
    ),
    "later": (
        "n = []\ndef deep(): 10\ndef g(): deep()\ndef f():\n n.append(1)\n if len(n) == 500: g()",
        ": 10",
        ": return 11",
    ),
    "never_yet": ("def g(): return 10\ndef f(): return f is None and g()", "10", "11"),
    "hidden_state": (
        "import sqlite3\ndb = sqlite3.connect('')\ndb.execute('pragma cache_size=10')\n"
        "def f(): db.execute('select 1')",
        "10",
        "11",
    ),
}
NOT_REACHED = {
    "comment": ("def f(): return 1 # 10", "10", "11\n\n"),
    "docstring": ("def f():\n 'a 10'\n return 1", "10", "11"),
    "annotation": ("def f() -> int: return 1", "int", "float"),
    "other_constant": ("N, M = 5, 10\ndef f(): return sum(range(N))", "10", "11"),
    "other_method": ("class C:\n def a(s): 1\n def b(s): return 10\ndef f(): C().a()", "10", "11"),
    "new_function": ("import re\ndef f(): re.match('a', 'a')\n#", "#", "def g(): pass"),
    "asynchronous": ("import asyncio\nN = 10\nasync def f(): await asyncio.sleep(0)", "10", "11"),
}


@pytest.mark.slow
def test_a_fingerprint_has_the_code_and_the_data_and_nothing_else(repo):
    cases = REACHED | NOT_REACHED
    lines = (f"import m_{name}; suite.benchmark(m_{name}.f, name='{name}')" for name in cases)
    script = "\n".join(["from benchproof import bench; suite = bench.Suite('s')", *lines])
    repo.commit({f"m_{name}.py": text for name, (text, _, _) in cases.items()})
    repo.commit({"b.py": f"{script}\nbench.main(suite)"})
    repo.write({f"m_{name}.py": text.replace(*edit) for name, (text, *edit) in cases.items()})
    assert set(same(check("python b.py", settings=ONE))) == {f"s/{name}" for name in NOT_REACHED}


@pytest.mark.parametrize(
    "added",
    [
        "import gc; gc.set_threshold(1)",
        "import threading; threading.Thread(target=time.sleep, args=[9], daemon=True).start()",
    ],
)
def test_an_imports_side_effect_reaches_everything(repo, added):
    assert same(change(repo, {"library.py": LIBRARY + added})) == {}


def test_what_a_child_process_runs_is_in_doubt(repo):
    library = LIBRARY.replace("return None", "import os; os.system('python -c \"import library\"')")
    repo.commit({"library.py": library, "b.py": SUITE})
    repo.write({"library.py": library.replace("return 1", "return 2")})
    assert set(same(check("python b.py", settings=ONE))) == {"s/other"}


def test_pytests_own_start_is_no_doubt(repo):
    pytest.importorskip("pytest_benchmark")
    tests = "import library\ndef test_it(benchmark):\n    benchmark(library.other)\n"
    repo.commit({"library.py": LIBRARY, "test_it.py": tests, "README.md": "1"})
    repo.write({"README.md": "2"})
    assert same(check("python -m pytest", settings=ONE))[""] == "same_files"
    repo.write({"library.py": SLOWER})
    assert same(check("python -m pytest", settings=ONE))[""] == "same_code"


GO = """package m
const Steps = 10
var Table = []int{1, 2}
func ByConstant() (n int) { for i := 0; i < Steps; i++ { n += i }; return }
func ByTable() int { return len(Table) }
func Edited() int { return 7 }
func Untouched() int { return 1 }
func Unused() int { return 7 }
"""


@pytest.mark.slow
def test_go_by_function(repo, needs):
    needs("go")
    body = "func Benchmark{0}(b *testing.B) {{ for i := 0; i < b.N; i++ {{ {0}() }} }}\n"
    names = ("ByConstant", "ByTable", "Edited", "Untouched")
    tests = 'package m\nimport "testing"\n' + "".join(map(body.format, names))
    repo.commit({"go.mod": "module m\ngo 1.19\n", "m.go": GO, "m_test.go": tests})
    edited = GO.replace("10", "11").replace("1, 2", "1").replace("7", "8")
    repo.write({"m.go": edited, "m_test.go": tests + "func TestNew(t *testing.T) { Unused() }"})
    result = check("go test -bench=. -cpu=1", settings=ONE)
    assert same(result) == {"m.BenchmarkUntouched": "moved_code"}
    assert result.analysis.unmeasured_edits == ["m.go:8 Unused"]


NODE = """const steps = 10;
export function edited() { return 7; }
export function untouched() { return steps; }
export function unused() { return 7; }
"""


@pytest.mark.slow
@pytest.mark.usefixtures("unaudited")
def test_node_by_function(repo, needs):
    needs("node")
    tinybench = Path(__file__).parents[1] / "node/node_modules/tinybench"
    needs("node" if tinybench.exists() else "tinybench")
    shutil.copytree(tinybench, "node_modules/tinybench")
    script = """import { Bench } from "tinybench"; import * as lib from "./lib.mjs";
    await new Bench().add("a", () => lib.untouched()).add("b", () => lib.edited()).run();"""
    files = {"package.json": "{}", ".gitignore": "node_modules"}
    repo.commit(files | {"lib.mjs": NODE, "run.mjs": script})
    repo.write({"lib.mjs": "// a comment\n" + NODE.replace("7", "8") + "export function more() {}"})
    result = check("node run.mjs", settings=ONE)
    assert same(result) == {"run.mjs/a": "same_code"}
    assert result.analysis.unmeasured_edits == ["lib.mjs:5 unused", "lib.mjs:6 more"]
    repo.write({"lib.mjs": NODE.replace("10", "11")})
    assert same(check("node run.mjs", settings=ONE)) == {}


@pytest.mark.slow
def test_the_jvm_by_class(repo, needs):
    needs("javac")
    main = "public class Main { public static void main(String[] a) { Used.f(); } }"
    texts = {name: f"class {name} {{ static int f() {{ return 1; }} }}" for name in ("Used", "Not")}
    repo.commit({"Main.java": main} | {f"{name}.java": text for name, text in texts.items()})
    setup = "javac -d out *.java && jar cfe app.jar Main -C out ."
    for name, basis in [("Not", "same_code"), ("Used", None)]:
        repo.write({f"{name}.java": texts[name].replace("1", "2")})
        assert same(check("java -jar app.jar", setup=setup, settings=ONE)).get("") == basis


SMALL = """TABLE = {table}
def heavy(items=()): return sum(n * n for n in range(60_000)) + (0 in items)
def make(): return {made}
def tiny(): return {tiny}
def rare(): return {rare}
def slow(data=make()): return heavy(data) + tiny() or rare()
def other(): return 0
"""


def small(**edits):
    return {"library.py": SMALL.format(**{"table": 1, "made": "{1}", "tiny": 1, "rare": 1} | edits)}


def test_an_edit_that_is_a_tiny_part_is_settled_by_that(repo, cli):
    repo.commit(small() | {"b.py": SUITE})
    repo.write(small(tiny="max(1, 2)"))
    result = check("python b.py", settings=Settings(metrics=("time",)))
    found = row(result, benchmark="s/slow")
    assert (found.rests_on, result.exit_status) == ("small_edit", 0) and found.rounds >= 2
    assert verify(result.folder) and "Hardly reached: s/slow." in cli("report").stdout


@pytest.mark.parametrize(
    "edits",
    [
        {"tiny": "sum(range(20_000))"},
        {"tiny": "heavy()"},
        {"made": "[1]"},
        {"rare": 2},
        {"tiny": "TABLE", "table": 2},
    ],
    ids=["own lines", "more calls", "other data", "only named", "a value"],
)
def test_any_other_edit_is_timed_in_full(repo, edits):
    repo.commit(small() | {"b.py": SUITE})
    repo.write(small(**edits))
    assert "s/slow" not in same(check("python b.py", settings=ONE))


@pytest.mark.slow
def test_the_profile_says_which_of_two_edits_has_grown(repo):
    repo.commit(small() | {"b.py": SUITE})
    edited = small(tiny="sum(range(3_000_000))")["library.py"].replace("0 in items", "2 in items")
    repo.write({"library.py": edited})
    notes = check("python b.py", settings=Settings(metrics=("time",))).analysis.notes
    assert any(note.message.endswith("library.py:4 tiny has grown most") for note in notes)
