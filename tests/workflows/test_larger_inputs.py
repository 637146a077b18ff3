"""Changes that cost nothing at the tests' own sizes."""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import by_tests
import pytest
from by_tests import blamed

from benchproof import Settings, bisect, write_report
from benchproof.report.terminal import render

pytestmark = pytest.mark.usefixtures("plain_pytest")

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


@pytest.mark.slow
def test_a_function_that_has_become_quadratic_is_named_with_a_program(repo):
    result = judged(repo, OLD, NEW)
    assert (result.exit_status, blamed(result)) == (1, ["lib.py:2 missing"])
    assert re.search(
        r"missing was .+, and is now .+: \d+ times slower with `names` of [\d,]+ items, "
        r"from test_it.py::test_missing",
        said(result),
    )
    [found] = result.analysis.tested[0].larger
    assert f"\n{found.program.strip()}\n" in said(result)  # so that it can be pasted
    printed = subprocess.check_output([sys.executable, "-Bc", found.program], text=True)
    first, _, last = map(float, re.findall(r"([\d.]+) s", printed))
    assert last > first
    write_report(result.folder, html=(page := result.folder.with_name("page.html")))
    assert 'data-kind="sizes"' in page.read_text()


FINDER = """import json
class Base:
    def knows(self, name): return name in {}
class Finder(Base):
    def __init__(self, names):
        json.dumps([list(range(200))] * 9)
        self.names, self.known = names, {}(names)
{}
def missing(names):
    finder = Finder(names)
    return [name for name in names if not finder.knows(name.rpartition('/')[0])]
"""
KNOWS = "    def knows(self, name): return name in {}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        (("self.known", "set", ""), ("self.known", "frozenset", KNOWS.format("self.names")), True),
        (("self.names", "set", KNOWS.format("self.known")), ("self.names", "frozenset", ""), False),
        (("self.known", "set", ""), ("self.known", "list", ""), False),
    ],
    ids=["in a new method", "in one that is no longer overridden", "in code that is handed a list"],
)
def test_a_cost_outside_the_edited_function_is_not_put_down_to_it(repo, old, new, hint):
    files = {"lib.py": FINDER.format(*old), "test_it.py": TEST}
    result = judged(repo, files, {"lib.py": FINDER.format(*new)})
    assert blamed(result) == ["test_it.py::test_missing, with a larger names"]
    assert re.search(
        r"test_missing [iw].+ times slower with `names` of [\d,]+ items\.", said(result)
    )
    assert ("no time of its own: lib.py:8 Finder.knows" in said(result)) == hint


@pytest.mark.slow
def test_it_can_be_accepted_or_switched_off(repo):
    result = judged(repo, OLD, NEW, settings=Settings(confidence=50, accept=("missing",)))
    assert (result.exit_status, any(row.accepted for row in result.analysis.comparisons)) == (
        0,
        True,
    )
    result = judged(repo, OLD, NEW, settings=Settings(confidence=50, larger_inputs=False))
    assert (result.exit_status, result.analysis.tested[0].larger) == (0, [])


@pytest.mark.slow
def test_bisect_follows_it(repo):
    good = repo.commit(OLD | {".gitignore": "__pycache__\n"})
    bad = repo.commit(NEW)
    repo.commit({"lib.py": NEW["lib.py"] + "UNUSED = 1\n"})
    found = bisect(good, settings=Settings(confidence=50)).analysis
    assert found.first_bad == bad


@pytest.mark.slow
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


@pytest.mark.slow
def test_it_is_still_searched_for_where_the_small_test_fails_the_check(repo):
    slower = NEW["lib.py"].replace("* 9", "* 40")
    assert "slower with `names` of" in said(judged(repo, OLD, {"lib.py": slower}))


@pytest.mark.slow
def test_an_async_function_is_searched(repo):
    test = "import asyncio, lib\ndef test_it(): assert asyncio.run(lib.missing(['a', 'c/d']))\n"
    old, new = (one["lib.py"].replace("def ", "async def ") for one in (OLD, NEW))
    result = judged(repo, {"lib.py": old, "test_it.py": test}, {"lib.py": new})
    assert blamed(result) == ["lib.py:2 missing"]
    [found] = result.analysis.tested[0].larger
    assert subprocess.run([sys.executable, "-Bc", found.program], capture_output=True).stderr == b""


@pytest.mark.slow
def test_memory_that_now_grows_with_the_input_is_found(repo):
    library = "def longest(text): return max(map(len, {}(one * 9 for one in text)))\n"
    old = {"lib.py": library.format("iter")}
    old["test_it.py"] = "import lib\ndef test_it(): assert lib.longest('ab') == 9\n"
    result = judged(repo, old, {"lib.py": library.format("list")})
    assert re.search(r"longest takes \d+ times the memory with `text` of", said(result))
    assert result.exit_status == 1


@pytest.mark.slow
def test_queries_that_now_grow_with_the_input_are_found(repo):
    library = "def names(db, keys): return sorted({})\n"
    one = "db.execute(f\"select name from t where key in ({','.join(map(str, keys))})\")"
    each = "row for key in keys for row in db.execute('select name from t where key = ?', [key])"
    test = """import lib, sqlite3
def test_it():
    db = sqlite3.connect(':memory:')
    db.executescript('create table t (key, name); insert into t values (1, 2)')
    assert lib.names(db, [1]) == [(2,)]
    db.close()
"""
    old = {"lib.py": library.format(one), "test_it.py": test}
    result = judged(repo, old, {"lib.py": library.format(each)})
    assert "names was constant in queries, and is now linear: 64 times the queries" in said(result)
    assert result.exit_status == 1


GO = """package lib
import "os"
func Joined(file string, words ...string) (all []byte) {
    if len(words) > 9 { os.WriteFile(file, nil, 0o600) }
    for _, word := range words { all = added(all, word) }
    return
}
func added(all []byte, word string) []byte { return append(all%s, word...) }
"""
GO_TEST = """package lib
import ("os"; "testing")
func TestJoined(t *testing.T) { if len(Joined(os.Getenv("FILE"), "a", "b")) != 2 { t.Fail() } }
"""
GO_MAIN = 'func TestMain(m *testing.M) { s := m.Run(); os.Remove(os.Getenv("FILE") + "-made"); os.Exit(s) }'  # noqa: E501


@pytest.mark.slow
@pytest.mark.parametrize("main", ["", GO_MAIN], ids=["plain", "with TestMain"])
def test_go_is_searched_and_reaches_no_file(repo, needs, monkeypatch, tmp_path, main):
    needs("go")
    monkeypatch.setenv("FILE", str(tmp_path / "outside"))
    old = {"go.mod": "module lib\ngo 1.13\n", "lib.go": GO % "", "lib_test.go": GO_TEST + main}
    result = judged(repo, old, {"lib.go": GO % "[:len(all):len(all)]"})
    # A busy machine may hide the law of its growth, but not the slowdown.
    assert re.search(r"added .* times slower with (a part of )?`words` of", said(result))
    assert result.exit_status == 1
    assert not (tmp_path / "outside").exists()
    program = result.analysis.tested[0].larger[0].program
    imports = 'package lib\nimport ("strconv"; "testing"; "time")\nvar _ = strconv.Itoa\n'
    repo.write({"larger_test.go": imports + program.replace(":= ... //", ':= "" //')})
    assert subprocess.check_output(["go", "test", "-v"], text=True).count(" n = ") == 3


@pytest.mark.slow
def test_two_lists_of_records_grow_together(repo):
    library = """from dataclasses import dataclass
@dataclass(frozen=True)
class Order:
    key: int
def new(orders, known):
    keys = {}(order.key for order in known)
    return [order for order in orders if order.key not in keys]
"""
    test = "from lib import *\ndef test_new(): assert new([Order(1)], [Order(2)])\n"
    old = {"lib.py": library.format("set"), "test_it.py": test}
    assert "with `orders` and `known` of" in said(
        judged(repo, old, {"lib.py": library.format("list")})
    )


def test_a_test_with_effects_is_left_alone_and_it_says_so(repo, tmp_path):
    test = TEST + f"    open({str(tmp_path / 'log')!r}, 'w').close()\n"
    test = test.replace("(): ", "():\n    ")
    result = judged(repo, OLD | {"test_it.py": test}, NEW)
    assert "not tried, since the tests of lib.py:2 missing write outside" in said(result)
