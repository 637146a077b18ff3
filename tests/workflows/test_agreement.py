"""The tools that we drive, with the flags and the set-ups that people give them."""

import subprocess
from pathlib import Path

import pytest

from benchproof import Settings, check, errors, race
from benchproof.importers.format import any_of
from benchproof.instruments.perf_stat import counting
from benchproof.measure.launcher import spawn
from benchproof.measure.launcher.messages import Launch

ONCE = Settings(rounds=1, design="serial", warmup=1)


def rows(result):
    assert not result.analysis.failures
    return {row.benchmark: row for row in result.analysis.comparisons if row.gates}


def test_a_child_that_exits_at_once_adds_no_instructions(repo, needs):
    needs("valgrind")
    source = "#include <unistd.h>\n#include <sys/wait.h>\nvolatile int n;\n"
    source += "int main() {{ while (n < 900000) n++; {} }}"
    repo.commit({"a.c": source.format("")})
    repo.write({"a.c": source.format("if (!fork()) _exit(0); wait(0);")})
    result = check(
        "./a.out", setup="cc a.c", settings=Settings(rounds=1, metrics=("instructions",))
    )
    assert 0 < rows(result)[None].percent_change < 1


def test_google_benchmark_takes_a_filter_with_brackets(needs):
    needs("c++")
    name = "sum<int[4]>{}"
    Path("a.cc").write_text(
        "#include <benchmark/benchmark.h>\nvoid f(benchmark::State& s) { for (auto _ : s) {} }\n"
        f'BENCHMARK(f)->Name("{name}"); BENCHMARK(f); BENCHMARK_MAIN();'
    )
    subprocess.run(["c++", "a.cc", "-lbenchmark", "-pthread"], check=True)
    command = ["./a.out", "--benchmark_list_tests", f"--benchmark_filter={any_of([name])}"]
    assert subprocess.check_output(command, text=True).split() == [name]


def test_pytest_without_autoloading_and_the_rest_of_the_fixture(repo):
    suite = """import random
def test_a(benchmark):
    assert benchmark(function_to_benchmark=random.random) == random.Random(0).random()
    stats = benchmark.stats
    assert stats.as_dict()["stats"]["min"] == stats.stats.as_dict()["min"] > 0
    assert stats["iqr_outliers"] >= 0 and not (benchmark.has_error or stats.has_error)
"""
    repo.commit(
        {"test_it.py": suite, "pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload"}
    )
    assert "test_it.py/test_a" in rows(check("python -m pytest", settings=ONCE))


def test_a_failure_behind_a_wrapper_shows_its_cause(repo):
    repo.commit({"a.sh": "echo the cause; exit $1"})
    for status, format in ((1, None), (0, "google-benchmark")):
        result = check(f"env -i sh a.sh {status}", format=format, settings=ONCE)
        assert "the cause" in result.analysis.failures[0].error_output


def test_a_benchmark_that_fails_in_the_baseline_hides_no_other(repo):
    script = "echo 'BenchmarkA 1 {} ns/op'; {}"
    repo.commit({"a.sh": script.format(5, "echo '--- FAIL: BenchmarkB'; exit 1")})
    repo.write({"a.sh": script.format(50, "echo 'BenchmarkB 1 5 ns/op'")})
    result = check("sh a.sh", format="go", settings=Settings(confidence=50))
    assert (result.exit_status, list(rows(result))) == (1, ["BenchmarkA"])
    assert "failed_before" in [note.kind for note in result.analysis.notes]


def test_hyperfine_with_a_full_path_its_own_export_and_ignored_failures(repo, needs):
    needs("hyperfine")
    repo.commit({"a.sh": "sleep 0.05; exit 1"})
    command = ["hyperfine", "-N", "-i", "-r2", "--export-json", "own.json", "--"]
    result = check([*command, f"sh '{repo.path}/a.sh'"], format="hyperfine", settings=ONCE)
    assert list(rows(result)) == ["sh 'a.sh'"]


def test_pyperf_command_keeps_our_flags_from_the_program(repo):
    repo.commit({"a.sh": "test $# = 0"})
    command = "python -m pyperf command -l 1 -n 1 -w 0 -p 1 -o own.json -- sh a.sh"
    assert list(rows(check(command, format="pyperf", settings=ONCE))) == ["command"]


def test_a_redirection_without_a_shell_is_noted():
    result = race(["true >a", "true"], shell="none", settings=ONCE)
    assert "> is passed to the program" in result.analysis.notes[0].message


def test_a_build_finds_tags_and_branches_whatever_gits_default_is(repo, monkeypatch):
    repo.commit({"a": ""})
    repo.git("tag", "-a", "-m", "release", "v1")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")  # known from git 2.45 on
    assert rows(check("git describe && git merge-base main HEAD", settings=ONCE))


def test_perf_gets_a_decimal_point_and_the_program_its_locale(tmp_path):
    launch = Launch(command=("a",), cwd=".", env={"LC_ALL": "de_DE.UTF-8"})
    words = counting()(launch, tmp_path).command
    assert words[:4] + words[-2:] == (
        "env",
        "LC_ALL=",
        "LC_NUMERIC=C",
        "perf",
        "LC_ALL=de_DE.UTF-8",
        "a",
    )


def test_the_shell_gives_back_what_macos_takes_from_it(monkeypatch):
    monkeypatch.setattr(spawn, "_spawn", lambda argv, *_: subprocess.check_output(argv, env={}))
    launch = Launch(command=("printenv", "DYLD_A"), cwd=".", env={"DYLD_A": "a 'b"})
    assert spawn.start(launch, []) == b"a 'b\n"


def test_a_cache_that_cannot_be_made_names_the_variable(repo, monkeypatch):
    repo.commit({"a": ""})
    monkeypatch.setenv("XDG_CACHE_HOME", str(repo.path / "a"))
    with pytest.raises(errors.UsageError, match="Set XDG_CACHE_HOME"):
        check("true")
