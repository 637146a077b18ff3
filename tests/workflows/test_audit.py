"""What short samples hide, and the harness's own loop shows."""

import shutil
from pathlib import Path
from statistics import median

import pytest
from simulation import row

from benchproof import Settings, check, verify
from benchproof.analysis.workload_state import WorkloadState

FEW = Settings(rounds=1, metrics=("time",))
NODE_MODULES = Path(__file__).parents[1] / "node/node_modules"

# It stands for anything that only the harness's own loop meets. A count of calls would depend on
# the machine's speed.
PYTHON = """import os
def work(): sum(range(%d if "BENCHPROOF_OWN_WAY" in os.environ else 4000))
"""
SUITES = {
    "pytest": {"test_a.py": "import lib\ndef test_work(benchmark): benchmark(lib.work)"},
    "pytest -p no:benchmark": {
        "test_a.py": "import lib\ndef test_work(benchmark): benchmark(lib.work)"
    },
    "asv run": {
        "asv.conf.json": "{}",
        "benchmarks/__init__.py": "",
        "benchmarks/a.py": "import lib\ndef time_work(): lib.work()",
    },
}
GO = """package m
import "testing"
var sink int
func spin(n int) { for i := 0; i < n; i++ { sink += i } }
"""


def judged(repo, command, files, name, old, new, settings=FEW):
    repo.commit({**files, name: old, ".gitignore": "__pycache__\nnode_modules\n"})
    repo.write({name: new})
    result = check(command, settings=settings)
    assert verify(result.folder)
    return result


def own_way(result):
    return "".join(note.message for note in result.analysis.notes if note.kind == "own_way")


def times(result):
    return [r.percent_change for r in result.analysis.comparisons if r.gates and not r.rests_on]


@pytest.mark.slow
@pytest.mark.parametrize("command", SUITES)
def test_a_cost_that_only_the_harness_meets(repo, command):
    result = judged(repo, command, SUITES[command], "lib.py", PYTHON % 4000, PYTHON % 25_000)
    assert "in a long run" in own_way(result) and times(result)[0] > 60


@pytest.fixture
def busy_warm_up(monkeypatch):
    """Trebles the warm-up's figures, as other programs on its CPU would."""
    note = WorkloadState._note_looks

    def trebled(state, values):
        note(state, {name: {s: 3 * v for s, v in one.items()} for name, one in values.items()})

    monkeypatch.setattr(WorkloadState, "_note_looks", trebled)


@pytest.mark.slow
def test_go_a_cost_in_every_1000th_call(repo, needs, busy_warm_up):
    needs("go")
    suite = GO + (
        "func BenchmarkPut(b *testing.B) { for i := 1; i <= b.N; i++ {\n"
        "    spin(4000); if i%1000 == 0 { spin(Flush) } } }"
    )
    files = {"go.mod": "module m\ngo 1.19\n", "m_test.go": suite}
    old, new = (f"package m\nconst Flush = {steps}\n" for steps in (1, 20_000_000))
    result = judged(repo, "go test -bench=. -cpu=1", files, "m.go", old, new)
    assert "in a long run" in own_way(result) and times(result)[0] > 100


@pytest.mark.slow
def test_go_a_name_that_begins_another_runs_alone_and_the_collector_is_no_surprise(repo, needs):
    needs("go")
    suite = GO + (
        "var kept []byte\nfunc BenchmarkGet(b *testing.B) {\n"
        'for _, path := range []string{"a", "a/b"} { b.Run(path, func(b *testing.B) {\n'
        "    for i := 0; i < b.N; i++ { kept = make([]byte, Size*100) } }) } }"
    )
    files = {"go.mod": "module m\ngo 1.19\n", "m_test.go": suite}
    old, new = (f"package m\nconst Size = {size}\n" for size in ("4", "2 + 2"))
    command = "go test -bench=. -benchmem -cpu=1"
    result = judged(repo, command, files, "m.go", old, new, Settings(rounds=1))
    assert "no_audit" not in {note.kind for note in result.analysis.notes}
    assert "in a long run" not in own_way(result) and len(times(result)) == 6


def test_python_starts_each_benchmark_with_no_full_collection_in_prospect(repo):
    suite = (
        "import gc, os, lib\ndef test_it(benchmark):\n"
        "    gc.collect(1); seen = []\n"
        "    benchmark(lambda: (seen or seen.append(gc.get_count()[2]), lib.work()))\n"
        "    assert seen == [0] or 'BENCHPROOF_WATCH' in os.environ\n"
    )
    old, new = (f"def work(): sum(range({steps}))\n" for steps in (4000, 4001))
    result = judged(repo, "pytest", {"test_it.py": suite}, "lib.py", old, new)
    assert not result.analysis.failures and times(result)


@pytest.mark.slow
def test_both_sides_make_as_many_long_calls_in_pytest_benchmarks_own_loop(
    repo, monkeypatch, tmp_path
):
    monkeypatch.setenv("LOG", str(log := tmp_path / "log"))
    suite = (
        "import os, lib\ndef test_it(benchmark):\n    benchmark(lib.work)\n"
        "    if 'BENCHPROOF_OWN_WAY' in os.environ:\n"
        "        print(benchmark.stats.stats.rounds, file=open(os.environ['LOG'], 'a'))\n"
    )
    old, new = (f"def work(): sum(range({steps}))\n" for steps in (10**6, 2 * 10**6))
    judged(repo, "pytest", {"test_it.py": suite}, "lib.py", old, new)
    first, second, *_ = log.read_text().split()
    assert first == second and int(first) > 5


@pytest.mark.slow
def test_go_a_benchmark_that_reads_what_the_last_one_wrote(repo, needs):
    needs("go")
    suite = GO + (
        "var rows int\nfunc BenchmarkWrite(b *testing.B) { rows = 200; spin(b.N) }\n"
        "func BenchmarkRead(b *testing.B) { spin(b.N * (100 + rows*Steps)) }"
    )
    files = {"go.mod": "module m\ngo 1.19\n", "m_test.go": suite}
    old, new = (f"package m\nconst Steps = {steps}\n" for steps in (10, 200))
    result = judged(repo, "go test -bench=. -cpu=1", files, "m.go", old, new)
    assert "in the suite's order" in own_way(result)
    assert row(result, benchmark="m.BenchmarkRead").percent_change > 200


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        'import { measure } from "mitata";\nawait measure(work, { batch_threshold: 0 });',
        'import { Bench } from "tinybench";\n'
        'await new Bench({ warmup: false }).add("work", work).run();',
    ],
    ids=["mitata's measure alone", "tinybench"],
)
def test_node_a_cost_that_only_the_harness_meets(repo, needs, script):
    needs("node")
    if not NODE_MODULES.is_dir():
        pytest.skip("needs `npm install --prefix tests/node`")
    for package in ("mitata", "tinybench"):
        shutil.copytree(NODE_MODULES / package, repo.path / "node_modules" / package)
    library = """const late = process.env.BENCHPROOF_OWN_WAY;
    export function work() {
        if (late) for (let i = 0; i < %d; i++) performance.now();
        for (let i = 0; i < 100; i++) performance.now();
    }"""
    files = {"package.json": "{}", "bench.mjs": f'import {{ work }} from "./lib.mjs";\n{script}'}
    result = judged(repo, "node bench.mjs", files, "lib.mjs", library % 0, library % 900)
    assert "in a long run" in own_way(result) and times(result)[0] > 100


def test_a_skipped_subtest_drops_nothing_and_a_plain_change_needs_no_other_way(repo):
    suite = """import lib, pytest
def test_work(benchmark, subtests):
    benchmark(lib.work)
    with subtests.test(): pytest.skip("no GPU")
"""
    old, new = (f"def work(): sum(range({steps}))" for steps in (2000, 20_000))
    result = judged(repo, "pytest", {"test_a.py": suite}, "lib.py", old, new)
    assert times(result)[0] > 300 and not own_way(result)


def test_a_candidate_that_breaks_only_in_a_long_run_fails(repo, monkeypatch):
    monkeypatch.setattr("benchproof.measure.suite_runner._MOST_SPARE_NS", 0)
    library = "import itertools\nn = itertools.count()\ndef work(): assert next(n) < %d, 'full'"
    result = judged(repo, "pytest", SUITES["pytest"], "lib.py", library % 10**9, library % 20_000)
    assert result.exit_status == 3 and "full" in result.analysis.failures[0].problem


DEEP = """import os, resource
def descend(left): return left and descend(left - 1)
def work():
    descend(%d)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(20): descend(600)
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
    with open(os.environ["FAULTS"] + str("BENCHPROOF_OWN_WAY" in os.environ), "a") as log:
        print(faults, file=log)
"""
PEDANTIC = "import lib\ndef test_work(benchmark): benchmark.pedantic(lib.work, rounds=50)"


@pytest.mark.parametrize(
    ("command", "files"), [*SUITES.items(), ("pytest", {"test_a.py": PEDANTIC})]
)
def test_no_loop_pays_for_the_chunks_of_pythons_frame_stack(
    repo, command, files, monkeypatch, tmp_path_factory
):
    logs = tmp_path_factory.mktemp("faults")
    monkeypatch.setenv("FAULTS", str(logs / "audit_"))
    judged(repo, command, files, "lib.py", DEEP % 600, DEEP % 601)
    for log in ("audit_True", "audit_False"):
        assert median(map(int, (logs / log).read_text().split())) == 0
