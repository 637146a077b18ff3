"""Ordinary set-ups that must not be refused."""

import sys

from simulation import row

from benchproof import Settings, check, race

ONCE = Settings(rounds=1)
TABLE = "name,value,unit\nparse,%d,ms\n"


def test_the_files_of_a_repository_without_a_commit_are_part_of_the_change(repo):
    repo.commit({"old.csv": TABLE % 1})
    repo.write({"inner/new.csv": TABLE % 5})
    repo.git("-C", "inner", "init", "-q")
    result = check("cat inner/new.csv || cat old.csv", format="csv", settings=ONCE)
    assert row(result, benchmark="parse").candidate == 5e6


def test_a_run_folder_in_the_repository_is_no_edit(repo):
    repo.commit({})
    first = check("true", settings=Settings(rounds=1, out="kept"))
    again = check("true", settings=Settings(rounds=1, out="kept", resume=True))
    assert again.analysis.candidate.run_id == first.analysis.candidate.run_id


def test_a_test_may_describe_its_figures_and_profile_itself(repo):
    test = """import cProfile, lib
def test_a(benchmark):
    with cProfile.Profile():
        lib.work()
    benchmark(lib.work)
    assert (benchmark.stats.name, benchmark.stats.extra_info) == ("test_a", {})
    assert "min_rounds" in benchmark.stats.options
"""
    repo.commit({"test_a.py": test, "lib.py": "def work(): pass"})
    repo.write({"lib.py": "def work(): sum(range(9000))"})
    result = check([sys.executable, "-m", "pytest"], settings=ONCE)
    assert row(result, benchmark="test_a.py/test_a").percent_change > 300


def test_two_jvms_share_no_file_of_counters(tmp_path, needs):
    needs("java")
    result = race(["java --version", "java  --version"], settings=ONCE)
    assert "writ" not in result.analysis.workloads[0].design_reason
