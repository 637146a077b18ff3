"""An import is compared only if both sides have had the same to load."""

from dataclasses import replace

import pytest
from by_tests import CLEAR, blamed, judged

from benchproof import check

pytestmark = pytest.mark.slow

HEAVY, BROKEN = "sum(range(9_000_000))\ndef g(): return 1\n", "import not_there\n"
OLD = {"pkg/__init__.py": "def f(): return 1\n", "test_f.py": "import pkg\ndef test_f(): pkg.f()\n"}
TEST = "import {0}\ndef test_g(): {0}.g()\n"
NEW_TESTS = {
    "in a new file": {"test_g.py": TEST.format("pkg.extra")},
    "in an old file": {"test_f.py": TEST.format("pkg.extra") + OLD["test_f.py"]},
    "inside the test": {"test_g.py": "def test_g(): from pkg.extra import g; g()\n"},
    "with a dear start-up": {"test_g.py": TEST.format("pkg.extra") + HEAVY},
}


@pytest.mark.parametrize("tests", NEW_TESTS.values(), ids=NEW_TESTS)
def test_a_new_module_with_its_test_has_not_become_slower(repo, tests):
    result = judged(repo, OLD, {"pkg/extra.py": HEAVY} | tests)
    assert (result.exit_status, blamed(result)) == (0, [])


def test_a_new_module_hides_no_slower_import(repo):
    new = {"pkg/extra.py": HEAVY, "test_g.py": TEST.format("pkg.extra")}
    new["pkg/__init__.py"] = OLD["pkg/__init__.py"] + "sum(range(9_000_000))\n"
    assert blamed(judged(repo, OLD, new)) == ["import pkg"]


@pytest.mark.parametrize("module", ["pkg.extra", "other"])
def test_an_import_that_failed_on_the_baseline_has_no_verdict(repo, module):
    file = module.replace(".", "/") + ".py"
    old = OLD | {file: BROKEN + HEAVY, "test_g.py": TEST.format(module)}
    result = judged(repo, old, {file: HEAVY})
    assert (result.exit_status, blamed(result)) == (3, [])
    assert "do not pass on the baseline" in result.analysis.unaccounted[0].reason


def test_a_module_that_has_moved_and_loads_more_slowly_does_not_pass(repo):
    old = OLD | {"pkg/old.py": "def g(): return 1\n", "test_g.py": TEST.format("pkg.old")}
    repo.commit(old)
    repo.git("rm", "-q", "pkg/old.py")
    repo.write({"pkg/new.py": HEAVY, "test_g.py": TEST.format("pkg.new")})
    result = check(settings=CLEAR)
    assert result.exit_status == 3
    assert [one.edit for one in result.analysis.unaccounted] == ["import pkg (as edited)"]


def test_a_mended_import_can_be_accepted(repo):
    old = OLD | {"pkg/extra.py": BROKEN + HEAVY, "test_g.py": TEST.format("pkg.extra")}
    settings = replace(CLEAR, accept=("import pkg", "start-up*"))
    assert judged(repo, old, {"pkg/extra.py": HEAVY}, settings=settings).exit_status == 0


def test_a_new_test_that_fails_on_the_baseline_hides_no_slower_import(repo):
    old = OLD | {"pkg/extra.py": "def g(): return 0\n"}
    new = {"pkg/extra.py": HEAVY, "test_g.py": "import pkg.extra\ndef test_g(): 1 / pkg.extra.g()"}
    assert [name.split()[:2] for name in blamed(judged(repo, old, new))] == [["import", "pkg"]]
