"""Rounds at the same time, but only where two runs of one side cannot meet."""

import pytest
from simulation import Cost, row, simulate

from benchproof import Settings, check, host
from benchproof.measure import collisions


@pytest.fixture(autouse=True)
def no_other_writers(monkeypatch):
    monkeypatch.setattr(collisions, "likely_files", lambda _: {})


@pytest.mark.parametrize(("jobs", "most"), [(None, 2), (1, 1), (9, 2)])
def test_each_round_of_a_batch_has_its_own_cpu_and_draws(jobs, most):
    result, machine = simulate({"w": (Cost(), Cost(cpu_ms=63))}, rounds=15, jobs=jobs)
    assert (row(result).verdict, row(result).rounds) == ("regressed", 15)
    assert max(map(len, machine.batches)) == most
    for batch in machine.batches:
        seeds = {request.launches[0].env["PYTHONHASHSEED"] for request in batch}
        assert len({request.cpu for request in batch}) == len(seeds) == len(batch)


def test_a_file_in_each_sides_own_folder_allows_lockstep_but_one_round_at_a_time():
    result, machine = simulate(
        {
            "w": tuple(
                Cost(resources=frozenset({f"{side}/out"})) for side in ("baseline", "candidate")
            )
        }
    )
    assert (row(result).design, max(map(len, machine.batches))) == ("lockstep", 1)


def test_memory_limits_the_rounds_at_once(monkeypatch):
    monkeypatch.setattr(host, "available_memory_kib", lambda: 40 * 1024)
    result, machine = simulate({"w": (Cost(), Cost())})
    assert (row(result).design, max(map(len, machine.batches))) == ("lockstep", 1)


@pytest.mark.parametrize("jobs", [None, 2])
def test_a_real_program_that_fails_beside_itself_still_gets_its_rounds(repo, jobs):
    script = "import os\nos.mkdir('lock'); sum(range(2_000_000)); os.rmdir('lock')"
    repo.commit({"a.py": script})
    result = check("python -S a.py", settings=Settings(rounds=6, design="lockstep", jobs=jobs))
    assert (result.analysis.failures, row(result).rounds, row(result).design) == ([], 6, "lockstep")


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, [1, 3]),
        ({"sys/fs/cgroup/job/cpu.max": "max 100000"}, [1, 3]),
        ({"sys/fs/cgroup/cpu.max": "150000 100000"}, [1]),
        (
            {
                "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us": "5000",
                "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us": "100000",
            },
            [1],
        ),
    ],
)
def test_free_cores_are_physical_ones_within_the_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(host, "usable_cpus", lambda: [0, 1, 2, 3])
    twins = {
        f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list": ["0-1", "2-3"][n // 2]
        for n in range(4)
    }
    for name, text in (files | twins | {"proc/self/cgroup": "0::/job\n3:cpu,cpuacct:/job"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert host.free_cores(tmp_path) == cores
