"""Google Benchmark, Catch2, criterion and JMH, by the commands that their users type."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from simulation import row

from benchproof import Settings, check, explain, verify
from benchproof.compiled.dialects import CATCH2, CRITERION, GOOGLE, Length
from benchproof.runtimes.jvm import jmh_driver
from benchproof.runtimes.native.profiler import stretches

ONCE = Settings(rounds=1)
WORK = """#include <unistd.h>
void spin(int n) { for (volatile int i = 0; i < n; i = i + 1); }
void steady() { spin(3000); }
void edited() { %s; }
"""
GOOGLE_SOURCE = """#include <benchmark/benchmark.h>
void steady(), edited();
void Steady(benchmark::State& s) { for (auto _ : s) steady(); }
void Edited(benchmark::State& s) { for (auto _ : s) edited(); }
BENCHMARK(Steady)->Name("a (b+c)");
BENCHMARK(Edited);
BENCHMARK_MAIN();
"""
WAITS_FOR_A_DEADLINE = """#include <time.h>
void wait() {
  timespec end;
  clock_gettime(CLOCK_MONOTONIC, &end);
  end.tv_nsec += 5000000, end.tv_sec += end.tv_nsec / 1000000000, end.tv_nsec %= 1000000000;
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, 0);
}
"""
GOOGLE_HOME = shlex.quote(str(Path(sys.prefix, "runners/benchmark")))
GOOGLE_BUILD = f"c++ -o bench b.cc work.cc -I{GOOGLE_HOME}/include -L{GOOGLE_HOME}/lib -lbenchmark"
GOOGLE_BUILD += f" -Wl,-rpath,{GOOGLE_HOME}/lib"


@pytest.fixture
def google(repo, installed):
    installed("benchmark")
    repo.commit({"b.cc": GOOGLE_SOURCE, "work.cc": WORK % "spin(3000)"})

    def edit(body):
        repo.write({"work.cc": WORK % body})

    return edit


def times(result):
    rows = result.analysis.comparisons
    return {r.benchmark: r for r in rows if r.benchmark and r.metric == "time"}


@pytest.mark.slow
def test_google_benchmark_needs_no_format_and_each_side_has_its_own_time(google):
    google("spin(30000)")
    result = check("./bench", setup=GOOGLE_BUILD, settings=ONCE)
    found = times(result)
    assert {name: one.design for name, one in found.items()} == {
        "a (b+c)": "lockstep",
        "Edited": "lockstep",
    }
    assert found["Edited"].percent_change > 300 and verify(result.folder)
    cpu_time = row(result, "cpu_time", benchmark="a (b+c)")
    assert found["a (b+c)"].baseline < cpu_time.baseline * 1.7


@pytest.mark.slow
@pytest.mark.parametrize("portable", ["", "1"])
def test_a_new_wait_counts_and_the_users_filter_holds(google, cli, monkeypatch, portable):
    monkeypatch.setenv("BENCHPROOF_PORTABLE", portable)
    google("usleep(2000)")
    command = ("./bench", "--benchmark_filter=Edited", "--benchmark_min_time=0.002")
    done = cli("check", "--json", "-r1", "--setup", GOOGLE_BUILD, "--", *command)
    [time] = (r for r in done.json["comparisons"] if r["benchmark"] and r["metric"] == "time")
    assert (time["benchmark"], done.json["workloads"][0]["design"]) == ("Edited", "lockstep")
    assert time["candidate"] > 1.5e6


@pytest.mark.slow
def test_a_crash_is_a_failure(google):
    google("_exit(9)")
    result = check("./bench", setup=GOOGLE_BUILD, settings=ONCE)
    [failure] = result.analysis.failures
    assert (result.exit_status, failure.side) == (3, "candidate")
    assert "exited with status 9" in failure.error_output


@pytest.mark.slow
def test_a_wait_for_a_deadline_takes_its_time_on_a_busy_cpu(google, cli, needs):
    needs("taskset")
    google("void wait(); wait()")
    Path("work.cc").write_text(Path("work.cc").read_text() + WAITS_FOR_A_DEADLINE)
    one_cpu = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    command = ("./bench", "--benchmark_filter=Edited", "--benchmark_min_time=0.0002")
    with subprocess.Popen([*one_cpu, sys.executable, "-c", "while True: pass"]) as busy:
        try:
            flags = ("--json", "-r1", "--setup", GOOGLE_BUILD)
            done = cli("check", *flags, "--", *command, before=one_cpu)
        finally:
            busy.kill()
    [time] = (r for r in done.json["comparisons"] if r["benchmark"] and r["metric"] == "time")
    assert time["candidate"] >= 5e6


@pytest.mark.parametrize(
    ("dialect", "typed", "added"),
    [
        (GOOGLE, "", "--benchmark_min_time=0.050000"),
        (GOOGLE, "--benchmark_min_time=3", ""),
        (
            CRITERION,
            "-n --nresamples=5 --measurement-time 9",
            "--warm-up-time=0.050000 --sample-size=10",
        ),
        (CATCH2, "--benchmark-samples 9 --benchmark-resamples 9", "--benchmark-warmup-time=20"),
    ],
)
def test_typed_lengths_win(dialect, typed, added):
    assert dialect.length(tuple(typed.split()), Length(50e6, 1000)) == tuple(added.split())


def test_a_selection_gives_way_and_a_flags_value_does_not():
    assert CRITERION.flags(("parse", "--sample-size", "20", "--bench")) == (
        "--sample-size",
        "20",
        "--bench",
    )
    assert CATCH2.select(["a, [b]", "c"]) == (r"a\, \[b\],c",)


@pytest.mark.slow
def test_catch2_gives_a_row_to_each_benchmark_of_a_case(repo, installed):
    home = shlex.quote(str(installed("catch2")))
    main = f"-std=c++17 -I{home}/include -L{home}/lib -Wl,-rpath,{home}/lib -lCatch2Main -lCatch2"
    source = """#include <catch2/benchmark/catch_benchmark.hpp>
#include <catch2/catch_test_macros.hpp>
void steady(), edited();
TEST_CASE("plain") { CHECK(true); }
TEST_CASE("a, b") { BENCHMARK("steady") { steady(); }; BENCHMARK("edited") { edited(); }; }
"""
    repo.commit({"b.cc": source, "work.cc": WORK % "spin(3000)"})
    repo.write({"work.cc": WORK % "spin(30000)"})
    found = times(check("./t", setup=f"c++ -o t b.cc work.cc {main}", settings=ONCE))
    assert set(found) == {"a, b/steady", "a, b/edited"}
    assert (found["a, b/edited"].design, found["a, b/edited"].percent_change > 300) == (
        "lockstep",
        True,
    )


@pytest.mark.slow
def test_criterion_takes_an_exact_name_and_every_sort_of_throughput(repo, installed):
    deps = installed("criterion") / "target/debug/deps"
    source = """use criterion::{Throughput::*, *};
fn all(c: &mut Criterion) {
  let mut group = c.benchmark_group("g");
  let sorts = [("a+b", Bits(8)), ("a+b+c", ElementsAndBytes { elements: 1, bytes: 2 })];
  for (name, each) in sorts {
    group.throughput(each);
    group.bench_function(name, |b| b.iter(|| (0..%d).map(std::hint::black_box).sum::<u64>()));
  }
}
criterion_group!(benches, all);
criterion_main!(benches);
"""
    repo.commit({"b.rs": source % 100})
    repo.write({"b.rs": source % 1000})
    [library] = deps.glob("libcriterion-*.rlib")
    setup = ["rustc", "--edition=2021", "b.rs", f"-L{deps}", f"--extern=criterion={library}"]
    result = check("./b --bench", setup=shlex.join(setup), settings=ONCE)
    rates = {r.benchmark: r.unit for r in result.analysis.comparisons if r.metric == "throughput"}
    assert rates == {"g/a+b": "bits/s", "g/a+b+c": "elements/s"}
    found = times(check("./b --bench --exact g/a+b", setup=shlex.join(setup), settings=ONCE))
    assert [(name, one.design) for name, one in found.items()] == [("g/a+b", "lockstep")]
    assert found["g/a+b"].percent_change > 300


@pytest.mark.slow
def test_jmh_tears_down_and_names_what_throws(repo, tmp_path, installed):
    jar = f"{installed('jmh')}/*"
    source = """package p;
import org.openjdk.jmh.annotations.*;
@State(Scope.Benchmark) @BenchmarkMode(Mode.AverageTime) public class B {
  @TearDown public void end() { new java.io.File("%s").mkdir(); }
  @Benchmark public void edited() { org.openjdk.jmh.infra.Blackhole.consumeCPU(%d); }
  @Benchmark public void breaks() { %s }
}"""
    repo.commit({"B.java": source % (tmp_path / "down", 100, "")})
    repo.write({"B.java": source % (tmp_path / "down", 1000, "throw new Error();")})
    command = ["java", "-cp", f"out:{jar}", "org.openjdk.jmh.Main"]
    result = check(command, setup=f"javac -cp {shlex.quote(jar)} -d out B.java", settings=ONCE)
    edited = times(result)["p.B.edited"]
    assert edited.design == "lockstep" and edited.percent_change > 300
    assert [(f.benchmark, f.side) for f in result.analysis.failures] == [
        ("p.B.breaks", "candidate")
    ]
    assert (tmp_path / "down").exists()


@pytest.mark.slow
def test_a_profiler_gets_one_benchmark_whatever_the_user_has_selected(google, needs):
    needs("perf")
    google("spin(30000)")
    setup = GOOGLE_BUILD.replace("c++", "c++ -g")
    check(
        "./bench --benchmark_filter=.", setup=setup, settings=Settings(threshold=100, confidence=50)
    )
    [found] = explain(instruments=["profile"]).analysis.explanations
    assert found.benchmark == "Edited"
    assert "steady" not in {one.function for one in found.functions} and found.rounds


def test_a_fork_that_is_passed_over_keeps_the_warm_up_that_it_has_begun():
    """With a count of none, JMH would take its next iteration for the first, and fail."""
    answers = []
    line = SimpleNamespace(heard=["begin", "1", "5", "9", "5", "9", "p.B.a", "avgt", "1"])

    def answer(warm_ups, _, iterations, __):
        answers.append((warm_ups, iterations))
        line.heard = ["done"] if len(answers) < 3 else []

    line.answer = answer
    jmh_driver._Fork(line).finish()
    assert answers == [(1, 1)] * 3


def test_the_benchmarks_of_one_test_case_are_told_apart_in_a_profile():
    body = "\n\t 16 Catch::Benchmark::Detail::BenchmarkFunction::model<T()::{lambda()#%d}>::call"
    stacks = [
        "\n\t 1 now",
        "\n\t 2 sum" + body % 1,
        "\n\t 1 now",
        body % 1,
        body % 2,
        "\n\t 3 mean",
    ]
    script = "".join(f"  7.{at}: {stack}\n\n" for at, stack in enumerate(stacks))
    assert stretches(script) == [("7.1", "7.3"), ("7.4", "7.4")]
