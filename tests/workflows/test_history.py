import json
import re
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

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
    assert "crept +10.5% (worse)" in shown and "▁" in shown and "█" in shown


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
    assert found == json.loads(written, parse_float=lambda text: pytest.approx(float(text)))


@pytest.mark.parametrize("recorded", [True, False])
def test_a_metric_keeps_its_direction_whatever_its_unit(recorded):
    Path("go.txt").write_text(
        "Unit hits better=higher\nUnit lost/s better=lower\nBenchmarkA 1 5 hits 7 lost/s\n"
    )
    stored = import_results("go.txt").folder / "analysis.json"
    if not recorded:  # as before v4
        stored.write_text(re.sub(r'"higher_is_better": \w+,', "", stored.read_text()))
    assert {t.unit: t.higher_is_better for t in history().trends} == {"hits": True, "lost/s": False}
