"""Real benchmark processes, with effects far above any noise."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from simulation import row

from benchproof import Settings, check, compare, race, run, verify

HEAD = "import os, time\nfrom benchproof import bench\nsuite = bench.Suite('s')\n"
QUICK = Settings(rounds=1, metrics=("time",))


@pytest.fixture(autouse=True)
def with_every_plugin(isolated, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS")


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setenv("BENCH_MIN_TIME_NS", "0")


def suite(*lines, **calls):
    added = [f"suite.benchmark(lambda: {call}, name={name!r})" for name, call in calls.items()]
    return HEAD + "\n".join([*lines, *added, "bench.main(suite)\n"])


def change(repo, old, new, settings=QUICK, command="python b.py"):
    repo.commit({"b.py": old})
    repo.write({"b.py": new})
    result = check(command, settings=settings)
    verify(result.folder)
    return result


def measured(result):
    return {r.benchmark for r in result.analysis.comparisons if r.benchmark}


def rounds(result):
    events = map(json.loads, (result.folder / "journal.jsonl").read_text().splitlines())
    return [event for event in events if event.get("purpose") == "measurement"]


def raw(result, round, side):
    lines = (result.folder / f"raw/1-{round['number']:04}-{side}.suite.jsonl").read_text()
    return {r["id"]: r for r in map(json.loads, lines.splitlines()) if "id" in r}


@pytest.mark.slow
def test_a_sleep_and_one_new_allocation_are_regressions_and_what_is_settled_drops_out(
    repo, monkeypatch
):
    # So it ends after so many rounds, however busy the machine is.
    monkeypatch.setattr("benchproof.checking.rounds.effort.Effort.patience_seconds", 600)
    # The last one differs one way and the other by turns, and so stays open.
    coin = "FLIP = int(os.environ['BENCH_JSONL'].split('/')[-2][:-1]) % 2"
    old = suite(coin, waits="None", allocates="None", flips="time.sleep(0.002 * FLIP)")
    new = suite(
        coin,
        waits="time.sleep(0.001)",
        allocates="bytes(100)",
        flips="time.sleep(0.002 - 0.002 * FLIP)",
    )
    config = "[workloads.w]\ncommand = 'python b.py'\nthresholds.peak_memory = 50\n"
    repo.commit({"benchproof.toml": config})
    result = change(repo, old, new, Settings(seed=3, confidence=95, strict=True), None)
    assert result.exit_status == 1
    waits, allocates = (
        row(result, benchmark="s/waits"),
        row(result, "allocations", None, "s/allocates"),
    )
    assert (waits.verdict, waits.design) == ("regressed", "lockstep")
    assert (allocates.verdict, allocates.baseline, allocates.candidate) == ("regressed", 0, 1)
    *_, last = rounds(result)
    first = next(round for round in rounds(result) if "waits" in raw(result, round, "a"))
    before, after = (raw(result, first, side)["waits"] for side in "ab")
    assert (before["evals"], before["samples"]) == (after["evals"], after["samples"])
    assert list(raw(result, last, "a")) == ["flips"] and last["subset"]
    assert row(result, "peak_memory").rounds < row(result, benchmark="s/flips").rounds


@pytest.mark.slow
def test_sides_that_differ_or_raise_still_compare_the_rest(repo, cli):
    old = suite(gone="1", a="1", breaks="1", b="1")
    new = suite(b="1", breaks="1 / 0", a="1", new="1")
    result = change(repo, old, new)
    assert (result.exit_status, measured(result), row(result).gates) == (3, {"s/a", "s/b"}, False)
    assert {(u.benchmark, u.change) for u in result.analysis.unmatched} == {
        ("s/gone", "removed"),
        ("s/new", "added"),
    }
    assert [(f.benchmark, f.side) for f in result.analysis.failures] == [("s/breaks", "candidate")]
    shown = cli("check", "--rounds", 1, "--", "python b.py").stdout
    assert "s/breaks failed on the candidate: ZeroDivisionError" in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "problem"), [("os._exit(7)", "status 7"), ("time.sleep(99)", "was stopped")]
)
def test_a_side_that_crashes_or_hangs_in_lockstep_gets_the_blame(repo, call, problem):
    late = f"{call} if os.environ['PYTHONHASHSEED'] != '1' else None"  # after the warm-up
    result = change(repo, suite(f="1"), suite(f=late), Settings(timeout=2, metrics=("time",)))
    [failure] = result.analysis.failures
    assert (result.exit_status, failure.side) == (3, "candidate") and problem in failure.problem


def test_sides_that_wait_for_one_lock_go_serial(repo, tmp_path, monkeypatch):
    monkeypatch.setattr("benchproof.measure.designs.by_sample._PATIENCE_SECONDS", 0)
    lock = f"import fcntl; fcntl.flock(os.open({str(tmp_path)!r}, os.O_RDONLY), fcntl.LOCK_EX)"
    result = change(repo, suite(lock, f="1"), suite(lock, f="2"))
    [workload] = result.analysis.workloads
    assert (workload.design, measured(result)) == ("serial", {"s/f"})
    assert "stood still" in workload.design_reason


@pytest.mark.parametrize(
    "text",
    [suite(), suite(f="1 / 0"), suite("suite.benchmark(print, name=f'f{os.getpid()}')")],
    ids=["empty", "all fail", "names vary"],
)
def test_a_suite_with_nothing_to_compare_never_passes(repo, text):
    assert change(repo, text, text + "#", Settings()).exit_status == 3


def test_an_interpreter_without_benchproof_borrows_the_library_and_memray(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    pipeline = "suite.pipeline(lambda stages: stages.run_pass('p', bytes, 9), name='pipe')"
    Path("b.py").write_text(suite(pipeline, f="bytes(100)"))
    result = race(["bare/bin/python b.py", "python b.py"], settings=Settings(rounds=1))
    for name in ("s/f", "s/pipe/pass/p"):
        counted = row(result, "allocations", benchmark=name)
        assert (counted.baseline, counted.candidate, counted.design) == (1, 1, "lockstep")


@pytest.mark.slow
@pytest.mark.usefixtures("unaudited")
def test_more_than_256_benchmarks_take_several_processes(repo):
    text = suite("suite.benchmark(lambda n: n, name='f', params={'n': range(300)})")
    result = change(repo, text, text.replace("n: n", "n: -n"))
    assert len(measured(result)) == 300 and result.analysis.workloads[0].rounds == 1
    assert [(r["part"], r["parts"]) for r in rounds(result)] == [(1, 2), (2, 2)]
    stored = run("python b.py", settings=Settings(rounds=2, warmup=0, metrics=("time",)))
    assert verify(stored.folder).receipts == 2
    assert {r.rounds for r in compare(stored.folder, stored.folder).analysis.comparisons} == {2}


PYTEST = {
    "pytest.ini": """[pytest]
addopts = -x --strict-markers --benchmark-disable --benchmark-min-rounds 3 --codspeed -n 2
filterwarnings = error
    ignore:Benchmarks are automatically disabled
""",
    "conftest.py": "def pytest_benchmark_update_json(config, benchmarks, output_json): pass\n",
    "test_it.py": """
import asyncio, os, pytest
from pytest_benchmark.fixture import BenchmarkFixture
from pytest_codspeed import BenchmarkFixture

@pytest.fixture
def numbers():
    yield [3, 1, 2]

@pytest.mark.benchmark(group="sorts", min_rounds=9)
@pytest.mark.parametrize("reverse", [False, True])
def test_sort(benchmark, numbers, reverse):
    assert benchmark(sorted, numbers, reverse=reverse)[1] == 2
    benchmark.extra_info.update(mean=benchmark.stats.stats.mean > 0, odd=float("nan"))

def test_pedantic(benchmark):
    calls = []
    setup = lambda: ((len(calls),), {})
    benchmark.pedantic(calls.append, setup=setup, rounds=3, warmup_rounds=1)
    assert calls == [0, 1, 2, 3]

def test_async(benchmark):
    assert benchmark(asyncio.sleep, 0, "awaited") == "awaited"

@pytest.mark.benchmark
def test_whole(numbers):
    sorted(numbers)

@pytest.mark.parametrize("path", [__file__])
def test_path(codspeed_benchmark, path):
    codspeed_benchmark(len, path)

def test_wrong(benchmark):
    assert benchmark(int) == 1

@pytest.mark.xfail
def test_expected(benchmark):
    assert benchmark(int) == 1

def test_in_a_loop(benchmark):
    async def body():
        assert await benchmark(asyncio.sleep, 0, "awaited") == "awaited"
    asyncio.run(body())

def test_lazy(benchmark):
    benchmark(lambda: (n for n in [1]))

def test_plain():
    assert False
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("installed", [True, False])
def test_a_pytest_suite_runs_unchanged(repo, tmp_path, monkeypatch, installed):
    repo.commit(PYTEST)
    python = sys.executable
    if not installed:  # an environment with all that ours has, but for those two and benchproof
        subprocess.run([python, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
        python, [site] = tmp_path / "env/bin/python", tmp_path.glob("env/lib/*/site-packages")
        for entry in Path(pytest.__file__).parents[1].iterdir():
            if not any(word in entry.name for word in ("bench", "codspeed", "hypothesis")):
                (site / entry.name).symlink_to(entry)
    result = check(f"{python} -m pytest", settings=Settings(rounds=1))
    names = "sort[False] sort[True] pedantic async in_a_loop lazy whole path[test_it.py]"
    assert measured(result) == {f"test_it.py/test_{name}" for name in names.split()}
    assert {f.benchmark for f in result.analysis.failures} == {
        "test_it.py/test_wrong",
        "test_it.py/test_plain",
    }
    assert "generator_not_drained" in {note.kind for note in result.analysis.notes}
    sort = row(result, "allocations", benchmark="test_it.py/test_sort[True]")
    assert (sort.group, sort.design, result.analysis.unmatched) == ("sorts", "lockstep", [])
    stored = raw(result, rounds(result)[0], "b")["test_sort[True]"]
    assert stored["extra_info"] == {"mean": True, "odd": "nan"}


def test_pytest_without_benchmarks_can_be_timed_whole_and_plain_pytest_sees_no_plugin(repo):
    repo.commit({"test_it.py": "def test(): pass\n"})
    once = Settings(rounds=1, design="serial", warmup=0)
    assert row(check("pytest", format="none", settings=once)).gates
    repo.write({"test_it.py": "import missing_module\n"})
    assert (
        "missing_module"
        in check("pytest", format="none", settings=once).analysis.failures[0].error_output
    )
    plugins = subprocess.check_output(["pytest", "-VV"], text=True, stderr=subprocess.STDOUT)
    assert "pytest-benchmark" in plugins and "benchproof.agent" not in plugins
    assert "benchproof-" not in plugins


@pytest.mark.slow
def test_a_slow_benchmark_is_called_in_every_warm_up(repo):
    test = "import time\ndef test_slow(benchmark):\n"
    test += "    assert benchmark(lambda: time.sleep(0.05) or 7) == 7\n"
    repo.commit({"test_b.py": test})
    result = check("python -m pytest", settings=Settings(rounds=1, warmup=3, metrics=("time",)))
    assert not result.analysis.failures and measured(result) == {"test_b.py/test_slow"}


def test_a_crash_while_counting_costs_only_the_counts(repo):
    dies = "'memray' in __import__('sys').modules and __import__('os').abort()"
    repo.commit({"b.py": suite(f=dies)})
    result = check("python b.py", settings=Settings(rounds=1))
    assert result.exit_status == 0 and row(result, benchmark="s/f").rounds == 1
    assert "allocations_not_counted" in {note.kind for note in result.analysis.notes}
