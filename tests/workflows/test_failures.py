"""A failure is never a speed-up, and never a pass."""

import pytest
from simulation import Cost, row, simulate

from benchproof import Settings, check, verify

ONE = Settings(rounds=1, metrics=("time",))
PYTEST = "pytest -q -p no:benchmark"


def checked(repo, command, old, new, settings=ONE):
    repo.commit({**old, ".gitignore": "__pycache__\n"})
    repo.write(new)
    result = check(command, settings=settings)
    assert verify(result.folder)
    return result


def said(result):
    failures = (f"{f.benchmark} {f.problem} {f.error_output}" for f in result.analysis.failures)
    return " ".join([*failures, *(note.message for note in result.analysis.notes)])


@pytest.mark.parametrize("command", ["sh app | gzip > out", "sh app; echo done"])
def test_a_crash_in_the_first_half_of_a_command_line(repo, command):
    result = checked(repo, command, {"app": "echo 1"}, {"app": "echo no table >&2; exit 1"})
    assert result.exit_status == 3 and "no table" in said(result)


@pytest.mark.parametrize("command", ["yes | head -1; sh app", "sh app &> /dev/null"])
def test_what_is_no_failure_is_run_to_its_end(repo, command):
    result = checked(repo, command, {"app": "sleep 0.01"}, {"app": "sleep 0.3"})
    assert row(result).candidate > 0.25e9


def test_a_script_that_leaves_its_work_in_the_background(repo):
    result = checked(repo, "sh app", {"app": "sleep 5 &"}, {"app": "sleep 9 &"})
    assert result.exit_status == 3 and "in the background" in said(result)


def test_output_goes_where_grep_does_all_its_work(repo):
    script = "python -c 'import os, stat; assert stat.S_ISFIFO(os.fstat(1).st_mode)'"
    assert not checked(repo, script, {}, {}).analysis.failures


@pytest.mark.parametrize(
    ("loop", "refused"),
    [("while time.monotonic() < end: pass", True), ("time.sleep(0.2); sum(range(3000000))", False)],
)
def test_a_program_that_runs_for_a_set_time_whatever_it_prints(repo, loop, refused):
    app = f"import time\nend = time.monotonic() + 0.3\n{loop}\n"
    settings = Settings(rounds=2, design="serial", warmup=0)
    result = checked(repo, "python -S app.py", {"app.py": app}, {"app.py": app + "1"}, settings)
    assert ("runs for a set time" in said(result), result.exit_status == 3) == (refused, refused)


def test_rounds_that_cost_more_than_a_run_alone_show_no_set_time(repo, tmp_path):
    app = f"""import os
with open({str(tmp_path / "runs")!r} + os.environ["BENCHPROOF_ROOT"][-1], "a") as runs:
    is_a_round = runs.tell() == 1
    runs.write(".")
sum(range(12_000_000 if is_a_round else 3_000_000))
"""
    settings = Settings(rounds=1, design="serial", warmup=1, threshold=500)
    result = checked(repo, "python -S app.py", {"app.py": app}, {"app.py": app + "1"}, settings)
    assert not result.analysis.failures
    assert (tmp_path / "runsb").read_text().startswith("...")  # so it was held back


@pytest.mark.parametrize(("status", "fatal"), [(-11, True), (1, False)])
def test_a_failure_in_one_round_of_two_at_once(status, fatal):
    statuses = iter([0, 0, 0, 0, 0, 0, 0, status])
    costs = (Cost(), lambda _: Cost(exit_code=next(statuses, 0)))
    result, _ = simulate({"w": costs}, rounds=12)
    assert (result.exit_status == 3) == fatal
    assert ("signal 11" if fatal else "exited with status 1") in said(result)


SKIPS = """import lib, pytest
def test_a(benchmark): benchmark(sum, range(100))
def test_b(benchmark):
    if not lib.FAST: pytest.skip("no fast path")
    benchmark(sum, range(10))
"""


@pytest.mark.parametrize(("accept", "status"), [((), 3), (("*test_b",), 0)])
def test_a_benchmark_that_skips_itself_in_the_candidate(repo, accept, status):
    old = {"test_it.py": SKIPS, "lib.py": "FAST = True"}
    result = checked(
        repo, PYTEST, old, {"lib.py": "FAST = False"}, Settings(rounds=1, accept=accept)
    )
    assert result.exit_status == status and "no fast path" in said(result)
    assert "names nothing" not in said(result)


def test_an_answer_that_has_shrunk(repo):
    result = checked(repo, "sh app", {"app": "seq 5000"}, {"app": "echo try again"})
    assert result.exit_status == 3 and "far smaller answer" in said(result)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "problem"), [("time.sleep(99)", "stopped after"), ("os.abort()", "signal 6")]
)
def test_a_benchmark_that_hangs_or_crashes_is_named_and_the_others_go_on(repo, body, problem):
    tests = "import lib\ndef test_bad(benchmark): benchmark(lib.f)\n"
    tests += "def test_good(benchmark): benchmark(sum, range(99))"
    old, new = {"test_it.py": tests, "lib.py": "def f(): pass"}, f"import os, time\ndef f(): {body}"
    result = checked(repo, PYTEST, old, {"lib.py": new}, Settings(rounds=1, timeout=6))
    [failure] = result.analysis.failures
    assert failure.benchmark == "test_it.py/test_bad" and problem in failure.problem
    assert row(result, benchmark="test_it.py/test_good") and result.exit_status == 3


def test_go_names_what_panics_and_what_is_skipped(repo, needs):
    needs("go")
    tests = """package m
import "testing"
func BenchmarkBad(b *testing.B) { if Broken { panic("no") } }
func BenchmarkSkips(b *testing.B) { if Broken { b.Skip("no fast path") } }
func BenchmarkGood(b *testing.B) { for i := 0; i < b.N; i++ { b.Name() } }
"""
    old = {
        "go.mod": "module m\ngo 1.19\n",
        "m_test.go": tests,
        "m.go": "package m\nvar Broken bool",
    }
    result = checked(repo, "go test -bench=. -cpu=1", old, {"m.go": "package m\nvar Broken = true"})
    assert [failure.benchmark for failure in result.analysis.failures] == ["m.BenchmarkBad"]
    assert "no fast path" in said(result) and row(result, benchmark="m.BenchmarkGood")


def test_the_users_threshold_holds_for_a_first_call(repo):
    library = "import functools, time\n@functools.cache\ndef table(): time.sleep(0.01)"
    files = {
        "lib.py": library,
        "test_it.py": "import lib\ndef test_a(benchmark): benchmark(lib.table)",
    }
    result = checked(repo, PYTEST, files, {}, Settings(rounds=1, threshold=5))
    assert row(result, metric="first_call", benchmark="test_it.py/test_a").threshold_percent == 5
