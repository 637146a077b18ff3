import shutil
from pathlib import Path

import pytest
from reporting import configuration, verdicts

from benchproof import Settings, check, explain, history, merge, verify, write_report
from benchproof.errors import BenchproofError, RunFolderError, UsageError
from benchproof.runs.verification import open_run


@pytest.fixture
def project(repo):
    repo.commit({"benchproof.toml": configuration("abc"), "a": "100", "b": "100", "c": "100"})
    repo.write({"b": "150"})
    return repo


def shard(text, **settings):
    out = Path("../artifacts", text.replace("/", "of") + "x" * len(settings))
    return check(shard=text, settings=Settings(out=out, **settings))


def test_merged_shards_give_the_verdicts_and_the_error_rate_of_the_whole(project, monkeypatch):
    parts = []
    for index in (1, 2):
        monkeypatch.setenv("BENCHPROOF_HOST", f"runner-{index}")
        parts.append(shard(f"{index}/2"))
    assert [list(verdicts(part.analysis)) for part in parts] == [["a", "c"], ["b"]]
    whole = merge(["../artifacts"])
    assert verdicts(whole.analysis) == verdicts(check().analysis)
    assert (whole.exit_status, list(verdicts(whole.analysis))) == (1, ["a", "b", "c"])
    assert [w.host.hostname for w in whole.analysis.workloads] == [f"runner-{i}" for i in (1, 2, 1)]
    assert whole.analysis.priority.items[0].workload == "b"
    assert not [note for note in whole.analysis.notes if "shard" in note.kind]
    shutil.rmtree("../artifacts")
    moved = shutil.move(whole.folder, "../moved")
    run_state = open_run(moved, Path.cwd())[0].run_state
    spent = sum(run_state.terms(state)[0] * state.gating for state in run_state.workloads.values())
    assert spent == pytest.approx(0.01 * 0.9 * 0.9)  # less the shares of counts, and of a restart
    assert write_report(moved).analysis == whole.analysis
    with Path(moved, "shards/2/journal.jsonl").open("a") as journal:
        journal.write("\n")
    with pytest.raises(BenchproofError, match=r"shards/2/journal\.jsonl"):
        verify(moved)


@pytest.mark.slow
def test_a_missing_doubled_or_foreign_shard_is_named(project):
    one, two, again = shard("1/2").folder, shard("2/2").folder, shard("2/2", seed=5).folder
    stricter = shard("2/2", seed=1, threshold=1).folder
    project.write({"b": "151"})
    later = shard("2/2", seed=1, timeout=9, warmup=1).folder
    for folders, words in (
        ([one], "missing shard: 2/2"),
        ([one, two, again], "shard 2/2 is doubled"),
        ([one, two, two], "is doubled"),
        ([one, stricter], "thresholds or confidence differ"),
        ([one, later], "other revisions"),
        ([one, shard("2/3").folder], "one is of 2 shards, and one of 3"),
        ([one, check().folder], "is no shard"),
    ):
        with pytest.raises(RunFolderError, match=words):
            merge(folders)


def test_a_shard_with_nothing_left_passes_and_merges(project):
    assert [shard(f"{index}/4").exit_status for index in (1, 2, 3, 4)] == [0, 1, 0, 0]
    accepted = merge(["../artifacts"], settings=Settings(accept=("b",)))
    assert (accepted.exit_status, verdicts(accepted.analysis)["b"]) == (0, "regressed")
    project.commit({})
    assert [len(trend.points) for trend in history().trends] == [2, 2, 2]


def test_merging_makes_no_foreign_command_ours(project):
    shard("1/1")
    shutil.move("../artifacts", "../downloaded")
    with pytest.raises(RunFolderError, match="--trust"):
        explain(merge(["../downloaded"]).folder)


@pytest.mark.parametrize("text", ["0/2", "3/2", "2", "a/b", "1/5000", ""])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(UsageError, match="I from 1 to N"):
        check("true", shard=text)


def in_three_shards(tmp_path, command):
    settings = [Settings(out=tmp_path / f"s/{at}", confidence=50) for at in range(3)]
    parts = [check(command, shard=f"{at + 1}/3", settings=settings[at]) for at in range(3)]
    whole = merge([tmp_path / "s"])
    assert verify(whole.folder) and not whole.analysis.failures
    return parts, whole


@pytest.mark.slow
def test_spare_shards_divide_a_suite_of_benchmarks(repo, tmp_path, unaudited):
    suite = "import lib, pytest\n@pytest.mark.parametrize('n', range(4))\n"
    suite += "def test_it(benchmark, n): benchmark(lib.work, n)\n"
    repo.commit({"lib.py": "def work(n): sum(range(999))\n", "test_b.py": suite})
    repo.write({"lib.py": "def work(n): sum(range(9999))\n"})
    parts, whole = in_three_shards(tmp_path, "python -m pytest test_b.py")
    rows = [row for row in whole.analysis.comparisons if row.benchmark and row.metric == "time"]
    assert sorted(row.benchmark[-2] for row in rows) == list("0123")
    assert [part.exit_status for part in (*parts, whole)] == [1, 1, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize(("files", "counts"), [("abc", [1, 1, 1]), ("ab", [1, 1, 2])])
def test_spare_shards_divide_the_tests_and_none_is_left_empty(repo, tmp_path, files, counts):
    tests = {f"test_{name}.py": f"import lib\ndef test_it(): lib.{name}()\n" for name in files}
    library = "def a(): sum(range(%d))\ndef b(): pass\ndef c(): pass\n"
    repo.commit(tests | {"lib.py": library % 3000})
    repo.write({"lib.py": library % 30_000})
    _, whole = in_three_shards(tmp_path, "python -m pytest")
    assert sorted(one.tests for one in whole.analysis.tested) == counts
    assert (whole.exit_status, whole.analysis.unmeasured_edits) == (1, [])
