import json
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import by_tests
import msgspec
import pytest
from reporting import QUICK, configuration, harness, user_state

from benchproof import Settings, check, history, import_results, measure_history, prune, run
from benchproof.errors import UsageError
from benchproof.locks import held

FIXTURES = Path(__file__).parents[1] / "fixtures"


def commits(repo, costs):
    files = {"benchproof.toml": configuration("w")}
    return [repo.commit(files | {"w": str(cost), "n": str(n)}) for n, cost in enumerate(costs)]


def changes(found):
    return [(c.kind, c.since, c.commit, c.proved) for t in found.trends for c in t.changes]


@pytest.mark.slow
def test_ten_steps_of_one_percent_are_found_by_the_anchor(repo, cli):
    line = commits(repo, [round(1e4 * 1.01**n) for n in range(11)])
    before = user_state(repo)
    done = cli("history", "--measure", 10, "--html", "../site", "--json")
    [trend] = done.json["trends"]
    assert [point["commit"] for point in trend["points"]] == line
    assert trend["points"][0]["value"] == pytest.approx(1e4, rel=1e-3)
    assert changes(history()) == [("creep", line[0], line[10], True)]
    assert Path("../site/index.html").exists() and user_state(repo) == before
    assert measure_history(10) == []
    shown = cli("history").stdout
    assert re.search(r"crept \+10.5% \[.*\] \(worse\)", shown) and "▁" in shown and "█" in shown


@pytest.mark.slow
@pytest.mark.parametrize("every", [1, 2])
def test_measuring_again_after_new_commits_moves_no_old_point(repo, every):
    def measured(costs):
        for cost in costs:
            repo.commit({"benchproof.toml": configuration("w"), "w": str(cost)})
        done = measure_history(4, every=every, anchor=2, settings=QUICK)
        return {result.analysis.candidate.commit for result in done}, history().trends[0].points

    _, before = measured([100, 110, 120, 130, 140, 150])
    ends, after = measured([160])
    assert ends == {after[-1].commit} and after[:-1] == before


@pytest.mark.slow
def test_commits_that_do_not_reach_a_benchmark_leave_no_gap_in_its_counts(repo):
    source = "def a(): return [0] * %d\ndef b(): return %d\n"
    suite = "import m\nfrom benchproof import bench\nsuite = bench.Suite('s')\n"
    suite += "suite.benchmark(m.a, allocations='sample_call')\n"
    suite += "suite.benchmark(m.b)\nbench.main(suite)\n"
    for sizes in [(1000, 1), (2000, 1), (2000, 2), (4000, 2)]:
        repo.commit({"m.py": source % sizes, "bench.py": suite, ".gitignore": "__pycache__"})
    measure_history(3, "python bench.py", anchor=0, settings=Settings(rounds=3))
    trends = [one for one in history().trends if one.benchmark == "s/a"]
    assert "allocated_bytes" in [one.metric for one in trends]
    assert not any(point.gap for one in trends for point in one.points)


def test_a_removal_belongs_to_its_own_commit_although_an_anchor_sees_it_too(repo):
    rows = ["BenchmarkA 1 100 ns/op", "BenchmarkA 1 101 ns/op", "", "PASS"]
    line = [repo.commit({"out": f"BenchmarkB 1 5 ns/op\n{row}\n"}) for row in rows]
    measure_history(3, "cat out", format="go", settings=QUICK)
    assert history().trends[0].removed_by == line[2]


def test_a_function_that_was_deleted_is_not_worse_now(repo):
    source = "def kept(): return 1\ndef gone(): return sum(range(%d))\n"
    suite = "import m\ndef test_it(): m.kept(); getattr(m, 'gone', int)()\n"
    repo.commit({"m.py": source % 3000, "test_it.py": suite, ".gitignore": "__pycache__"})
    repo.commit({"m.py": source % 30_000})
    measure_history(1, settings=by_tests.CLEAR)
    assert "m.py:2 gone" in [one.benchmark for one in history().trends if one.worse_now]
    deleting = repo.commit({"m.py": "def kept(): return 1\n"})
    repo.commit({"other": ""})
    [trend] = (one for one in history().trends if one.benchmark == "m.py:2 gone")
    assert (trend.removed_by, trend.worse_now) == (deleting, [])


def test_a_commit_that_does_not_build_is_passed_over(repo):
    line = commits(repo, [100, "broken", 100, 120, 120])
    measure_history(f"{line[0]}..main", setup="! grep broken w", anchor=0)
    found = history()
    assert [point.commit for point in found.trends[0].points] == [line[0], *line[2:]]
    assert changes(found) == [("step", line[2], line[3], True)]
    assert found.trends[0].changes[0].command is None


def test_a_step_across_several_commits_blames_none_and_its_command_finds_the_one(repo, cli):
    line = commits(repo, [100, 150, 150])
    check(harness("w"), base=line[0], format="go")
    told, _, command = cli("history").stdout.partition(" To find it: benchproof ")
    assert told.endswith(f"somewhere in the 2 commits {line[0][:10]}..{line[2][:10]}.")
    assert f"First bad commit: {line[1][:12]}" in cli(*shlex.split(command.split("\n")[0])).stdout


def test_each_workload_is_bridged_to_its_own_last_good_commit(repo):
    files = {"benchproof.toml": configuration("wv"), "v": "100"}
    line = [repo.commit(files | {"w": cost}) for cost in ("100", "broken", "300")]
    measure_history(2, anchor=0)
    found = history()
    assert changes(found) == [("step", line[0], line[2], True)]
    assert [(h.commit, h.workload, h.kind) for h in found.holes] == [(line[1], "w", "failed")]
    again = measure_history(2, anchor=0)
    assert [[w.workload for w in done.analysis.workloads] for done in again] == [["w"]]


def test_so_is_a_benchmark_and_one_that_is_gone_is_not_worse_now(repo):
    rows = ["BenchmarkA 1 100 ns/op", "--- FAIL: BenchmarkA", "BenchmarkA 1 300 ns/op", ""]
    line = [repo.commit({"out": f"BenchmarkB 1 5 ns/op\n{row}\n"}) for row in rows]
    measure_history(3, "cat out", format="go", anchor=0, settings=QUICK)
    found = history()
    assert changes(found) == [("step", line[0], line[2], True)]
    assert (found.holes[0].commit, found.holes[0].kind) == (line[1], "failed")
    assert (found.trends[0].removed_by, found.trends[0].worse_now) == (line[3], [])


def test_what_the_budget_left_out_is_said_and_measured_next_time(repo, cli):
    line = commits(repo, [100, 100, 200, 100])
    done = cli("history", "--measure", 3, "--budget", 0.001)
    assert done.returncode == 3 and "Left out: 3 commits" in done.stderr
    measure_history(f"{line[0]}..{line[2]}", anchor=0)
    before = history()
    assert before.trends[0].worse_now and before.newer_commits == 1
    measure_history(3, anchor=0)
    [trend] = (found := history()).trends
    assert (trend.changes[0].fixed_by, trend.worse_now, found.holes) == (line[3], [], [])
    assert [p.value for p in trend.points[:3]] == pytest.approx([100, 100, 200], rel=1e-3)


def test_a_step_has_a_report_and_a_command_with_every_flag_and_a_bisection_narrows_it(repo):
    line = [repo.commit({"sub/w": str(c), "n": str(n)}) for n, c in enumerate([100, 150, 150])]
    repo.write({"sub/new.sh": harness("w") + "; cat data >/dev/null", "sub/data": ""})
    Path(".git/info/exclude").write_text("data")
    flags = {"candidate_files": ["new.sh"], "include": ["data"], "format": "go", "prepare": "true"}
    measure_history(2, "sh new.sh", every=2, directory="sub", settings=QUICK, **flags)
    [step] = history(html="../site").trends[0].changes
    assert step.commits == 2 and step.low_percent <= 50.01 and step.high_percent >= 49.99
    [report] = re.findall(r'href="(report-\w+\.html)"', Path("../site/index.html").read_text())[:1]
    assert "<h1>Regression" in Path("../site", report).read_text()
    pasted = step.command.replace("benchproof", f"{sys.executable} -m benchproof", 1)
    assert subprocess.run(pasted, shell=True, capture_output=True).returncode == 1
    [step] = history(html="../site").trends[0].changes
    assert (step.since, step.commit, step.commits, step.command) == (*line[:2], 1, None)


def test_a_check_of_edits_joins_the_history_once_they_are_committed(repo):
    [old] = commits(repo, [100])
    repo.write({"w": "150"})
    check()
    assert not history().trends and "does not hold" in history().notes[0]
    new = repo.commit({})
    assert changes(history()) == [("step", old, new, True)]


def test_the_index_follows_the_folders_and_is_rebuilt_from_them(repo):
    commits(repo, [100, 120])
    [result] = measure_history(1, settings=QUICK)
    shelf, index = result.folder.parent, Path(".benchproof/history.sqlite")
    shutil.copytree(result.folder, shelf / "the same again")
    for fixture in FIXTURES.glob("v*/*"):
        shutil.copytree(fixture, shelf / f"{fixture.parent.name}-{fixture.name}")
    (shelf / "damaged").mkdir()
    (shelf / "damaged/run.json").write_text("{")
    expected = history()
    assert len(expected.runs) == 1 + len(list(FIXTURES.glob("v*/*")))
    assert "damaged/run.json" in expected.notes[0]
    with closing(sqlite3.connect(index)) as database:
        assert database.execute("SELECT count(*) FROM runs").fetchone() == (len(expected.runs) + 1,)
    assert history(reindex=True) == expected
    index.write_bytes(b"not a database" * 100)
    assert history() == expected
    for folder in (result.folder, shelf / "the same again"):
        shutil.rmtree(folder)
    assert not history().trends


def test_prune_keeps_what_is_new_labelled_or_being_written():
    once = Settings(rounds=1, warmup=0)
    old, busy, named = (run("true", label=n, settings=once).folder for n in (None, None, "v1"))
    assert [len(trend.points) for trend in history().trends] == [3, 3]
    assert prune(1) == []
    with held(busy, pytest.fail):
        assert prune(0, dry_run=True) == [old] and old.exists()
        assert prune(0) == [old]
    assert [Path(one.folder).name for one in history().runs] == [busy.name, named.name]


@pytest.mark.parametrize("commits_", ["0", "main", "main..main"])
def test_a_range_without_commits_is_refused(repo, commits_):
    commits(repo, [1, 2])
    with pytest.raises(UsageError):
        measure_history(commits_)


def test_a_stored_history_reads_as_it_was_written(repo):
    stored = FIXTURES / "history/v1"
    with (stored / "commits.fast-import").open() as commits_:
        subprocess.run(["git", "fast-import", "--quiet"], stdin=commits_, check=True)
    shutil.copytree(stored, ".benchproof")
    found, written = msgspec.to_builtins(history("main")), (stored / "history.json").read_text()
    written = json.loads(written, parse_float=lambda text: pytest.approx(float(text)))

    def as_then(now, then):
        """Without the keys that later releases have added."""
        if isinstance(then, dict):
            return {key: as_then(now[key], value) for key, value in then.items()}
        if isinstance(then, list):
            return [as_then(*pair) for pair in zip(now, then, strict=True)]
        return now

    assert as_then(found, written) == written


@pytest.mark.parametrize("recorded", [True, False])
def test_a_metric_keeps_its_direction_whatever_its_unit(recorded):
    Path("go.txt").write_text(
        "Unit hits better=higher\nUnit lost/s better=lower\nBenchmarkA 1 5 hits 7 lost/s\n"
    )
    stored = import_results("go.txt").folder / "analysis.json"
    if not recorded:  # as before v4
        stored.write_text(re.sub(r'"higher_is_better": \w+,', "", stored.read_text()))
    assert {t.unit: t.higher_is_better for t in history().trends} == {"hits": True, "lost/s": False}
