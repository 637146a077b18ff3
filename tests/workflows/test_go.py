"""`go test -bench`, as Go users type it."""

import json
import os
from pathlib import Path

import pytest
from simulation import row

from benchproof import Settings, check, host, verify
from benchproof.measure.program import Program
from benchproof.runtimes.go import command as go

TESTS = """package a
import ("fmt"; "os"; "testing"; "time")
func BenchmarkWait(b *testing.B) {
    b.Run("x[1]+é", func(b *testing.B) {
        if _, err := os.Stat("testdata/file"); err != nil { b.Fatal(err) }
        for i := 0; i < b.N; i++ { time.Sleep(Pause) }
    })
}
func BenchmarkPrints(b *testing.B) {
    for i := 0; i < b.N; i++ { fmt.Println("a line"); time.Sleep(time.Millisecond) }
}
"""
FILES = {
    "go.mod": "module m\ngo 1.19\n",
    "a/a.go": "package a\nconst Pause = 1000000\n",
    "a/a_test.go": TESTS,
    "a/testdata/file": "",
    "none/none.go": "package none\n",
}


@pytest.fixture(autouse=True)
def plain_go(needs, monkeypatch):
    needs("go")
    monkeypatch.delenv("GOMAXPROCS", raising=False)


@pytest.mark.slow
@pytest.mark.usefixtures("unaudited")
def test_the_sides_take_turns_and_no_turn_is_on_the_others_clock(repo):
    repo.commit(FILES)
    repo.write({"a/a.go": "package a\nconst Pause = 30000000\n"})
    result = check("go test -bench . -count=3 -benchtime=2x ./...", settings=Settings(rounds=1))
    wait = row(result, benchmark="m/a.BenchmarkWait/x[1]+é")
    assert (wait.design, wait.threshold_percent) == ("lockstep", 2)
    assert wait.baseline < 10e6 < 20e6 < wait.candidate
    rows = {r.benchmark: r.threshold_percent for r in result.analysis.comparisons if r.gates}
    cpus = len(host.usable_cpus())
    assert rows == {
        f"m/a.{name}{suffix}": threshold
        for name in ("BenchmarkWait/x[1]+é", "BenchmarkPrints")
        for suffix, threshold in [("", 2), (f"-{cpus}", 10)][:cpus]
    }
    figures = json.loads(max(result.folder.glob("raw/*-b.results.json")).read_text())["figures"]
    assert {len(figure["turns"]) for figure in figures} == {3}
    assert "\t       2\t" in max(result.folder.glob("raw/*-b.output")).read_text()
    verify(result.folder)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a/a.go": "package a\nconst Pause = nothing\n"}, "undefined: nothing"),
        (
            {"a/a_test.go": TESTS + 'func TestB(t *testing.T) { t.Fatal("wrong") }'},
            "wrong",
        ),
    ],
)
def test_a_package_that_does_not_build_or_pass_is_a_failure(repo, files, words):
    repo.commit(FILES)
    repo.write(files)
    command = "go test -bench=Wait -cpu 1 ./..."
    result = check(command, settings=Settings(rounds=1))
    [failure] = result.analysis.failures
    assert (result.exit_status, failure.side, failure.command) == (3, "candidate", command)
    assert words in failure.error_output


@pytest.mark.parametrize(
    ("line", "order"),
    [
        (
            "go test -run=^$ -bench=A -benchtime 1.5s ./x",
            [["./x"], [], ["-test.run=^$"], "A", 0, 1_500_000_000, 0],
        ),
        (
            "A=b go test ./x -tags t -v --bench B -benchmem -count 4",
            [["./x"], ["-tags=t"], ["-test.benchmem"], "B", 0, 0, 4],
        ),
        ("go test -bench=. -cpuprofile p", None),
        ("go test -bench=. -benchtime=soon", None),
        ("go test -bench=. | tee out", None),
        ("go test ./...", None),
    ],
)
def test_the_users_flags_win_or_else_go_test_itself_runs(line, order):
    found = go.order_of(Program(command=line, cwd=Path(), env={}), Path("built"))
    assert (found and list(found[2:-1])) == order


def test_a_pattern_that_matches_nothing_is_named(repo):
    repo.commit(FILES)
    result = check("go test -bench=Nope ./...")
    assert result.exit_status == 3
    assert "no benchmark matches -bench=Nope" in result.analysis.failures[0].error_output


def test_a_test_that_can_run_only_once_does_no_harm(repo):
    once = "var ran bool\nfunc TestOnce(t *testing.T) { if ran { t.Fail() }; ran = true }"
    repo.commit(FILES | {"a/a_test.go": TESTS + once})
    assert check("go test -bench Wait ./...", settings=Settings(rounds=1)).exit_status == 0


def test_odd_names_a_time_for_each_item_and_what_vet_dislikes_are_all_measured(repo):
    cpus = host.allowed_cpus()
    source = """package a
import ("testing"; "time")
func TestVet(t *testing.T) { t.Logf("%d", "text") }
func BenchmarkPool(b *testing.B) {
    b.Run("workers-CPUS", func(b *testing.B) {
        for i := 0; i < b.N; i++ { time.Sleep(time.Millisecond) }
        b.ReportMetric(2, "ns/op")
    })
}
"""
    repo.commit({"go.mod": FILES["go.mod"], "a_test.go": source.replace("CPUS", str(cpus))})
    result = check("go test -vet=off -bench=.", settings=Settings(rounds=1, timeout=30))
    on_one = row(result, benchmark=f"m.BenchmarkPool/workers-{cpus}")
    assert 0 < on_one.baseline <= 2  # the share that it waited for a CPU is taken off
    assert (on_one.threshold_percent, on_one.rounds) == (2, 1)


def test_flags_for_tests_are_taken_from_goflags_too(repo, monkeypatch):
    monkeypatch.setenv("GOFLAGS", "-benchmem -benchtime=5x -mod=mod")
    program = Program(command="go test -bench=. -benchtime=7x", cwd=Path(), env=dict(os.environ))
    order = go.order_of(program, Path("built"))
    assert (order.test_flags, order.calls) == (["-test.benchmem"], 7)
