"""Benchmarks that run edited code come first. In doubt, a benchmark is reached."""

import json

import pytest
from simulation import row

from benchproof import Settings, check, verify
from benchproof.runtimes.python.reach import edited_bodies

LIBRARY = """import time
PAUSE = 0
def slow():
    return None
def other():
    return 1
def unused():
    return 1
"""
SUITE = """import library, threading
from benchproof import bench
suite = bench.Suite("s")
{first}
suite.benchmark(lambda: library.other(), name="other")
suite.benchmark(lambda: library.slow(), name="slow")
bench.main(suite)
"""
SLOWER = LIBRARY.replace("return None", "time.sleep(0.002)")
ONLY = Settings(only_reached=True, rounds=1, metrics=("time",))


def change(repo, files, settings, first=""):
    repo.commit({"library.py": LIBRARY, "b.py": SUITE.format(first=first), "data": "1"})
    repo.write(files)
    result = check("python b.py", settings=settings)
    verify(result.folder)
    return result


def test_the_reached_one_is_proved_before_the_other_has_a_round(repo):
    told = []
    repo.commit({"library.py": LIBRARY, "b.py": SUITE.format(first="")})
    repo.write({"library.py": SLOWER})
    result = check(
        "python b.py", settings=Settings(threshold=50, metrics=("time",)), on_progress=told.append
    )
    seen = ({r.benchmark: r.verdict for r in p.comparisons if r.gates} for p in told)
    assert {"s/slow": "regressed"} in seen
    assert row(result, benchmark="s/other").rounds >= 8 and not result.analysis.not_reached


def test_only_reached_lists_the_others_and_gives_them_no_verdict(repo, cli):
    result = change(repo, {"library.py": SLOWER}, ONLY)
    assert [one.benchmark for one in result.analysis.not_reached] == ["s/other"]
    assert {r.benchmark for r in result.analysis.comparisons} == {None, "s/slow"}
    assert "not measured: 1 benchmark: s/other" in cli("report", "-v").stdout


def test_an_edit_that_nothing_runs_is_open_and_never_green(repo, cli):
    result = change(
        repo,
        {"library.py": LIBRARY.replace("unused():\n    return 1", "unused():\n    return 2")},
        ONLY,
    )
    assert (result.exit_status, len(result.analysis.not_reached), result.analysis.comparisons) == (
        0,
        2,
        [],
    )
    done = cli("check", "--only-reached", "--strict", "--", "python b.py")
    assert done.returncode == 3 and "No benchmark runs the edited code" in done.stdout


@pytest.mark.parametrize(
    ("files", "first"),
    [
        ({"library.py": SLOWER, "data": "2"}, ""),
        ({"library.py": SLOWER.replace("PAUSE = 0", "PAUSE = 1")}, ""),
        ({"library.py": SLOWER}, "MADE = library.slow()"),
        ({"library.py": SLOWER}, "threading.Thread(target=int).start()"),
    ],
    ids=["another file", "a constant", "run at import", "a thread"],
)
def test_in_doubt_every_benchmark_is_reached(repo, files, first):
    result = change(repo, files, ONLY, first)
    assert not result.analysis.not_reached and row(result, benchmark="s/other").rounds == 1
    assert "all_reached" in {note.kind for note in result.analysis.notes}
    journal = map(json.loads, (result.folder / "journal.jsonl").read_text().splitlines())
    assert [event["first"] for event in journal if event["event"] == "reach"] == [["s/slow"]]


OLD = "class A(B):\n    def f(self, n=1):\n        return n\n"


@pytest.mark.parametrize(
    ("new", "bodies", "sure"),
    [
        ("# moved\n" + OLD, [], True),
        (OLD.replace("return n", "return -n"), [(2, 3)], True),
        (OLD + "def g():\n    pass\n", [(4, 5)], True),
        (OLD.replace("n=1", "n=2"), [(2, 3)], False),
        (OLD.replace("return", "yield"), [(2, 3)], False),
        (OLD.replace("    def", "    @cache\n    def"), [(2, 4)], False),
        (OLD + "    def __eq__(self, other):\n        pass\n", [(4, 5)], False),
        ("class A(B):\n    pass\n", [], False),
        (OLD.replace("(B)", "(C)"), [], False),
        ("def (", [], False),
    ],
)
def test_only_an_edit_within_a_body_is_sure_to_need_a_call(tmp_path, new, bodies, sure):
    (tmp_path / "old.py").write_text(OLD)
    (tmp_path / "new.py").write_text(new)
    found, doubt = edited_bodies(tmp_path / "old.py", tmp_path / "new.py")
    assert (found, doubt is None) == (bodies, sure)


def test_neither_a_function_on_line_one_nor_pytest_benchmarks_own_start_is_a_doubt(repo):
    pytest.importorskip("pytest_benchmark")
    library = "def edited():\n    return 1\ndef other():\n    return 1\n"
    tests = "".join(
        f"def test_{name}(benchmark):\n    benchmark(library.{name})\n"
        for name in ("edited", "other")
    )
    repo.commit({"library.py": library, "test_it.py": f"import library\n{tests}"})
    repo.write({"library.py": library.replace("1", "2", 1)})
    result = check("python -m pytest", settings=ONLY)
    assert [one.benchmark for one in result.analysis.not_reached] == ["test_it.py/test_other"]
