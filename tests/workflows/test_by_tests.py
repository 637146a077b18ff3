"""A project that has only tests."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from by_tests import CLEAR, IGNORED, blamed, judged, times_run

from benchproof import Settings, bisect, check
from benchproof.errors import NoMatchingWorkload
from benchproof.model.analysis import fails
from benchproof.report.terminal import render

pytestmark = pytest.mark.usefixtures("plain_pytest")

LIBRARY = """STEPS = {steps}
def inner():
    return sum(range({inner}))
def outer():
    return [inner() for _ in range({calls})], {mark}
def by_constant():
    return sum(range(STEPS))
def never_run():
    return {mark}
"""
PYTEST = """import pytest, pkg
ran = []
@pytest.fixture
def fresh(): return [1]
def test_outer(fresh): assert fresh.pop() and pkg.outer()
def test_constant(): pkg.by_constant()
def test_once(): assert not ran; ran.append(pkg.outer())
def test_fails(): assert not pkg.outer()
"""
UNITTEST = """import unittest, pkg
class Case(unittest.TestCase):
    def setUp(self): self.fresh = [1]
    def test_outer(self): self.assertTrue(self.fresh.pop() and pkg.outer())
"""


def library(**changes):
    return LIBRARY.format(**{"steps": 3000, "inner": 3000, "calls": 2, "mark": 0} | changes)


def screen(result):
    return "\n".join(line.plain for line in render(result.analysis, None, False))


def edited(repo, suite=PYTEST, **changes):
    old = {"pkg/__init__.py": library(), "tests/test_it.py": suite}
    return judged(repo, old, {"pkg/__init__.py": library(**changes)})


@pytest.mark.slow
def test_a_bare_check_names_the_callee_and_says_what_it_left_out(repo):
    result = edited(repo, inner=15_000, mark=1)
    assert (result.exit_status, blamed(result)) == (1, ["pkg/__init__.py:2 inner"])
    assert result.analysis.tested[0].left_out == {"fail on both sides": 1}
    assert result.analysis.unmeasured_edits == ["pkg/__init__.py:8 never_run"]
    assert "times slower, in the test tests/test_it.py::test_outer." in screen(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "text"),
    [("benchproof.toml", "rounds = 3"), ("pyproject.toml", "[tool.benchproof]\nrounds = 3")],
)
def test_a_configuration_of_settings_alone_applies_to_what_is_found(repo, file, text):
    repo.write({file: text})
    assert {row.rounds for row in edited(repo, inner=15_000).analysis.comparisons} == {3}


def test_the_tests_that_a_bare_check_adds_can_be_chosen_by_name(repo):
    old = {"pkg/__init__.py": library(), "tests/test_it.py": UNITTEST}
    old["benchproof.toml"] = "[workloads.other]\ncommand = 'false'"
    result = judged(repo, old, {"pkg/__init__.py": library(inner=15_000)}, workloads=["*unittest*"])
    assert (blamed(result), result.analysis.failures) == (["pkg/__init__.py:2 inner"], [])
    with pytest.raises(NoMatchingWorkload, match=r"choose from other, .*unittest"):
        check(workloads=["zzz"])


def test_a_callee_that_only_runs_more_often_is_not_blamed(repo):
    result = edited(repo, UNITTEST, calls=12, inner=3001)
    assert blamed(result) == ["pkg/__init__.py:4 outer"]
    assert "unittest" in result.analysis.tested[0].workload


@pytest.mark.slow
def test_an_edited_constant_is_put_down_to_the_function_that_uses_it(repo):
    result = edited(repo, steps=20_000)
    assert blamed(result) == ["pkg/__init__.py:6 by_constant"]


@pytest.mark.slow
def test_a_small_function_that_grows_a_little_passes(repo):
    suite = "import pkg\ndef test_it(): pkg.inner(); sum(range(300_000))"
    result = edited(repo, suite, inner=4000)
    assert result.exit_status == 0 and result.analysis.tested[0].timed == 1


def test_documents_need_no_test_and_an_edit_that_none_runs_is_listed(repo):
    result = judged(repo, {"pkg/__init__.py": library(), "tests/test_it.py": PYTEST}, {"a.md": ""})
    assert result.exit_status == 0 and not result.analysis.tested[0].tests
    repo.write({"pkg/__init__.py": library().replace("return 0", "return 1")})
    result = check(settings=CLEAR)
    assert result.exit_status == 0 and "timed by no test: pkg/__init__.py:8" in screen(result)


SLOW = "class Fast:\n    def go(self): pass\nclass Slow:\n    def go(self): %s\n"
SLOW += "class Store(%%s): pass\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cost", "body"),
    [
        ("time.sleep(0.02)", "pkg.Store().go()"),
        ("sum(range(10**6))", "t = threading.Thread(target=pkg.Store().go); t.start(); t.join()"),
        ("sum(range(10**7))", "os.system(sys.executable + ' -c \"import pkg; pkg.Store().go()\"')"),
        ("sum(range(10**6))", "once or once.append(pkg.Store().go())"),
        ("sum(range(10**6))", "once.append(1)\ndef test_late(): once and pkg.Store().go()"),
    ],
    ids=["waits", "thread", "child", "first run", "only in company"],
)
def test_a_test_that_grew_fails_the_check_with_no_function_edited(repo, cost, body):
    source = "import time\n" + SLOW % cost
    suite = f"import os, sys, threading, pkg\nonce = []\ndef test_it(): {body}\n"
    old = {"pkg/__init__.py": source % "Fast", "test_it.py": suite}
    result = judged(repo, old, {"pkg/__init__.py": source % "Slow"})
    assert result.exit_status == 1 and blamed(result)[0].startswith("test_it.py::test_")
    assert "pkg/__init__.py:6 Store" in screen(result)


@pytest.mark.slow
def test_a_function_is_proved_slower_although_its_test_needs_another_to_run_first(repo):
    source = "def first(): return sum(range(%d))\ndef second(): return sum(range(%d))\n"
    suite = "import m\ndef test_a(): m.ready = m.first()\ndef test_b(): m.ready; m.second()\n"
    old = {"m.py": source % (3000, 3000), "test_it.py": suite}
    result = judged(repo, old, {"m.py": source % (3001, 15_000)}, settings=Settings())
    assert blamed(result) == ["m.py:2 second"]


@pytest.mark.slow
def test_the_test_that_must_run_first_need_not_have_a_row(repo):
    source = "def work(): return sum(range(%d))\n"
    suite = "import m\ndef test_a(): m.ready = m.work(), sum(range(900_000))\n"
    suite += "".join(f"def test_{name}(): m.ready; m.work()\n" for name in "bcd")
    old = {"m.py": source % 3000, "test_it.py": suite}
    result = judged(repo, old, {"m.py": source % 3001}, settings=Settings())
    assert "m.py:1 work" in [row.benchmark for row in result.analysis.comparisons]


@pytest.mark.slow
def test_a_resumed_check_goes_on_weighing_what_it_has_weighed(repo, monkeypatch):
    source = "def work(): return len([0] * %d)\n"
    old = {"m.py": source % 1000, "test_it.py": "import m\ndef test_it(): m.work()\n"}
    settings = replace(CLEAR, rounds=4)
    folder = judged(repo, old, {"m.py": source % 900_000}, settings=settings).folder
    lines = (folder / "journal.jsonl").read_text().splitlines(keepends=True)
    first = next(at for at, line in enumerate(lines) if '"purpose":"measurement"' in line)
    (folder / "journal.jsonl").write_text("".join(lines[: first + 1]))
    for name in ("digests.json", "analysis.json"):
        (folder / name).unlink()
    monkeypatch.setattr("benchproof.evidence.suspects.looks_heavier", lambda _: False)
    result = check(settings=replace(settings, resume=True))
    [peak] = [row for row in result.analysis.comparisons if row.metric == "peak_memory"]
    assert result.folder == folder and peak.rounds >= 4  # a new suspect may add a round


@pytest.mark.slow
def test_an_edit_that_only_a_broken_test_runs_must_be_accepted(repo):
    suite = "import pkg\ndef test_it(): assert pkg.never_run() == 0\ndef test_other(): pass\n"
    result = edited(repo, suite, mark=1)
    assert result.exit_status == 3 and "--accept never_run" in screen(result)
    assert check(settings=replace(CLEAR, accept=("never_run",))).exit_status == 0
    repo.write({"tests/test_it.py": suite.replace("== 0", "< 2")})
    assert check(settings=CLEAR).exit_status == 0


@pytest.mark.slow
def test_accepting_a_function_accepts_its_tests_and_no_others(repo):
    source = "def known(): sum(range({0}))\ndef rows(): yield sum(range({0}))\n"
    suite = "import pkg\ndef test_known(): pkg.known()\ndef test_rows(): list(pkg.rows())\n"
    old = {"pkg/__init__.py": source.format(10**4), "test_it.py": suite}
    settings = Settings(confidence=50, accept=("known",), rounds=9)
    result = judged(repo, old, {"pkg/__init__.py": source.format(10**5)}, settings=settings)
    assert blamed(result) == ["pkg/__init__.py:2 rows"]


@pytest.mark.slow
def test_an_accepted_function_is_accepted_in_each_of_many_tests(repo):
    source = "def known(drift): sum(range({} * drift))\n"
    # As on a machine whose speed drifts, the rounds of many tests are slower than those of few.
    head = """import pkg, pytest
@pytest.fixture
def drift(request): return 5 if len(request.session.items) > 3 else 1
"""
    test = "def test_{0}(drift): pkg.known(drift); sum(range({0} * 3000 * drift))\n"
    tests = head + "".join(map(test.format, range(8)))
    old = {"pkg/__init__.py": source.format(10**3), "test_it.py": tests}
    settings = replace(CLEAR, accept=("known",))
    result = judged(repo, old, {"pkg/__init__.py": source.format(10**5)}, settings=settings)
    assert (result.exit_status, blamed(result)) == (0, [])
    assert "slower, accepted" in screen(result)


@pytest.mark.slow
def test_a_function_that_calls_itself_is_named_and_has_no_timer_in_its_figure(repo):
    source = "def fib(n): return n if n < %d else fib(n - 1) + fib(n - 2)\n"
    old = {"m.py": source % 17, "test_it.py": "import m\ndef test_it(): m.fib(20)\n"}
    result = judged(repo, old, {"m.py": source % 2})
    assert blamed(result) == ["m.py:1 fib"] and "the whole test's time" in screen(result)


def test_a_file_of_tests_that_does_not_load_is_named(repo):
    files = {"pkg/__init__.py": library(), "tests/test_a.py": "import absent_helper\n"}
    files["tests/test_b.py"] = "def test_b(): pass\n"
    result = judged(repo, files, {"pkg/__init__.py": library(inner=9)})
    assert result.exit_status == 3
    assert "tests/test_a.py does not load: ModuleNotFoundError: No module" in screen(result)


def test_a_test_that_writes_elsewhere_is_not_repeated(repo, tmp_path):
    sends = f"open({str(tmp_path / 'log')!r}, 'a').write('x')"
    suite = f"import pkg\ndef test_it(): pkg.never_run(); {sends}"
    assert edited(repo, suite, mark=1).exit_status == 0
    assert len((tmp_path / "log").read_text()) <= 10


@pytest.mark.slow
def test_a_timer_that_breaks_a_test_is_done_without(repo):
    suite = "import pkg\ndef test_it(): assert len(pkg.inner.__code__.co_names) == 2; pkg.inner()\n"
    assert blamed(edited(repo, suite, inner=300_000)) == ["tests/test_it.py::test_it"]


def test_a_cost_that_moves_from_the_import_to_the_first_call_passes(repo):
    table = (
        "import functools\n@functools.cache\ndef table(): return [abs(n) for n in range(10**5)]\n"
    )
    old = {
        "pkg/__init__.py": table + "table()\n",
        "test_it.py": "import pkg\ndef test_it(): pkg.table()",
    }
    assert judged(repo, old, {"pkg/__init__.py": table}).exit_status == 0


@pytest.mark.slow
@pytest.mark.parametrize(("kept", "status"), [("pass", 0), ("sum(range(30_000))", 1)])
def test_work_that_moves_out_of_a_generator_passes(repo, kept, status):
    source = "def steps():\n    %s\n    yield\ndef work():\n    %s\n    return steps()\n"
    suite = f"import pkg\ndef test_it(): list(pkg.work()); sum(range({9 if status else 300_000}))\n"
    old = {"pkg.py": source % ("sum(range(30_000))", "pass"), "test_a.py": suite}
    result = judged(repo, old, {"pkg.py": source % (f"{kept}; pass", "sum(range(30_000))")})
    assert result.exit_status == status


@pytest.mark.slow
def test_the_import_and_what_a_test_leaves_behind(repo):
    old = "def f():\n    return bytes(50_000)\n"
    new = "sum(range(9_000_000))\nseen = []\ndef f():\n    seen.append(bytes(50_000))\n"
    files = {"pkg/__init__.py": old, "tests/test_it.py": "import pkg\ndef test_f(): pkg.f()"}
    rows = judged(repo, files, {"pkg/__init__.py": new}).analysis.comparisons
    found = {(row.benchmark, row.metric) for row in rows if fails(row)}
    assert found >= {("import pkg", "time"), ("tests/test_it.py::test_f", "kept_memory")}


@pytest.mark.slow
def test_beside_benchmarks_the_tests_take_what_those_do_not_run(repo):
    files = {"pkg/__init__.py": library(), "tests/test_it.py": PYTEST}
    files["bench/test_b.py"] = "import pkg\ndef test_b(benchmark): benchmark(pkg.inner)"
    new = library(inner=3001).replace("range(STEPS)", "range(9 * STEPS)")
    settings = Settings(confidence=50, threshold=30, metrics=("time",))
    result = judged(repo, files, {"pkg/__init__.py": new}, settings=settings)
    assert blamed(result) == ["pkg/__init__.py:6 by_constant"]
    assert not any(row.tests and "inner" in row.benchmark for row in result.analysis.comparisons)
    assert not check(settings=Settings(rounds=1), tests=False).analysis.tested


@pytest.mark.slow
def test_go(repo, needs):
    needs("go")
    source = (
        "package m\nvar sink int\nfunc Work() {{\n\tfor i := 0; i < {}; i++ {{ sink += i }}\n}}\n"
    )
    tests = """package m
import "testing"
func TestPanics(t *testing.T) { panic("no") }
func TestWork(t *testing.T) {
\tt.Parallel()
\tWork()
}
"""
    old = {"go.mod": "module m\ngo 1.19\n", "m.go": source.format(50_000), "m_test.go": tests}
    result = judged(repo, old, {"m.go": source.format(500_000)})
    assert blamed(result) == ["m.go:3 Work"]


@pytest.mark.slow
@pytest.mark.parametrize(("size", "times", "status"), [(10**6, 1, 3), (10**4, 100, 1)])
def test_a_new_answer_is_slower_only_if_its_input_has_not_grown(repo, size, times, status):
    source = "def f(n): return sum(range(n * %d)) and %d\n"
    test = "import json, pkg\ndef test_f():\n    n, answer = json.load(open('tests/f.json'))\n"
    test += "    assert pkg.f(n) == answer\n"
    old = {"pkg.py": source % (1, 1), "tests/test_f.py": test, "tests/f.json": "[10000, 1]"}
    new = {"pkg.py": source % (times, 2), "tests/f.json": f"[{size}, 2]"}
    assert judged(repo, old, new, "python -m pytest").exit_status == status


@pytest.mark.slow
def test_each_side_keeps_its_tests_if_the_old_ones_do_not_build(repo, needs):
    needs("go")
    source = "package m\nvar sink int\nfunc Work(%s) { for i := 0; i < %d; i++ { sink += i } }\n"
    source += "func Plain() { Work(%s) }\n"
    tests = 'package m\nimport "testing"\nfunc TestKept(t *testing.T) { Plain() }\n'
    tests += "func TestEdited(t *testing.T) { Work(%s) }\n"
    old = {
        "go.mod": "module m\ngo 1.19\n",
        "m.go": source % ("", 50_000, ""),
        "m_test.go": tests % "",
    }
    result = judged(repo, old, {"m.go": source % ("_ int", 500_000, 1), "m_test.go": tests % 1})
    assert "m.go:3 Work" in blamed(result)
    assert result.analysis.tested[0].left_out == {"were edited": 1}


@pytest.mark.slow
def test_vitest(repo, needs):
    needs("node")
    if not (modules := Path(__file__).parents[1] / "node/node_modules").is_dir():
        pytest.skip("needs `npm install --prefix tests/node`")
    shutil.copytree(modules, "node_modules", symlinks=True)
    source = 'export const make = (n: number) => () => JSON.stringify(Array(n * {}).fill("a"));\n'
    old = {
        "package.json": '{"type": "module", "devDependencies": {"vitest": "4"}}',
        "lib.ts": source.format(1000),
        "lib.test.ts": 'import { it } from "vitest"; import { make } from "./lib";\n'
        'it("works", () => { make(5)(); });',
    }
    assert blamed(judged(repo, old, {"lib.ts": source.format(10_000)})) == ["lib.ts:1 make"]


@pytest.mark.slow
def test_bisect_follows_a_function_past_a_readme_and_to_another_line(repo):
    suite = {"tests/test_it.py": "import pkg\ndef test_it(): pkg.inner()\n"}
    repo.commit({"pkg/__init__.py": library()} | suite | IGNORED)
    repo.commit({"README.md": "no test runs this"})
    bad = repo.commit({"pkg/__init__.py": library(inner=30_000)})
    repo.commit({"pkg/__init__.py": "\n\n" + library(inner=30_000)})
    assert bisect("HEAD~3", settings=CLEAR).analysis.first_bad == bad


EXTENSION = """#include <Python.h>
static PyObject *work(PyObject *m, PyObject *a) {
  for (volatile int n = 0; n < STEPS; n++);
  Py_RETURN_NONE;
}
static PyMethodDef all[] = {{"work", work, METH_NOARGS, 0}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fast", 0, -1, all};
PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&module); }
"""


@pytest.mark.slow
def test_an_edited_extension_is_built_and_its_function_named(repo, needs):
    needs("cc")
    old = {
        "setup.py": "from setuptools import Extension, setup\n"
        "setup(name='pkg', packages=['pkg'], ext_modules=[Extension('pkg._fast', ['fast.c'])])",
        "fast.c": EXTENSION.replace("STEPS", "50000"),
        "pkg/__init__.py": "from ._fast import work",
        "tests/test_it.py": "import pkg\ndef test_it(): pkg.work()\n",
    }
    result = judged(repo, old, {"fast.c": EXTENSION.replace("STEPS", "1000000")})
    assert "fast.c:2 work" in blamed(result)


@pytest.mark.parametrize(("source", "status"), [("notes.txt", 1), ("table.proto", 3)])
def test_a_generated_module_serves_both_sides_unless_its_source_is_edited(repo, source, status):
    head = "from . import table_pb2\n"
    old = {
        "pkg/__init__.py": head + library(),
        "pkg/.gitignore": "*_pb2.py",
        "pkg/table_pb2.py": "",
        source: "old",
        "tests/test_it.py": "import pkg\ndef test_it(): pkg.inner()\n",
    }
    result = judged(repo, old, {"pkg/__init__.py": head + library(inner=30_000), source: "new"})
    assert result.exit_status == status and ("table_pb2" in screen(result)) == (status == 3)


@pytest.mark.slow
def test_a_suite_that_the_change_does_not_bear_on_is_neither_built_nor_run(repo):
    old = {
        "pkg/__init__.py": library(),
        "tests/test_it.py": "import pkg\ndef test_it(): pkg.inner()\n",
        "tool/Cargo.toml": "cargo would fail on this",
        "tool/src/lib.rs": "#[test] fn one() {}",
    }
    result = judged(repo, old, {"pkg/__init__.py": library(inner=30_000)})
    assert "pkg/__init__.py:2 inner" in blamed(result) and not result.analysis.failures


def test_benchmarks_that_addopts_deselects_are_run(repo, unaudited):
    old = {
        "pkg/__init__.py": library(),
        "pytest.ini": "[pytest]\naddopts = -m 'not benchmark'",
        "tests/test_it.py": "import pkg, pytest\n@pytest.mark.benchmark\n"
        "def test_it(benchmark): benchmark(pkg.inner)\n",
    }
    result = judged(repo, old, {"pkg/__init__.py": library(inner=30_000)}, tests=False)
    assert "tests/test_it.py/test_it" in blamed(result)


@pytest.mark.slow
@pytest.mark.parametrize(("slow", "status"), [("inner", 1), ("by_constant", 1), ("nothing", 0)])
def test_a_large_suite_ends_early_only_if_its_likeliest_tests_fail_it(
    repo, tmp_path, monkeypatch, slow, status
):
    monkeypatch.setattr("benchproof.checking.rounds.first_look.LARGE_BYTES", 0)
    other = f"import pkg\ndef test_b(): open('{tmp_path}/ran', 'w').close(), pkg.by_constant()"
    tests = {"test_pkg.py": "import pkg\ndef test_a(): pkg.inner()", "test_other.py": other}
    edit = {"inner": {"inner": 300_000}, "by_constant": {"steps": 300_000}}.get(slow, {"mark": 1})
    result = judged(repo, tests | {"pkg.py": library()}, {"pkg.py": library(**edit)})
    assert (result.exit_status, (tmp_path / "ran").exists()) == (status, slow != "inner")
    assert bool(result.analysis.unaccounted) == (slow == "inner")


@pytest.mark.slow
@pytest.mark.parametrize(("inner", "status"), [(3001, 0), (300_000, 1)])
def test_the_tests_stand_in_for_found_benchmarks_that_run_on_neither_side(repo, inner, status):
    files = {"bench.py": "import benchproof, missing", "test_a.py": PYTEST, "pkg.py": library()}
    result = judged(repo, files, {"pkg.py": library(inner=inner)})
    [note] = (note for note in result.analysis.notes if note.kind == "benchmarks_do_not_run")
    assert result.exit_status == status and "bench.py" in note.message
    assert check(settings=replace(CLEAR, strict=True, rounds=1)).analysis.failures
    assert check(tests=False).exit_status == 3


@pytest.mark.parametrize("edit", [{"pkg.py": "N = 20"}, {"n.txt": "20"}])
def test_a_value_or_data_that_breaks_its_only_test_is_no_pass(repo, edit):
    work = "\ndef work(): return N * int(open('n.txt').read())"
    tests = "import pkg\ndef test_other(): pass\ndef test_work(): assert pkg.work() == 4"
    files = {"pkg.py": "N = 2" + work, "n.txt": "2", "test_a.py": tests}
    result = judged(repo, files, {n: text + work * (n == "pkg.py") for n, text in edit.items()})
    assert result.exit_status == 3 and "test_work" in result.analysis.unaccounted[0].reason


@pytest.mark.slow
def test_a_long_test_runs_again_only_if_it_has_grown(repo, monkeypatch):
    monkeypatch.setattr("benchproof.evidence.suspects._DEAR_NS", 8e8)
    suite = "import pkg, time\ndef test_short(): pkg.inner()\n"
    suite += "def test_long(): pkg.inner(); time.sleep(1)\n"
    result = edited(repo, suite, inner=300_000)
    assert blamed(result) == ["pkg/__init__.py:2 inner"]
    assert (result.analysis.tested[0].reaching, times_run(result, "test_long")) == (2, 1)


@pytest.mark.slow
def test_a_long_go_test_is_spared_its_second_run(repo, needs, monkeypatch):
    needs("go")
    monkeypatch.setattr("benchproof.evidence.suspects._DEAR_NS", 8e8)
    source = "package m\nvar sink int\nfunc Work() { for i := 0; i < %d; i++ { sink += i } }\n"
    tests = 'package m\nimport ("testing"; "time")\nfunc TestWork(t *testing.T) { Work() }\n'
    tests += "func TestSleeps(t *testing.T) { time.Sleep(time.Second) }\n"
    old = {"go.mod": "module m\ngo 1.19\n", "m.go": source % 50_000, "m_test.go": tests}
    result = judged(repo, old, {"m.go": source % 500_000})
    assert blamed(result) == ["m.go:3 Work"]
    assert times_run(result, "TestSleeps") == 1
