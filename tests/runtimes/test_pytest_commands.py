import pytest

from benchproof.runtimes.table import runs_only_tests

TEST, BENCHMARK = "def test_it(): pass\n", "def test_it(benchmark): pass\n"


@pytest.mark.parametrize(
    ("arguments", "only_tests"),
    [
        ("unit", True),
        ("{0}/project/unit", True),
        ("../project/unit/test_a.py::test_it", True),
        ("-c {0}/other/pytest.ini unit", True),
        ("--basetemp {0}/other unit", True),
        ("--junitxml {0}/other/report.xml unit", True),
        (f"-k {'x' * 300} unit", True),
        ("", False),
        ("-c pytest.ini", False),
        ("--basetemp {0}/other", False),
        ("{0}/project/bench", False),
        ("unit ../benchmarks", False),
        ("unit {0}/benchmarks/bench_c.py", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_command_runs_benchmarks_only_if_its_paths_hold_some(tmp_path, arguments, only_tests):
    files = {"project/unit/test_a.py": TEST, "project/bench/test_b.py": BENCHMARK}
    files |= {"benchmarks/bench_c.py": BENCHMARK}
    files |= dict.fromkeys(["project/pytest.ini", "other/pytest.ini", "other/report.xml"], "")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    command = ("pytest", *arguments.format(tmp_path).split())
    assert runs_only_tests(command, tmp_path / "project") == only_tests
