import json
import shutil
from pathlib import Path

import pytest
from rows import suite_text
from simulation import row

from benchproof import Settings, compare, errors, import_results, run, verify, write_report
from benchproof.analysis.figures import lacks


def table(name, *rows):
    """Each row is a name, a value and a unit, and stands for five runs that nearly agree."""
    lines = [f"{n},{v * (1 + at / 1000) if v else v},{u}" for n, v, u in rows for at in range(5)]
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(["name,value,unit", *lines, ""]))
    return name


def judged(old, new, **options):
    return compare(table("old.csv", *old), table("new.csv", *new), **options)


def test_units_are_converted_and_each_metric_has_its_direction():
    old = [
        ("t", 900, "ns"),
        ("r", 100, "ops/s"),
        ("up", 1, "MB/s"),
        ("same", 0, "allocs"),
        ("rise", 0, "allocs"),
    ]
    new = [
        ("t", 1.1, "us"),
        ("r", 80, "ops/s"),
        ("up", 2, "MB/s"),
        ("same", 0, "allocs"),
        ("rise", 3, "allocs"),
    ]
    result = judged(old, new)
    found = {
        r.benchmark: (r.verdict, r.percent_change and round(r.percent_change))
        for r in result.analysis.comparisons
    }
    assert result.exit_status == 1 and found == {
        "t": ("regressed", 22),
        "r": ("regressed", -20),
        "up": ("improved", 100),
        "same": ("unchanged", 0),
        "rise": ("regressed", None),
    }
    ranked = {item.label: round(item.percent_change) for item in result.analysis.priority.items}
    assert (ranked["r"], ranked["t"], "up" in ranked) == (25, 22, False)


def test_the_overall_figure_is_of_matched_benchmarks_only():
    old = [("a", 1, "ms"), ("b", 8, "ops/s"), ("gone", 1, "s")]
    analysis = judged(old, [("a", 2, "ms"), ("b", 1, "ops/s"), ("new", 1, "ns")]).analysis
    [overall] = analysis.overall
    assert (overall.benchmarks, round(overall.percent_change)) == (2, 300)
    assert 290 < overall.low_percent < 300 < overall.high_percent < 310
    assert {u.benchmark: u.change for u in analysis.unmatched} == {
        "gone": "removed",
        "new": "added",
    }


@pytest.mark.parametrize("missing", [0, "", None])
def test_a_missing_time_is_never_a_gain(missing):
    working, failing = [("a", 5, "ms"), ("b", 1, "ms")], [("a", missing, "ms"), ("b", 1, "ms")]
    result = judged(working, failing)
    assert (result.exit_status, [f.benchmark for f in result.analysis.failures]) == (3, ["a"])
    assert [r.benchmark for r in result.analysis.comparisons] == ["b"]
    assert judged(failing, working).exit_status == (3 if missing == 0 else 0)


def test_unlike_units_and_unknown_directions_give_no_verdict():
    assert judged([("a", 5, "rows/s")], [("a", 1, "MB/s")]).exit_status == 3
    assert judged([("a", 5, "ms")], [("a", 9, "kB")]).exit_status == 3
    score = [("a", 5, "points")], [("a", 9, "points")]
    assert judged(*score).exit_status == 3
    assert judged(*score, settings=Settings(metrics=("custom:points",))).exit_status == 1


def go(name, time, count=1, cpu="Alpha"):
    Path(name).parent.mkdir(exist_ok=True)
    lines = [f"BenchmarkA-2 \t10\t{time + at} ns/op" for at in range(count)]
    Path(name).write_text("\n".join(["goos: linux", f"cpu: {cpu}", *lines, ""]))
    return name


def test_a_folder_that_still_holds_the_baselines_run_is_refused(cli):
    go("old/1.txt", 100, 5), go("kept/1.txt", 100, 5), go("kept/2.txt", 200, 5)
    shown = cli("compare", "old", "kept")
    assert shown.returncode == 2 and "kept/1.txt holds the same results" in shown.stderr
    assert compare("old", "kept/2.txt").exit_status == 1 and not compare("kept", "kept").exit_status


def test_few_samples_say_how_many_are_needed_and_several_files_add_up(cli):
    shown = cli("compare", go("a/1.txt", 100, 2), go("b/1.txt", 200, 2))
    assert (
        shown.returncode == 0 and "too few samples: 2 on a side, and 4 are needed" in shown.stdout
    )
    assert compare(["a/1.txt"] * 2, ["b/1.txt", "b"]).exit_status == 0  # not twice the evidence
    go("a/2.txt", 100, 2), go("b/2.txt", 200, 2), Path("a/README").write_text("notes")
    assert compare("a", "b/*.txt").exit_status == 1
    assert cli("compare", "a/1.txt", "b", "--old", "a/2.txt").returncode == 1


def test_host_facts_that_differ_stop_it_and_those_that_are_absent_warn():
    old, new = go("old", 100, 4), go("new", 200, 4, cpu="Beta")
    result = compare(old, new)
    support = result.analysis.comparison_support
    assert (result.exit_status, support.field, support.candidate_value) == (3, "cpu_model", "Beta")
    assert compare(old, new, allow_mismatch=True).exit_status == 1
    assert compare([old, new], old).exit_status == 3
    [note] = [n for n in compare(old, old).analysis.notes if n.kind == "host_unknown"]
    assert "hostname" in note.message and "cpu_model" not in note.message


def test_an_import_is_a_run_that_needs_its_files_no_more(cli):
    assert cli("import", go("old", 100, 4), "--label", "before").returncode == 0
    stored = import_results([go("new", 200, 4)])
    assert stored.analysis.measurements[0].mean == 201.5
    Path("old").unlink()
    assert compare("before", "latest").exit_status == compare("before", "new").exit_status == 1
    assert json.loads(cli("export", "before", "--to", "bencher").stdout) == {
        "BenchmarkA-2": {"latency": {"value": 101.5, "lower_value": 100, "upper_value": 103}}
    }
    moved = Path(shutil.move(stored.folder, "moved"))
    [raw] = (moved / "raw").iterdir()
    raw.write_text(raw.read_text().replace("203", "204"))
    with pytest.raises(errors.ArtifactDigestMismatch):
        verify(moved)


def test_a_stored_run_compares_with_files_of_our_own_protocol():
    Path("rows").write_text(suite_text({"a": [10, 11, 12]}))
    stored = run('cat rows > "$BENCH_JSONL"', settings=Settings(rounds=1))
    Path("run.json").write_text(suite_text({"a": [20, 21, 22]}))
    assert row(compare(stored.folder, "run.json"), benchmark="suite/a").verdict == "regressed"


def test_an_import_that_could_never_be_verified_is_refused(monkeypatch):
    monkeypatch.setattr("benchproof.workflows.import_results.MOST_ANALYSIS_BYTES", 100)
    Path("go.txt").write_text("BenchmarkA 1 5 ns/op\n")
    with pytest.raises(errors.UnreadableResults, match="would pass the limit"):
        import_results("go.txt")
    assert not list(Path(".benchproof/runs").iterdir())


def test_a_link_to_itself_is_no_crash(cli):
    Path("loop.json").symlink_to("loop.json")
    assert cli("compare", "loop.json", "loop.json").returncode == 2


def test_a_go_benchmark_that_fails_is_not_also_called_removed(cli, tmp_path):
    lines = [f"Benchmark{name}-8 100 5 ns/op\n" for name in ("Kept", "Broken", "BrokenToo")]
    (tmp_path / "old.txt").write_text("".join(lines))
    (tmp_path / "new.txt").write_text(f"{lines[0]}--- FAIL: BenchmarkBroken\n")
    done = cli("compare", "old.txt", "new.txt")
    assert done.returncode == 3 and "BenchmarkBroken failed" in done.stdout
    assert "Removed, and so not compared: BenchmarkBrokenToo-8." in done.stdout
    result = compare("old.txt", "new.txt", settings=Settings(fail_on_removed=True))
    in_history = [one.benchmark for one in lacks(result.analysis, None) if one.kind == "removed"]
    assert in_history == ["BenchmarkBrokenToo-8"]
    write_report(result.folder, html="page.html")
    page = Path("page.html").read_text()
    assert "BenchmarkBrokenToo-8" in page and "BenchmarkBroken-8" not in page
