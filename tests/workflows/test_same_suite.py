"""Both sides run one version of the benchmarks."""

from pathlib import Path

import pytest
from simulation import row

from benchproof import Settings, check, explain, verify
from benchproof.runtimes.table import CONVENTIONS

LIBRARY = "import time\ndef {name}(n):\n    time.sleep({each} * n / 1000)\n"
TEST = "import lib\ndef test_{test}(benchmark):\n    benchmark(lib.{name}, {n})\n"
OLD = {"name": "work", "each": 1, "test": "work", "n": 10}


def changed(repo, more=None, settings=None, **new):
    def files(values):
        return {"lib.py": LIBRARY.format(**values), "test_it.py": TEST.format(**values)}

    repo.commit(files(OLD))
    texts = files(OLD | new)
    repo.write(texts | {name: texts.get(name, "") + text for name, text in (more or {}).items()})
    result = check("python -m pytest", settings=Settings(rounds=1, **settings or {}))
    verify(result.folder)
    assert len(list(Path(".benchproof/runs").iterdir())) == 1
    return result, " ".join(note.message for note in result.analysis.notes)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["work", "renamed"])
def test_a_smaller_input_hides_no_slowdown(repo, name):
    result, said = changed(repo, each=5, n=1, test=name)
    assert row(result, benchmark=f"test_it.py/test_{name}").percent_change > 100
    assert "the candidate's test_it.py" in said and not result.analysis.unmatched


def test_explain_gets_the_same_files(repo, tmp_path):
    log = tmp_path / "log"
    repo.commit({"lib.py": "", "bench.py": "import lib"})
    repo.write(
        {"lib.py": "1", "bench.py": f"import lib; open('{log}', 'a').write(lib.__file__[-8])"}
    )
    check("python bench.py", settings=Settings(rounds=1))
    log.unlink()
    explain(workloads=["*"], instruments=["counters"])
    assert set(log.read_text()) == {"a", "b"}


@pytest.mark.slow
def test_the_baselines_are_taken_where_the_candidates_need_new_code(repo):
    more = {
        "lib.py": "def new(): pass",
        "test_it.py": "def test_new(benchmark): benchmark(lib.new)",
    }
    result, said = changed(repo, more, each=5, n=1)
    assert row(result, benchmark="test_it.py/test_work").percent_change > 100
    assert "the baseline's test_it.py" in said
    assert [one.benchmark for one in result.analysis.unmatched] == ["test_it.py/test_new"]


@pytest.mark.slow
@pytest.mark.parametrize(("accept", "status"), [((), 3), (("*test_work",), 0)])
def test_what_runs_in_neither_version_is_not_compared(repo, accept, status):
    result, said = changed(repo, settings={"accept": accept}, name="other", n=1)
    assert (result.exit_status, "not compared" in said) == (status, not accept)
    assert row(result, benchmark="test_it.py/test_work").gates == bool(accept)


def test_an_ordinary_test_that_changes_leaves_the_benchmarks_alone(repo):
    more = {"test_it.py": "def test_plain(): assert lib.NEW", "lib.py": "NEW = 1"}
    result, said = changed(repo, more, each=2)
    assert result.exit_status == 0 and "test_it.py" not in said


def test_a_removed_benchmark_still_fails_on_request(repo):
    result, _ = changed(repo, settings={"fail_on_removed": True}, test="renamed")
    assert result.exit_status == 3 and result.analysis.unmatched[0].change == "removed"


def test_a_benchmark_that_runs_nothing_else_is_the_code_under_test(repo):
    script = "import time; exec(open('.hooks.py').read()); time.sleep({})"
    repo.commit({"bench.py": script.format(0.01), "lib.py": "", ".hooks.py": ""})
    repo.write({"bench.py": script.format(0.3)})
    assert row(check("python -S bench.py", settings=Settings(rounds=1))).percent_change > 100


def test_a_new_script_is_run_on_the_old_code_too(repo):
    repo.commit({"lib.py": LIBRARY.format(**OLD)})
    repo.write(
        {"lib.py": LIBRARY.format(**OLD | {"each": 30}), "bench.py": "import lib; lib.work(10)"}
    )
    result = check("python bench.py", settings=Settings(rounds=1, out="../out", resume=True))
    assert row(result).percent_change > 100


@pytest.mark.slow
def test_a_new_file_that_the_command_names_is_run_on_the_old_code_too(repo):
    repo.commit({"lib.py": LIBRARY.format(**OLD), "test_it.py": TEST.format(**OLD)})
    repo.write({"lib.py": LIBRARY.format(**OLD | {"each": 9}), "test_new.py": TEST.format(**OLD)})
    result = check("python -m pytest test_it.py test_new.py", settings=Settings(rounds=1))
    assert row(result, benchmark="test_new.py/test_work").percent_change > 100


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("tests/data/big.json", True),
        ("pkg/tests/helpers.py", True),
        ("conftest.py", True),
        ("a/b_test.go", True),
        ("src/a.bench.ts", True),
        ("tools/bench.py", True),
        ("pkg/perf/test_speed.py", True),
        ("pkg/benchmark.py", False),
        ("pkg/test_runner.py", False),
        ("django/test/client.py", False),
        ("src/tool/bench/clock.py", False),
        ("app.py", False),
    ],
)
def test_a_librarys_file_is_not_taken_for_the_suites(file, counts):
    named = "python app.py tools/bench.py --benchmark-only pkg/perf/test_speed.py/test_it"
    assert CONVENTIONS.is_of_a_suite(file, named) == counts
