"""Other tools' real harnesses, run in rounds. Every effect is far above the noise."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from simulation import row

from benchproof import Settings, check, compare, explain, race, run, verify
from benchproof.importers import live
from benchproof.importers.catalogue import FORMATS

EXAMPLES = Path(__file__).parents[2] / "examples"
CLEAR = Settings(threshold=100, confidence=90)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "tool", "file", "slowed"),
    [
        ("google-benchmark", "c++", "bench.cc", "Mix"),
        ("go", "go", "text.go", "example.invalid/text.BenchmarkMix"),
        ("pyperf", "pyperf", "bench.py", "mix"),
    ],
)
def test_each_example_finds_its_one_slowdown(repo, needs, example, tool, file, slowed):
    needs(tool)
    if tool == "c++":
        header = subprocess.run(
            ["c++", "-x", "c++", "-E", "-include", "benchmark/benchmark.h", "-"],
            input=b"",
            capture_output=True,
        )
        needs("libbenchmark-dev" if header.returncode else tool)
    shutil.copytree(EXAMPLES / example, repo.path, dirs_exist_ok=True)
    repo.commit({})
    source = Path(file).read_text()
    repo.write(
        {file: source.replace("< 1000; step", "< 9000; step").replace("range(1000)", "range(9000)")}
    )
    result = check(settings=CLEAR)
    rows = [r for r in result.analysis.comparisons if r.gates and r.verdict == "regressed"]
    assert {re.sub(r"-\d+$", "", r.benchmark) for r in rows} == {slowed} and result.exit_status == 1
    assert result.analysis.overall[0].benchmarks == 5 and not result.analysis.unmatched
    reason = result.analysis.workloads[0].design_reason
    assert ("wall clock" in reason) == (example == "pyperf")
    assert verify(result.folder).files > 10


def test_a_waiting_google_benchmark_is_not_judged_by_its_cpu_time():
    def harness(real):
        rows = [{"name": "a", "real_time": real, "cpu_time": 5, "time_unit": "ns"}]
        Path(f"{real}.json").write_text(json.dumps({"context": {}, "benchmarks": rows}))
        return f"sleep 0.001; cat {real}.json"

    result = race([harness(5), harness(50)], format="google-benchmark", settings=CLEAR)
    assert (row(result, benchmark="a").verdict, result.analysis.workloads[0].design) == (
        "regressed",
        "serial",
    )


SCRIPT = """echo "$1" >> filters; echo name,value,unit
echo steady,5,ms; echo coin,$((1 + (PYTHONHASHSEED + {shift}) % 2 * 9)),ms; echo breaks,{breaks},ms
"""


def test_a_script_s_table_with_a_benchmark_that_fails_on_one_side(repo, cli):
    repo.commit({"b.sh": SCRIPT.format(shift=0, breaks=5)})
    repo.write({"b.sh": SCRIPT.format(shift=0, breaks="")})
    done = cli("check", "--format", "csv", "--json", "--", "sh b.sh")
    assert (done.returncode, [f["benchmark"] for f in done.json["failures"]]) == (3, ["breaks"])
    gating = {r["benchmark"]: r["verdict"] for r in done.json["comparisons"] if r["gates"]}
    assert gating == {"steady": "unchanged", "coin": "unchanged"}
    silent = check("true", format="go").analysis.failures
    assert [f.error for f in silent] == ["UnreadableResults"] * 2


@pytest.mark.slow
def test_settled_benchmarks_leave_the_filter(tmp_path):
    Path("h.sh").write_text(
        'echo "$2" >> filters; printf "BenchmarkSteady-2 \\t1\\t5 ns/op\\n'
        'BenchmarkCoin/a=1-2 \\t1\\t%s ns/op\\n" '
        "$((1 + (PYTHONHASHSEED + $1) % 2 * 9))\n"
    )
    race(
        ["sh h.sh 0 {filter}", "sh h.sh 1 {filter}"],
        format="go",
        settings=Settings(budget=3, seed=1),
    )
    first, *_, last = Path("filters").read_text().split()
    assert (first, last) == (".", "^(BenchmarkCoin)$/^(a=1-2|a=1)$")


@pytest.mark.parametrize(
    ("format", "command", "added"),
    [
        ("go", "go test -bench=. ./x", ["-test.bench=^(BenchmarkA\\.b-2|BenchmarkA\\.b)$"]),
        ("go", "make bench", []),
        (
            "jmh",
            "java -jar b.jar",
            ["-rf", "json", "-rff", "out", "-e", r"^(?!^(p\.BenchmarkA\.b-2)$)"],
        ),
        ("pytest-benchmark", "pytest", ["--benchmark-json=out", "--deselect=old"]),
    ],
)
def test_what_is_added_to_a_plain_command(format, command, added):
    words, wanted, dropped = tuple(command.split()), ["p.BenchmarkA.b-2"], ["p.BenchmarkA", "old"]
    directed, _ = live.Live(FORMATS[format], 2).direct(words, {}, Path("out"), wanted, dropped)
    assert list(directed[len(words) :]) == added


@pytest.mark.parametrize(
    ("format", "command", "name"),
    [
        ("hyperfine", "hyperfine -N --runs 3 true", "true"),
        ("pytest-benchmark", "pytest -q --benchmark-max-time=0.01", "test_it.py::test"),
    ],
)
def test_other_recipes_run_and_are_stored(needs, format, command, name):
    needs(command.split()[0])
    Path("test_it.py").write_text("def test(benchmark): benchmark(int)\n")
    stored = run(command, format=format, settings=Settings(rounds=2, warmup=0))
    assert row(compare(stored.folder, stored.folder), benchmark=name).rounds == 2


@pytest.mark.parametrize(
    ("format", "command", "added"),
    [
        ("pyperf", "python b.py -n3 --min-time=1", "--processes=1 --warmups=1"),
        ("pyperf", "python b.py --worker -l 1", ""),
        (
            "criterion",
            "cargo bench --bench b -- --quick -n",
            "--warm-up-time=0.02 --nresamples=1001",
        ),
        ("criterion", "cargo bench", ""),
        ("go", "./a.test -test.bench=.", "-test.benchtime=20ms"),
        ("go", "./a.test -test.bench=. -test.benchtime=3x", ""),
    ],
)
def test_repetitions_are_made_short_unless_the_user_has_chosen(format, command, added):
    assert FORMATS[format].short_arguments(tuple(command.split()), Path()) == tuple(added.split())


@pytest.mark.parametrize(("version", "seconds"), [("0.3.6", "1"), ("0.4.0", "0.02")])
def test_an_old_criterion_is_given_whole_seconds(tmp_path, version, seconds):
    (tmp_path / "all").mkdir()
    (tmp_path / "all/Cargo.lock").write_text(f'name = "criterion"\r\nversion = "{version}"')
    words = ("cargo", "bench", "--bench", "b", "--manifest-path", "all/one/Cargo.toml")
    assert f"--warm-up-time={seconds}" in FORMATS["criterion"].short_arguments(words, tmp_path)


def test_a_placeholder_leaves_a_command_plain_enough_to_be_shortened(repo, tmp_path):
    script = f'echo "$@" > {tmp_path}/given; echo "test a ... bench: 5 ns/iter (+/- 1)"'
    config = "[workloads.w]\ncommand = 'sh h.sh --bench {filter}'\nformat = 'criterion'"
    repo.commit({"h.sh": script, "benchproof.toml": config})
    assert row(check(settings=Settings(rounds=1)), benchmark="a").baseline == 5
    assert (tmp_path / "given").read_text().startswith("--bench . --warm-up-time=")
    explain(workloads=["a"], instruments=["profile"], settings=Settings(budget=3))
    assert (tmp_path / "given").read_text() == "--bench ^(a)$ --profile-time=1\n"


@pytest.mark.parametrize("pattern", ["", "{filter}"])
def test_a_plain_command_is_not_shortened_when_its_rival_cannot_be(pattern):
    Path("h.sh").write_text('echo "$@" >> given; echo "test a ... bench: 5 ns/iter (+/- 1)"')
    plain = f"sh h.sh --bench {pattern}"
    race([plain, f"cd . && {plain}"], format="criterion", settings=Settings(rounds=1))
    assert len(set(Path("given").read_text().splitlines())) == 1
