"""Bad days: kills, a full disk, a closed terminal, and two invocations at once."""

import json
import os
import pty
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from rows import suite_text
from simulation import Cost, row, simulate

from benchproof import Settings, check, compare, order, race, run, verify, write_report
from benchproof.errors import RunFolderError
from benchproof.locks import held

SLOWER = {"a": (Cost(), Cost(cpu_ms=66)), "b": (Cost(), Cost())}
BENCHPROOF = [sys.executable, "-m", "benchproof"]


def events(folder):
    lines = (Path(folder) / "journal.jsonl").read_text().split("\n")[:-1]
    return [json.loads(line) for line in lines]


def measured(folder):
    return [e for e in events(folder) if e.get("purpose") == "measurement"]


def cut(folder, size):
    """As a kill leaves it after so many bytes of the journal."""
    for name in ("digests.json", "analysis.json"):
        (folder / name).unlink()
    os.truncate(folder / "journal.jsonl", size)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("share", [0, 0.03, 0.2, 0.45, 0.7, 0.9, 0.9999, 1])
def test_wherever_it_was_cut_the_same_evidence_goes_on(share):
    folder = simulate(SLOWER, rounds=14)[0].folder
    cut(folder, int((folder / "journal.jsonl").stat().st_size * share))
    before = measured(folder)
    partial = write_report(folder).analysis
    assert sum(workload.rounds for workload in partial.workloads) == len(before)

    result, _ = simulate(SLOWER, rounds=14, resume=True)
    assert result.folder == folder
    assert measured(folder)[: len(before)] == before
    assert (
        [w.rounds for w in result.analysis.workloads] == [14, 14] == [len(measured(folder)) / 2] * 2
    )
    assert [row(result, workload=name).verdict for name in "ab"] == ["regressed", "unchanged"]
    assert [e["event"] for e in events(folder)].count("family") == 1
    numbers = [(e["workload"], e["number"]) for e in events(folder) if e["event"] == "round"]
    assert len(set(numbers)) == len(numbers)
    verify(folder)


def test_a_settled_workload_is_not_measured_again_and_a_finished_run_is_not_resumed():
    first = simulate(SLOWER)[0]
    assert simulate(SLOWER, resume=True)[0].folder != first.folder
    again, machine = simulate(SLOWER, resume=True, out=first.folder)
    assert (again, machine.requests) == (first, [])
    cut(first.folder, (first.folder / "journal.jsonl").stat().st_size)
    again, machine = simulate(SLOWER, resume=True, out=first.folder)
    assert (again.analysis.comparisons, machine.requests) == (first.analysis.comparisons, [])


def test_a_workload_that_left_lockstep_does_not_return_to_it():
    collides = {"a": (Cost(), lambda together: Cost(exit_code=int(together)))}
    folder = simulate(collides, rounds=5)[0].folder
    cut(folder, (folder / "journal.jsonl").stat().st_size)
    result, machine = simulate(collides, rounds=9, resume=True)
    assert (row(result).design, row(result).rounds) == ("serial", 9)
    assert all(len(request.launches) == 1 for request in machine.requests)


def test_other_code_or_thresholds_never_join_the_evidence(repo):
    repo.commit({"a": "1"})
    once = {"rounds": 1, "design": "serial", "warmup": 0, "out": "../run"}
    folder = check("true", settings=Settings(**once)).folder
    cut(folder, 0)
    with pytest.raises(RunFolderError, match="go on with its run by --resume"):
        check("true", settings=Settings(**once))
    with pytest.raises(RunFolderError, match="other workloads or thresholds"):
        check("true", settings=Settings(**once, threshold=5, resume=True))
    repo.write({"a": "2"})
    with pytest.raises(RunFolderError, match="other edits in the working tree"):
        check("true", settings=Settings(**once, resume=True))


def test_a_resumed_run_keeps_its_schedule_and_stays_comparable():
    Path("rows").write_text(suite_text({"a": [10, 30, 20]}))
    command, settings = 'cat rows >> "$BENCH_JSONL"', Settings(rounds=6, resume=True)
    whole, folder = (run(command, settings=settings).folder for _ in range(2))
    cut(folder, (folder / "journal.jsonl").stat().st_size // 2)
    result = run(command, settings=settings)
    assert result.folder == folder
    assert [e["position"] for e in measured(folder)] == [1, 2, 3, 4, 5, 6]
    assert not compare(whole, folder).analysis.workload_comparison_skips


def test_an_order_test_resumes_with_a_whole_pass():
    Path("benchproof.toml").write_text("".join(f"workloads.{n}.command = 'true'\n" for n in "abc"))
    settings = Settings(rounds=2, resume=True)
    folder = order(reset="true", settings=settings).folder
    journal = (folder / "journal.jsonl").read_bytes()
    cut(folder, journal.index(b'"position":5'))
    order(reset="true", settings=settings)
    assert [e["position"] for e in measured(folder)] == [1, 2, 3, 4, *range(7, 13)]


def test_after_kill_9_nothing_runs_on_and_the_command_resumes(repo, cli, tmp_path):
    repo.commit({})
    script = f"echo $$ >> {tmp_path}/pids; if [ -e {tmp_path}/hang ]; then exec sleep 1000; fi"
    words = ["check", "--design", "serial", "--rounds", "400", "--out", tmp_path / "run"]
    with subprocess.Popen([*BENCHPROOF, *words, "--", script], stderr=subprocess.DEVNULL) as first:
        until(lambda: (tmp_path / "run/journal.jsonl").exists() and measured(tmp_path / "run"))
        (tmp_path / "hang").touch()

        def last():
            return Path(f"/proc/{(tmp_path / 'pids').read_text().split()[-1]}")

        until(lambda: subprocess.run(["grep", "-qs", "^sleep", last() / "cmdline"]).returncode == 0)
        first.kill()
    until(lambda: not last().exists())
    (tmp_path / "hang").unlink()
    before = measured(tmp_path / "run")
    assert "--resume" in cli("verify", tmp_path / "run").stderr
    words[4] = len(before) + 2
    done = cli(*words, "--resume", "--json", "--", script)
    assert done.json["workloads"][0]["rounds"] == len(before) + 2
    assert measured(tmp_path / "run")[:-2] == before
    assert cli("verify", tmp_path / "run").returncode == 0
    assert len(repo.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize("variable", ["TMPDIR", "XDG_CACHE_HOME"])
def test_another_disk_that_is_full_is_not_blamed_on_a_side(repo, cli, tmp_path, variable):
    if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
        pytest.skip("needs a mount of its own")
    (small := tmp_path / "small").mkdir()
    repo.commit({"a": "1"})
    repo.write({"a": "2"})
    mounted = f'mount -t tmpfs -o size=4m none "$0" && {variable}="$0" exec "$@"'
    fills = shlex.join(["sh", "-c", 'yes > "$0/filler"', str(small)])
    done = cli("check", "--", fills, before=("unshare", "-rm", "sh", "-c", mounted, small))
    assert done.returncode == 2 and f"{small}/" in done.stderr and "No space left" in done.stderr


def test_a_write_that_fails_loses_no_round_and_blames_no_workload(cli):
    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    words = ["race", "true", "true 2", "--rounds", 30, "--design", "serial", "--out", "run"]
    done = cli(*words, preexec_fn=limited)
    assert (done.returncode, "--resume" in done.stderr) == (2, True)
    before = measured("run")
    done = cli(*words, "--resume", "--json")
    assert before and measured("run")[: len(before)] == before
    assert (done.json["workloads"][0]["rounds"], done.json["failures"]) == (30, [])


@pytest.mark.parametrize("hangup", [True, False])
def test_a_closed_terminal_leaves_a_sealed_run_and_its_reports(hangup):
    ours, theirs = pty.openpty()
    script = "while [ -e hold ]; do sleep 0.01; done"
    words = ["race", script, f"{script};", "-r", "3", "--out", "run", "--markdown", "out.md"]
    Path("hold").touch()
    with subprocess.Popen([*BENCHPROOF, *words], stdout=theirs, stderr=theirs) as process:
        seen = b""
        while b"warming" not in seen:
            seen += os.read(ours, 1000)
        os.close(ours)
        os.close(theirs)
        process.send_signal(signal.SIGHUP) if hangup else Path("hold").unlink()
    assert process.returncode == (130 if hangup else 0)
    assert verify("run") and Path("out.md").exists()


def test_an_invocation_waits_for_another_in_any_worktree_of_the_repository(repo, tmp_path):
    repo.commit({})
    repo.git("worktree", "add", tmp_path / "other")
    command = [*BENCHPROOF, "race", "touch ran", "true", "-r", "1"]
    with held(repo.path / ".git", pytest.fail):
        second = subprocess.Popen(command, cwd=tmp_path / "other", stderr=subprocess.PIPE)
        assert b"waiting for another invocation" in second.stderr.readline()
        assert not (tmp_path / "other/ran").exists()
    second.communicate()
    assert (second.returncode, (tmp_path / "other/ran").exists()) == (0, True)


def test_a_measured_benchproof_does_not_wait_for_the_one_that_measures_it(repo):
    inner = [*BENCHPROOF, "race", "true", "true 2", "-r", "1"]
    settings = Settings(rounds=1, design="serial", warmup=0, timeout=60)
    analysis = race([inner, "true"], settings=settings).analysis
    assert (analysis.failures, analysis.workloads[0].rounds) == ([], 1)


def test_a_run_that_is_being_written_is_not_resumed():
    folder = simulate(SLOWER)[0].folder
    cut(folder, 900)
    with held(folder, pytest.fail), pytest.raises(RunFolderError, match="being written"):
        simulate(SLOWER, resume=True)
    assert (folder / "journal.jsonl").stat().st_size == 900


@pytest.mark.parametrize("version", [1, 7])
def test_a_run_of_an_earlier_format_is_not_resumed(repo, version):
    repo.commit({"a": "1"})
    settings = {"design": "serial", "warmup": 0, "rounds": 1}
    folder = check("true", settings=Settings(**settings)).folder
    cut(folder, 0)
    manifest = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(
        json.dumps(manifest | {"schema": f"benchproof.run/v{version}"})
    )
    with pytest.raises(RunFolderError, match=rf"older format \(benchproof.run/v{version}\)"):
        check("true", settings=Settings(resume=True, out=folder, **settings))
    assert check("true", settings=Settings(resume=True, **settings)).folder != folder
