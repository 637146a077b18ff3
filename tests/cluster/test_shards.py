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
