"""What one check of a project's tests saves the next, and what a process saves its rounds."""

from dataclasses import replace

import pytest
from by_tests import CLEAR, blamed, judged, times_run

from benchproof import Settings, check
from benchproof.evidence import suspects
from benchproof.model.analysis import fails

pytestmark = pytest.mark.usefixtures("plain_pytest")

LIBRARY = """def first(): return sum(range({first}))
{decorator}
def second(): return sum(range({second}))
def same(function): return function
"""
TESTS = {
    "test_first.py": "import lib\ndef test_first(): lib.first()\n",
    "test_second.py": "import lib\ndef test_second(): lib.second()\n",
    "test_other.py": "import lib\ndef test_other(): lib.same(1)\n",
}
ONCE = Settings(rounds=1, larger_inputs=False)
SHARED = "import lib, pytest\n@pytest.fixture(scope='session', autouse=True)\n"


def library(first=3001, second=3000, decorator=""):
    return {"lib.py": LIBRARY.format(first=first, second=second, decorator=decorator)}


def second_check(repo, edit, more=(), settings=ONCE):
    judged(repo, library(3000) | TESTS | dict(more), library(), settings=ONCE)
    repo.write(edit)
    return check(settings=settings)


@pytest.mark.slow
def test_without_a_doubt_the_other_tests_are_spared(repo):
    assert not times_run(second_check(repo, library(second=3001)), "test_other")


@pytest.mark.slow
def test_a_second_check_runs_only_the_files_that_reach_its_edits(repo):
    result = second_check(repo, library(second=30_000), settings=CLEAR)
    assert blamed(result) == ["lib.py:3 second"]
    assert times_run(result, "test_first") and not times_run(result, "test_other")
    assert [note.kind for note in result.analysis.notes] == ["remembered"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "more"),
    [
        (library(decorator="import os"), {}),
        (library(decorator="@(lambda function: function)"), {}),
        (library(decorator="def new(): pass"), {}),
        (library(second=3001), {"conftest.py": SHARED + "def made(): lib.second()\n"}),
        (library(second=3001), {"test_other.py": TESTS["test_other.py"] + "N = lib.second()\n"}),
        (library(), {"test_other.py": "import os\ndef test_other(): os.system('true')\n"}),
    ],
    ids=["statement", "decorator", "new function", "fixture", "import", "child process"],
)
def test_any_doubt_runs_the_other_tests_too(repo, edit, more):
    assert times_run(second_check(repo, edit, more), "test_other")


LONG = """import lib, time, unittest
class Case(unittest.TestCase):
    def test_%s(self):
        end = time.process_time() + %s
        while time.process_time() < end: sum(range(10_000))
        %s
"""


@pytest.mark.slow
def test_a_new_python_sees_what_a_test_runs_after_its_calls_are_no_longer_counted(repo, installed):
    command = [str(installed("python") / "bin/python"), "-m", "unittest"]
    tests = {
        "test_a.py": LONG % ("first", 0, "lib.first(), lib.second()"),
        "test_b.py": LONG % ("late", 1.2, "lib.second()"),
        "test_c.py": LONG % ("other", 1.2, "lib.same(1)"),
    }
    judged(repo, library(3000) | tests, library(), command, ONCE)
    repo.write(library(second=3001))
    result = check(command, settings=ONCE)
    assert times_run(result, "test_late") and not times_run(result, "test_other")


@pytest.mark.slow
def test_another_variable_or_all_runs_the_other_tests_too(repo, monkeypatch):
    everything = replace(ONCE, only_reached=False)
    assert times_run(second_check(repo, library(), settings=everything), "test_other")
    monkeypatch.setenv("FEATURE", "on")
    assert times_run(check(settings=ONCE), "test_other")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "threshold", "head", "forks"),
    [
        (3000, None, "", True),
        (30_000, None, "", False),
        (3000, 9, "", False),
        (3000, None, "import socket; line = socket.socket()", False),
        (3000, None, "import _thread, time; _thread.start_new_thread(time.sleep, (99,))", False),
    ],
)
def test_rounds_share_a_process_only_where_that_is_safe(
    repo, monkeypatch, steps, threshold, head, forks
):
    for noise in ("_MUCH", "_FIRST"):
        monkeypatch.setattr(suspects, noise, getattr(suspects, noise)._replace(times=5))
    monkeypatch.setattr(suspects, "_IMPORT", suspects.Rise(1, 1e12))
    tests = {"test_first.py": f"{head}\n{TESTS['test_first.py']}"}
    result = judged(repo, library() | tests, library(steps), settings=Settings(threshold=threshold))
    assert blamed(result) == ["lib.py:1 first"] * (steps > 4000)
    assert ('"wall_ns":1,' in (result.folder / "journal.jsonl").read_text()) == forks


@pytest.mark.slow
def test_a_test_that_takes_far_longer_is_stopped_and_still_fails_the_check(repo):
    source = "def first():\n    for _ in range(%d): pass\n"
    tests = {"test_first.py": TESTS["test_first.py"]}
    result = judged(repo, {"lib.py": source % 1000} | tests, {"lib.py": source % 10**12})
    assert result.exit_status == 1 and "lib.py:1 first" in blamed(result)
    assert "was stopped" in result.analysis.unaccounted[0].reason


def beside_a_command(repo, edit, settings=CLEAR):
    config = "[workloads.first]\ncommand = \"python -c 'import lib; lib.first()'\"\n"
    old = library() | TESTS | {"benchproof.toml": config}
    return judged(repo, old, edit, settings=settings)


def test_new_settings_of_ours_are_no_edit_that_needs_the_tests(repo):
    config = {"benchproof.toml": "[workloads.first]\ncommand = 'python first.py'\n"}
    old = library() | TESTS | {"first.py": "import lib; lib.first()"}
    result = judged(repo, old, library(first=3002) | config, settings=ONCE)
    assert [one.tests for one in result.analysis.tested] == [0]
    assert not result.analysis.unaccounted


def test_a_command_that_has_regressed_does_not_wait_for_the_tests(repo, cli):
    result = beside_a_command(repo, library(first=9_000_000, second=3001))
    assert result.exit_status == 1 and not times_run(result, "test_first")
    printed = cli("report").stdout
    reason = "no benchmark times it, and the tests are left out"
    assert f"Not measured: lib.py:3 second, since {reason}" in printed
    assert "did not need" not in printed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "settings"),
    [
        (3001, replace(CLEAR, threshold=50)),
        (9_000_000, replace(CLEAR, accept=["first"])),
        (9_000_000, replace(CLEAR, strict=True)),
    ],
)
def test_otherwise_the_tests_have_their_turn(repo, first, settings):
    result = beside_a_command(repo, library(first=first, second=60_000), settings)
    assert "lib.py:3 second" in [row.benchmark for row in result.analysis.comparisons if fails(row)]
