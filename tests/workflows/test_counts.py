"""A test's own figures, native allocations, and sides that differ only in their variables."""

from pathlib import Path

import pytest

from benchproof import Settings, check, errors, history, verify

TEST = """import lib
def test_a(benchmark, record_property):
    benchmark(int)
    benchmark.extra_info.update(rows=lib.ROWS, name="text", flag=True, debt=-1)
    record_property("rows_per_second", 1 / lib.ROWS)
"""


def own(result):
    rows = result.analysis.comparisons
    return {
        row.metric: (row.verdict, row.gates) for row in rows if row.metric.startswith("custom:")
    }


@pytest.mark.slow
def test_a_tests_own_figures_inform_and_gate_on_request(repo, cli):
    repo.commit({"lib.py": "ROWS = 10", "test_a.py": TEST})
    repo.write({"lib.py": "ROWS = 12"})
    done = cli(
        "check", "--threshold", 15, "--metric", "time", "-r1", "--", "python", "-m", "pytest"
    )
    assert "custom:rows " in done.stdout and "debt is -1" in done.stdout
    settings = Settings(metrics=("custom:rows",), confidence=50)
    result = check("python -m pytest", settings=settings)
    expected = {"custom:rows": ("regressed", True), "custom:rows_per_second": ("regressed", False)}
    assert (own(result), result.exit_status) == (expected, 1) and verify(result.folder)


@pytest.mark.slow
def test_a_plain_tests_figure_is_compared(repo):
    test = "import lib\ndef test_a(record_property): record_property('rows', lib.rows())"
    repo.commit({"lib.py": "def rows(): return 1", "test_a.py": test})
    repo.write({"lib.py": "def rows(): return 2"})
    result = check("python -m pytest", settings=Settings(metrics=("custom:rows",), confidence=50))
    assert (own(result), result.exit_status) == ({"custom:rows": ("regressed", True)}, 1)


@pytest.mark.slow
def test_a_native_programs_allocations_name_their_line(repo, needs, cli):
    needs("valgrind")
    source = "#include <stdlib.h>\nvoid fill(void) {\nfor (int n = %d; n--;) free(malloc(8)); }\n"
    source += "int main(void) { fill(); }"
    repo.commit({"a.c": source % 10})
    repo.write({"a.c": source % 25})
    done = cli("check", "--metric", "allocations", "--setup", "cc -g -o app a.c", "--", "./app")
    assert done.returncode == 1 and "fill in a.c:3 allocates 15 more times" in done.stdout
    static = ("--setup", "cc -static -o app a.c", "--metric", "allocations", "--metric", "time")
    done = cli("check", *static, "-r1", "--", "./app")
    assert done.returncode == 3 and "linked statically" in done.stdout


@pytest.mark.parametrize(
    ("metric", "asked", "reason"),
    [
        ("allocations", {"command": "node a.js"}, "a heap of its own"),
        ("instructions", {"serve": "a", "requests": ["/"]}, "a service gives time"),
        ("queries", {"command": "go test -bench=."}, "in Python alone"),
        ("size", {"command": "a"}, "--size"),
        ("response_size", {"command": "a"}, "only a service"),
        ("time", {"sizes": ["a"]}, "only sizes"),
    ],
)
def test_a_metric_that_cannot_be_had_is_refused_before_any_build(repo, metric, asked, reason):
    repo.commit({})
    with pytest.raises(errors.UsageError, match=reason):
        check(**asked, setup=f"touch '{repo.path}/../built'", settings=Settings(metrics=(metric,)))
    assert not Path("../built").exists()


def test_each_sides_variables_reach_its_setup_and_no_build_is_reused_across_them(repo, cli):
    repo.commit({})
    repo.write({"edit": ""})
    for old, new in ((10, 20), (20, 20), (20, 10)):
        flags = ("--baseline-env", f"N={old}", "--candidate-env", f"N={new}", "--size", "out")
        done = cli("check", *flags, "--setup", "head -c $N /dev/zero > out", "--json")
        [row] = done.json["comparisons"]
        assert (row["baseline"], row["candidate"], done.json["notes"]) == (old, new, [])
    assert done.json["candidate"]["label"] == "working tree with N=10" and not history().trends


def test_what_no_edit_reaches_is_still_timed_under_other_variables(repo):
    repo.commit({"a.sh": "sleep ${PAUSE:-0}"})
    repo.write({"README.md": ""})
    variables = ["PAUSE=0.1", "API_TOKEN=hush-hush-1"]
    result = check("sh a.sh", base="HEAD", candidate_env=variables, settings=Settings(rounds=2))
    assert not result.analysis.not_reached and result.analysis.comparisons[0].percent_change > 50
    assert not any(b"hush" in f.read_bytes() for f in result.folder.rglob("*") if f.is_file())
    with pytest.raises(errors.UsageError, match="takes NAME=VALUE"):
        check("true", baseline_env=["CC"])


@pytest.mark.slow
def test_each_statement_of_one_execution_by_sqlalchemy_counts(repo):
    source = """from sqlalchemy import create_engine, insert, orm
class Base(orm.DeclarativeBase): pass
class Item(Base):
    __tablename__ = "item"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    size: orm.Mapped[int]
Base.metadata.create_all(engine := create_engine("sqlite://"))
def work():
    with orm.Session(engine) as session:
        %s
        session.flush()
"""
    at_once = "session.execute(insert(Item), [{'size': n} for n in range(20)])"
    repo.commit({"lib.py": source % at_once, "test_a.py": "import lib\ndef test_a(): lib.work()"})
    repo.write({"lib.py": source % "session.add_all([Item(size=n) for n in range(20)])"})
    rows = check("python -m pytest", settings=Settings(rounds=1)).analysis.comparisons
    assert [(r.baseline, r.candidate) for r in rows if r.metric == "queries"] == [(1, 20)]
