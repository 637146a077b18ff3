"""Changes that cost nothing at the tests' own sizes."""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import by_tests
from by_tests import blamed

from benchproof import Settings, bisect, write_report
from benchproof.report.terminal import render

LIBRARY = """import json
def missing(names):
    json.dumps([list(range(200))] * 9)
    known = set(names)
    return [name for name in names if name.rpartition('/')[0] not in {}]
"""
TEST = "import lib\ndef test_missing(): assert lib.missing(['a', 'a/b', 'c/d'])\n"
OLD = {"lib.py": LIBRARY.format("known"), "test_it.py": TEST}
NEW = {"lib.py": LIBRARY.format("set(names)")}
judged = partial(by_tests.judged, settings=Settings(confidence=50))


def said(result):
    return "\n".join(line.plain for line in render(result.analysis, None, False))


def test_a_function_that_has_become_quadratic_is_named_with_a_program(repo):
    result = judged(repo, OLD, NEW)
    assert (result.exit_status, blamed(result)) == (1, ["lib.py:2 missing"])
    assert re.search(
        r"missing was linear, and is now quadratic: \d+ times slower with `names` of [\d,]+ items, "
        r"from test_it.py::test_missing",
        said(result),
    )
    [found] = result.analysis.tested[0].larger
    printed = subprocess.check_output([sys.executable, "-Bc", found.program], text=True)
    first, _, last = map(float, re.findall(r"([\d.]+) s", printed))
    assert last > first
    write_report(result.folder, html=(page := result.folder.with_name("page.html")))
    assert 'data-kind="sizes"' in page.read_text()


def test_it_can_be_accepted_or_switched_off(repo):
    result = judged(repo, OLD, NEW, settings=Settings(confidence=50, accept=("missing",)))
    assert (result.exit_status, any(row.accepted for row in result.analysis.comparisons)) == (
        0,
        True,
    )
    result = judged(repo, OLD, NEW, settings=Settings(confidence=50, larger_inputs=False))
    assert (result.exit_status, result.analysis.tested[0].larger) == (0, [])


def test_bisect_follows_it(repo):
    good = repo.commit(OLD | {".gitignore": "__pycache__\n"})
    repo.commit({"lib.py": OLD["lib.py"] + "UNUSED = 1\n"})
    bad = repo.commit(NEW)
    repo.commit({"lib.py": NEW["lib.py"] + "UNUSED = 1\n"})
    found = bisect(good, settings=Settings(confidence=50)).analysis
    assert found.first_bad == bad


def test_a_pattern_that_backtracks_is_stopped_and_found(repo):
    library = (
        "import re\nWORDS = re.compile(r'{}')\ndef is_plain(text): return bool(WORDS.match(text))\n"
    )
    test = "import lib\ndef test_plain(): assert lib.is_plain('ab c')\n"
    old = {"lib.py": library.format(r"[\w ]*$"), "test_it.py": test}
    result = judged(repo, old, {"lib.py": library.format(r"(\w+ ?)*$")})
    assert blamed(result) == ["lib.py:3 is_plain"]
    assert "is_plain is at least " in said(result)


def test_a_made_up_input_reaches_no_file(repo):
    (outside := repo.path.parent / "outside").mkdir()
    test = "import lib, subprocess\ndef test_save(): lib.save(['a'])\n"
    # A child's effects are not seen, so this test is taken.
    library = (
        "import os\ndef save(names):\n    for name in names: os.system(f'touch {}/{{name}}')\n"
    )
    old = {"lib.py": library.format(outside), "test_it.py": test}
    result = judged(repo, old, {"lib.py": old["lib.py"] + "    return names\n"})
    assert any('"grown"' in file.read_text() for file in result.folder.glob("raw/*.output"))
    assert [path.name for path in Path(outside).iterdir()] == ["a"]


def test_where_no_fork_can_be_confined_it_says_so(repo, monkeypatch):
    monkeypatch.setenv("BENCHPROOF_PORTABLE", "1")
    result = judged(repo, OLD, NEW)
    assert (result.exit_status, "larger inputs were not tried" in said(result)) == (0, True)
