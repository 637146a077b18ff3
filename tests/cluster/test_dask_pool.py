"""A real scheduler and two worker processes on loopback, each with a cache of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import dask
import distributed  # noqa: F401  (it must load its defaults before a test sets one)
import pytest
from reporting import configuration, verdicts

from benchproof import Settings, check, errors, verify

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    def start(*words, **env):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", file]
        return subprocess.Popen(command, cwd="/", env=os.environ | env, stderr=subprocess.DEVNULL)

    file = tmp_path / "scheduler.json"
    processes = [start("scheduler", "--port", "0")]
    for name in "12":
        own = {"XDG_CACHE_HOME": str(tmp_path / f"cache{name}"), "WORKER": name}
        processes.append(start("worker", "--no-nanny", "--nthreads", "2", **own))
    try:
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        yield json.loads(file.read_text())["address"], dict(zip("012", processes, strict=True))
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_lost_workers_workloads_go_to_another_with_the_same_verdicts(repo, cluster, tmp_path):
    address, workers = cluster
    scheduler = workers.pop("0")
    kills = " ".join(f"{name}) kill -9 {worker.pid};;" for name, worker in workers.items())
    prepare = f"""
        echo "$WORKER $BENCHPROOF_ROOT" >> {tmp_path}/log
        if [ $(wc -l < {tmp_path}/log) = 40 ]; then case $WORKER in {kills} esac; fi
    """
    piped = "[workloads.d]\ncommand = 'cat - data >&2; cat d'\ninput = 'in'\nformat = 'go'\n"
    files = {"benchproof.toml": configuration("abc") + piped, ".gitignore": "data", "in": "x"}
    repo.commit(files | {"a": "100", "b": "100", "c": "100", "d": "BenchmarkD 1 5 ns/op"})
    repo.write({"b": "150", "c": "50", "data": "ignored, and included"})
    options = {"prepare": prepare, "include": ["data"], "settings": Settings(resume=True)}

    repo.write({"key.pem": "private"})

    def interrupt(progress):
        if progress.activity.startswith("measured c"):
            raise KeyboardInterrupt

    with dask.config.set({"distributed.comm.tls.worker.key": "key.pem"}):
        first = check(cluster=address, on_progress=interrupt, **options)
    assert list(tmp_path.glob("cache*/**/b/data")) and not list(tmp_path.glob("cache*/**/key.pem"))
    assert (first.exit_status, list(verdicts(first.analysis))) == (130, ["a", "b", "c"])
    kept = (first.folder / "shards/1/run.json").read_bytes()
    spread = check(cluster=address, **options)
    assert (first.folder / "shards/1/run.json").read_bytes() == kept
    assert (spread.folder, spread.exit_status) == (first.folder, 1)
    assert sorted(worker.poll() or 0 for worker in workers.values()) == [-9, 0]
    for worker, root in map(str.split, Path(tmp_path, "log").read_text().splitlines()):
        assert root.startswith(f"{tmp_path}/cache{worker}/")
    verify(spread.folder)
    expected = {"a": "unchanged", "b": "regressed", "c": "improved", "d": "unchanged"}
    assert verdicts(spread.analysis) == verdicts(check(include=["data"]).analysis) == expected
    with pytest.raises(errors.UsageError, match=r"scheduler was lost|gave up"):
        check(cluster=address, prepare=f"kill -9 {scheduler.pid}; true", include=["data"])


@pytest.mark.parametrize("scheme", ["nonsense", "tls"])
def test_a_bad_address_is_a_usage_error(repo, cli, scheme):
    repo.commit({})
    done = cli("check", "--cluster", f"{scheme}://127.0.0.1:1", "--", "true")
    assert (done.returncode, "cannot use the Dask scheduler" in done.stderr) == (2, True)
