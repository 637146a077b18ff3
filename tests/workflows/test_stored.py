"""Real runs, of commands that report fixed timings."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from rows import suite_text, summary, text
from simulation import row

from benchproof import Settings, check, compare, errors, order, race, run, verify
from benchproof.formats import read_analysis

REPORT = 'cat rows > "$BENCH_JSONL"'
FOUR = Settings(rounds=4)
EXAMPLES = Path(__file__).parents[2] / "examples"


def stored(timings, settings=FOUR, allocations=None, **options):
    Path("rows").write_text(suite_text(timings, allocations=allocations))
    return run(REPORT, settings=settings, **options)


def configure(**commands):
    tables = (f"[workloads.{name}]\ncommand = {json.dumps(c)}\n" for name, c in commands.items())
    Path("benchproof.toml").write_text("".join(tables))


def test_check_compares_benchmark_by_benchmark(repo):
    def files(timings, allocations, lex):
        return {
            "rows": suite_text(timings, allocations=allocations),
            "sums": text([summary("lex", lex)]),
        }

    repo.commit(files({"slow": [100], "same": [5], "gone": [1]}, 0, 50))
    repo.write(files({"slow": [1, 120, 9000], "same": [5], "new": [1]}, 3, 25))
    result = check(f'{REPORT}; cat sums > "$BENCH_SUMMARY_JSONL"')
    assert (result.exit_status, row(result).gates, row(result).design) == (1, False, "serial")
    assert row(result, benchmark="suite/slow").percent_change == pytest.approx(20)
    assert row(result, benchmark="suite/same").verdict == "unchanged"
    assert row(result, benchmark="compile/phase/lex").verdict == "improved"
    rise = row(result, "allocations", benchmark="suite/same")
    assert (rise.verdict, rise.percent_change, rise.candidate) == ("regressed", None, 3)
    analysis = result.analysis
    assert [(u.benchmark, u.change) for u in analysis.unmatched] == [
        ("suite/gone", "removed"),
        ("suite/new", "added"),
    ]
    assert [r.key for r in analysis.metric_regressions] == ["5:suite4:slow"]
    assert {r.status for r in analysis.memory_regressions} == {"allocation_sample_regression"}
    assert verify(result.folder).receipts == 2
    assert read_analysis(result.folder) == analysis


@pytest.mark.parametrize(
    ("command", "error"),
    [("echo hello", "InvalidBenchmarkProtocol"), (":", "EmptyBenchmarkProtocol")],
)
def test_unusable_results_are_a_failure_that_is_kept(command, error):
    Path("rows").write_text(suite_text({"a": [1]}))
    result = race([REPORT, f'{command} > "$BENCH_JSONL"'])
    assert (result.exit_status, result.analysis.failures[0].error) == (3, error)
    assert verify(result.folder).files == 5


def test_a_side_that_stops_reporting_is_never_a_pass():
    Path("rows").write_text(suite_text({"a": [1]}))
    assert race([REPORT, "true"], settings=FOUR).exit_status == 3


def test_the_c_producer(repo, needs):
    needs("cc")
    shutil.copytree(EXAMPLES / "c-suite", repo.path, dirs_exist_ok=True)
    repo.commit({})
    source = (repo.path / "bench.c").read_text()
    repo.write(
        {
            "bench.c": source.replace(
                "    sink = hash;", "    counted_free(counted_malloc(8));\n    sink = hash;"
            )
        }
    )
    result = check(settings=Settings(metrics=("allocations",)))
    assert row(result, "allocations", benchmark="strings/checksum").verdict == "regressed"
    assert row(result, "allocations", benchmark="strings/reverse").verdict == "unchanged"


def test_receipts_go_on_past_100_processes_and_across_a_changing_set():
    result = stored({"a": [1]}, Settings(rounds=101))
    receipts = [json.loads(path.read_text()) for path in sorted(result.folder.glob("receipts/*"))]
    assert [(r["state"], r["process_count"]) for r in receipts] == [
        ("complete", 100),
        ("not_applicable", 1),
    ]
    Path("other").write_text(suite_text({"b": [1]}))
    result = run(
        f'{REPORT}; echo >> log; [ "$(wc -l < log)" -lt 3 ] || cp other rows', settings=FOUR
    )
    assert verify(result.folder).receipts == 2


def test_schedules_follow_their_seed_and_a_failure_skips_only_its_own_turns():
    configure(
        a="printf a >> log", b="printf b >> log", c="printf c >> log; test ! -e once && touch once"
    )

    def turns(**options):
        for name in ("log", "once"):
            Path(name).unlink(missing_ok=True)
        result = run(settings=Settings(rounds=5, warmup=0, seed=7), **options)
        assert (result.exit_status, result.analysis.candidate.passed) == (3, 2)
        return Path("log").read_text(), result.analysis.workloads[1].acquisition

    blocked, acquisition = turns(schedule="blocked")
    assert (blocked, acquisition.position, acquisition.predecessors) == ("aaaaabbbbbcc", 2, ["a"])
    shuffled, acquisition = turns()
    assert shuffled == turns()[0] != blocked
    assert sorted(shuffled) == sorted(blocked)
    assert (acquisition.method, acquisition.seed, len(acquisition.positions)) == (
        "random_interleaved",
        7,
        5,
    )


def test_a_run_has_five_kinds_of_name(repo):
    commit = repo.commit({"a": ""})
    first = run("true", label="night ly", settings=FOUR)
    repo.commit({"a": "b"})
    second = run("true", settings=FOUR)
    names = (
        first.analysis.candidate.run_id,
        first.folder,
        "night ly",
        commit[:8],
        "HEAD~1",
        "latest~1",
    )
    assert {verify(name).folder for name in names} == {first.folder}
    repo.write({"a": "edited"})
    third = run("true", settings=FOUR)
    assert (verify("main").folder, verify("latest").folder) == (second.folder, third.folder)


def test_compare_ranks_and_says_how_to_prove_it():
    stored({"a": [100], "b": [100]}, allocations=0, label="old")
    stored({"a": [150], "b": [105]}, allocations=0, label="new")
    result = compare("old", "new")
    assert [row(result, benchmark=f"suite/{n}").verdict for n in "ab"] == ["regressed", "unchanged"]
    assert (result.exit_status, result.analysis.comparison_support.state) == (1, "supported")
    assert result.analysis.priority.items[0].label == "suite/a"
    assert "To prove it" in result.analysis.notes[-1].message
    finer = compare("old", "new", settings=Settings(threshold=3))
    assert row(finer, benchmark="suite/b").verdict == "regressed"


def test_the_suggested_proof_runs_as_it_stands(repo):
    for content in "12":
        repo.commit({"source": content})
        run("true; cat built", setup="cp source built", settings=FOUR)
    proof = compare("latest~1", "latest").analysis.notes[-1].message.partition("run: ")[2]
    proof = proof.replace("check", "check --rounds 1", 1)
    assert subprocess.run(proof, shell=True, capture_output=True).returncode == 0


def test_one_process_a_side_is_judged_by_its_inner_samples():
    stored({"a": [99, 100, 101]}, Settings(rounds=1), allocations=1)
    stored({"a": [149, 150, 151]}, Settings(rounds=1), allocations=9)
    analysis = compare("latest~1", "latest").analysis
    assert analysis.metric_regressions[0].status == "interval_regression"
    assert analysis.memory_regressions[0].status == "allocation_regression_candidate"
    assert "4 are needed" in analysis.notes[0].message


def test_workloads_measured_too_differently_are_skipped():
    configure(a="true", b="true")
    run(settings=FOUR, label="plain")
    run(settings=Settings(rounds=4, warmup=3), label="warm")
    run(settings=FOUR, schedule="blocked", label="blocked")
    run(settings=FOUR, schedule="blocked", workloads=["b"], label="alone")
    for names, state in [
        (("plain", "warm"), "warmup_design_mismatch"),
        (("plain", "blocked"), "acquisition_method_mismatch"),
        (("blocked", "alone"), "acquisition_context_mismatch"),
    ]:
        result = compare(*names)
        assert {skip.state for skip in result.analysis.workload_comparison_skips} == {state}
        assert (result.exit_status, result.analysis.comparisons) == (3, [])


def test_another_cpu_count_is_not_comparable_unless_overridden(cli, needs):
    needs("taskset")
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    cli("run", "--label", "one", "--", "true", before=["taskset", "-c", str(min(cpus))])
    cli("run", "--label", "all", "--", "true")
    done = cli("compare", "one", "all")
    assert done.returncode == 3
    assert (
        f"cpu_count_mismatch: cpu_count is 1 in the baseline and {len(cpus)} in the candidate"
        in done.stdout
    )
    analysis = cli("compare", "one", "all", "--allow-mismatch", "--json").json
    assert analysis["comparisons"]
    assert [analysis["comparison_support"][k] for k in ("supported", "overridden")] == [False, True]


@pytest.fixture
def leaky():
    """`reader` is slow unless `writer` has run since the last reader; `alone` is always the
    same.
    """
    for name, value in (("fast", 100), ("slow", 300)):
        Path(name).write_text(suite_text({"a": [value]}))
    fast, slow = (f'cat {name} > "$BENCH_JSONL"' for name in ("fast", "slow"))
    configure(
        writer=f"touch cache; {fast}",
        reader=f"if rm cache; then {fast}; else {slow}; fi",
        alone=fast,
    )


def classes(result):
    return {r.workload: r.classification for r in result.analysis.order_effects.rows}


EXPECTED = {"reader": "order_sensitive_candidate"} | dict.fromkeys(
    ("writer", "alone"), "no_order_effect_detected"
)


@pytest.mark.slow
def test_the_full_order_test(leaky):
    result = order(reset="rm -f cache", settings=Settings(rounds=30, seed=1))
    effects = result.analysis.order_effects
    assert classes(result) == EXPECTED
    assert (
        effects.supports_ordersage_test,
        effects.order_sensitive_workloads,
        result.exit_status,
    ) == (True, 1, 0)
    assert verify(result.folder).receipts == 6
    few = order(reset="true", settings=FOUR)
    assert (few.analysis.order_effects.status, few.exit_status) == ("insufficient_repetitions", 3)
    assert order(reset="false").analysis.failures[0].step == "reset"


@pytest.mark.slow
def test_order_from_stored_runs(leaky):
    run(schedule="blocked", label="fixed", settings=Settings(rounds=30))
    run(label="random", settings=Settings(rounds=30, seed=1))
    result = order(["random", "fixed"])
    effects = result.analysis.order_effects
    assert classes(result) == EXPECTED
    assert (effects.fixed_is_baseline, effects.supports_ordersage_test) == (False, False)
    with pytest.raises(errors.UsageError, match="blocked"):
        order(["random", "random"])
