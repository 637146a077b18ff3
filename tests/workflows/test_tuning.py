"""For someone who is making code faster."""

import subprocess
from pathlib import Path

import pytest
from simulation import row

from benchproof import Settings, check, errors, explain, profile
from benchproof.agent.answers import digest
from benchproof.model.analysis import Analysis, Comparison
from benchproof.model.wire.findings import RunSummary
from benchproof.report import growth
from benchproof.report.answer import answer
from benchproof.report.causes import causes

ONE = Settings(rounds=1, metrics=("time",))


@pytest.mark.slow
def test_a_faster_wrong_answer_is_said_and_one_that_varies_is_not(repo):
    suite = "import lib, time\ndef test_total(benchmark): benchmark(lib.total)\n"
    suite += "def test_now(benchmark): benchmark(lambda: (lib.total(), time.time_ns()))"
    repo.commit({"test_it.py": suite, "lib.py": "def total(): return sum(range(999))"})
    repo.write({"lib.py": "def total(): return 0"})
    [note] = (n for n in check("pytest", settings=ONE).analysis.notes if n.kind == "answer_differs")
    assert note.message.endswith("in test_it.py/test_total")


@pytest.mark.slow
def test_both_sides_draw_the_same_random_data(repo):
    suite = """import lib, pytest, random
EARLY = random.random()
@pytest.fixture
def made(): return random.random()
def test_it(benchmark, made): benchmark(lib.total, [EARLY, made, random.random()])
"""
    repo.commit({"test_it.py": suite, "lib.py": "def total(data): return sum(data)"})
    repo.write({"lib.py": "def total(data): return sum(data, 0)"})
    result = check("pytest", settings=ONE)
    assert row(result, benchmark="test_it.py/test_it").rounds == 1
    assert "answer_differs" not in {note.kind for note in result.analysis.notes}


def test_what_is_the_same_answer():
    assert digest([0.1 + 0.2, {"a": 1, "b": 2}]) == digest((0.3, {"b": 2, "a": 1}))
    assert digest([1, 2]) != digest([2, 1]) and digest([object()]) is None


def test_the_last_try_is_a_baseline_without_a_commit(repo):
    repo.commit({"figure": "name,value,unit\nf,1,ms"})
    for value in (2, 6):
        repo.write({"figure": f"name,value,unit\nf,{value},ms"})
        result = check(
            "cat figure", base="HEAD" if value == 2 else "latest", format="csv", settings=ONE
        )
    assert (row(result, benchmark="f").baseline, row(result, benchmark="f").candidate) == (2e6, 6e6)


def test_one_line_on_growth():
    def sized(size):
        name, times = f"sort[n={size}]", {"baseline": size, "candidate": size * size / 10}
        return Comparison(workload="w", benchmark=name, metric="time", verdict="regressed", **times)

    found = Analysis(candidate=RunSummary(run_id="r"), comparisons=[*map(sized, (10, 100, 1000))])
    assert [*growth.sentences(found, False)] == [
        "sort[n=N] was linear, is now quadratic, from N = 100 to 1,000."
    ]
    assert answer(found).tone == "bad"


def test_a_profile_of_one_command(cli):
    Path("app.py").write_text("def hot(): sum(range(9_000_000))\ndef cold(): pass\nhot(); cold()")
    done = profile("python app.py")
    assert (done.profiler, done.functions[0].function) == ("python", "hot")
    assert 'data-kind="flame"' in done.page.read_text()
    assert "app.py:1 hot" in cli("profile", "--", "python", "app.py").stdout
    with pytest.raises(errors.UsageError, match="No such file"):
        profile("python missing.py")


MAKER = "def make(): return bytearray(1 << 20)\n"
OWNER = "class use:\n    def __init__(self):\n        self.data = make()\n"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "def use():\n    make()\n",
            "SEEN = []\ndef use():\n    SEEN.append(make())\n",
            "SEEN in lib.py keeps 30.0 MiB more alive, since the edit at lib.py:4 use",
        ),
        (
            OWNER,
            OWNER + "        self.me = [self]\n",
            "cycle through use.me in lib.py keeps 30.0 MiB more alive, since the edit at lib.py:5",
        ),
    ],
    ids=["a cache", "a cycle"],
)
def test_explain_names_who_keeps_the_memory(repo, old, new, said):
    repo.commit({"lib.py": MAKER + old, "app.py": "import lib\nfor _ in range(30): lib.use()"})
    repo.write({"lib.py": MAKER + new})
    check("python app.py", settings=Settings(confidence=50, metrics=("peak_memory",)))
    found = explain(instruments=["allocations"]).analysis
    assert said in found.priority.items[0].cause


def test_explain_tells_no_time_from_nothing_found(repo):
    repo.commit({"app.py": "sum(range(2_000_000))"})
    repo.write({"app.py": "sum(range(9_000_000))"})
    check("python app.py", settings=Settings(confidence=50, metrics=("time",)))
    [lines] = causes(explain(settings=Settings(budget=0.01)).analysis, False)
    assert "ran out before anything was found" in lines[1].plain


def test_a_program_that_only_computes_is_not_shown_asleep(needs):
    needs("perf")
    Path("spin.c").write_text("int main() { for (volatile long i = 0; i < 100000000; i++); }")
    subprocess.run(["cc", "-g", "-o", "spin", "spin.c"], check=True)
    first, *others = profile("./spin").functions
    assert "main" in first.function
    assert sum(one.own_ns for one in others if "asleep" in one.function) < first.own_ns / 2
