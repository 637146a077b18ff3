"""A project that has only tests."""

import shutil
import subprocess
from pathlib import Path

import pytest

from benchproof import Settings, bisect, check, run, verify
from benchproof.model.analysis import fails
from benchproof.report.terminal import render

CLEAR = Settings(confidence=50)
IGNORED = {".gitignore": "__pycache__\nnode_modules\n"}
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
PYTEST = """import time, pytest, pkg
ran = []
@pytest.fixture
def fresh(): return [1]
def test_outer(fresh): assert fresh.pop() and pkg.outer()
def test_constant(): pkg.by_constant()
def test_once(): assert not ran; ran.append(pkg.outer())
def test_waits(): time.sleep(0.02); pkg.outer()
def test_fails(): assert not pkg.outer()
"""
UNITTEST = """import unittest, pkg
class Case(unittest.TestCase):
    def setUp(self): self.fresh = [1]
    def test_outer(self): self.assertTrue(self.fresh.pop() and pkg.outer())
"""


def library(**changes):
    return LIBRARY.format(**{"steps": 3000, "inner": 3000, "calls": 2, "mark": 0} | changes)


def judged(repo, old, new, command=None, settings=CLEAR, **options):
    repo.commit(old | IGNORED)
    repo.write(new)
    before = repo.git("status", "--porcelain")
    result = check(command, settings=settings, **options)
    assert verify(result.folder) and repo.git("status", "--porcelain") == before
    return result


def blamed(result):
    return sorted(row.benchmark for row in result.analysis.comparisons if fails(row))


def screen(result):
    return "\n".join(line.plain for line in render(result.analysis, None, False))


def edited(repo, suite=PYTEST, **changes):
    old = {"pkg/__init__.py": library(), "tests/test_it.py": suite}
    return judged(repo, old, {"pkg/__init__.py": library(**changes)})


def test_a_bare_check_names_the_callee_and_says_what_it_left_out(repo):
    result = edited(repo, inner=15_000, mark=1)
    assert (result.exit_status, blamed(result)) == (1, ["pkg/__init__.py:2 inner"])
    assert result.analysis.tested[0].left_out == dict.fromkeys(
        ("fail on both sides", "mostly wait", "cannot be repeated"), 1
    )
    assert result.analysis.unmeasured_edits == ["pkg/__init__.py:8 never_run"]
    assert "times slower, in tests/test_it.py::test_outer." in screen(result)


def test_a_callee_that_only_runs_more_often_is_not_blamed(repo):
    result = edited(repo, UNITTEST, calls=12, inner=3001)
    assert blamed(result) == ["pkg/__init__.py:4 outer"]
    assert "unittest" in result.analysis.tested[0].workload


def test_an_edited_constant_is_put_down_to_the_function_that_uses_it(repo):
    result = edited(repo, steps=20_000)
    assert blamed(result) == ["pkg/__init__.py:6 by_constant"]
    shutil.copy(result.folder / "test_it_benchmark.py", "tests")
    once = Settings(rounds=1, warmup=0)
    offered = run("python -m pytest tests/test_it_benchmark.py", settings=once).analysis
    names = {one.benchmark for one in offered.measurements}
    assert names == {None, "tests/test_it_benchmark.py/test_constant"}


def test_a_small_function_that_grows_a_little_passes(repo):
    suite = "import pkg\ndef test_it(): pkg.inner(); sum(range(300_000))"
    result = edited(repo, suite, inner=4000)
    assert result.exit_status == 0 and result.analysis.tested[0].timed == 1


def test_documents_need_no_test_and_an_untested_edit_is_no_pass(repo):
    result = judged(repo, {"pkg/__init__.py": library(), "tests/test_it.py": PYTEST}, {"a.md": ""})
    assert result.exit_status == 0 and not result.analysis.tested[0].tests
    repo.write({"pkg/__init__.py": library().replace("return 0", "return 1")})
    assert check(settings=Settings(strict=True)).exit_status == 3


def test_the_import_and_what_a_test_leaves_behind(repo):
    old = "def f():\n    return bytes(50_000)\n"
    new = "sum(range(3_000_000))\nseen = []\ndef f():\n    seen.append(bytes(50_000))\n"
    files = {"pkg/__init__.py": old, "tests/test_it.py": "import pkg\ndef test_f(): pkg.f()"}
    rows = judged(repo, files, {"pkg/__init__.py": new}).analysis.comparisons
    found = {(row.benchmark, row.metric) for row in rows if fails(row)}
    assert found >= {("import pkg", "time"), ("tests/test_it.py::test_f", "kept_memory")}


def test_beside_benchmarks_the_tests_take_what_those_do_not_run(repo):
    files = {"pkg/__init__.py": library(), "tests/test_it.py": PYTEST}
    files["bench/test_b.py"] = "import pkg\ndef test_b(benchmark): benchmark(pkg.inner)"
    new = library(inner=3001).replace("range(STEPS)", "range(9 * STEPS)")
    settings = Settings(confidence=50, threshold=30, metrics=("time",))
    result = judged(repo, files, {"pkg/__init__.py": new}, settings=settings, tests=True)
    assert blamed(result) == ["pkg/__init__.py:6 by_constant"]
    assert [
        row.benchmark for row in result.analysis.comparisons if row.tests and row.gates
    ] == blamed(result)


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
    shutil.copy(result.folder / "m_benchmark_test.go", ".")
    subprocess.run(["go", "vet", "."], check=True)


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


def test_bisect_follows_a_function_past_a_readme_and_to_another_line(repo):
    suite = {"tests/test_it.py": "import pkg\ndef test_it(): pkg.inner()\n"}
    repo.commit({"pkg/__init__.py": library()} | suite | IGNORED)
    repo.commit({"README.md": "no test runs this"})
    bad = repo.commit({"pkg/__init__.py": library(inner=30_000)})
    repo.commit({"pkg/__init__.py": "\n\n" + library(inner=30_000)})
    assert bisect("HEAD~3", settings=CLEAR).analysis.first_bad == bad
