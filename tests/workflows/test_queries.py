"""Real databases and libraries. Counts are exact, so one round will do."""

from html import unescape
from pathlib import Path

import pytest

from benchproof import Settings, bisect, check, history, measure_history, verify

pytestmark = pytest.mark.usefixtures("plain_pytest")
SHOPS = Path(__file__).parents[1] / "fixtures/shops"
ONCE = Settings(rounds=1, metrics=("queries",))
LIBRARY = """import sqlite3
db = sqlite3.connect(":memory:")
db.execute("create table t as select 1 as id")
def load():
    for n in range({count}):
        db.{way}(f"select id from t where id = {{n}} or id = 'hush-hush'")
"""
SUITE = """import lib
from benchproof import bench
suite = bench.Suite("s")
suite.benchmark(lib.load, prepare=None)
bench.main(suite)
"""


def library(count, way="execute"):
    return {"lib.py": LIBRARY.format(count=count, way=way)}


def counted(result):
    return {row.benchmark: row for row in result.analysis.comparisons if row.metric == "queries"}


def test_a_rise_names_its_statement_and_line_in_every_report(repo, cli):
    repo.commit(library(1) | {"bench.py": SUITE})
    repo.write(library(21, "cursor().execute"))
    files = ("--html", "../a.html", "--markdown", "../a.md", "--junit", "../a.xml")
    done = cli("check", "--metric", "queries", *files, "--", "python", "bench.py")
    told = "1 query became 21, and lib.py:6 sends this 21 times: select id from t where id = ? or"
    assert done.returncode == 1 and told in done.stdout
    assert all(told in unescape(Path(name).read_text()) for name in ("../a.html", "../a.md"))
    assert "larger: 1 -&gt; 21" in Path("../a.xml").read_text()
    stored = (file.read_bytes() for file in Path(".benchproof").rglob("*") if file.is_file())
    assert verify("latest") and not any(b"hush" in content for content in stored)


@pytest.mark.parametrize(
    ("old", "new", "more", "verdict", "status"),
    [
        (0, 1, {}, "regressed", 1),
        (3, 0, {}, "improved", 0),
        (2, 3, {"accept": ("s/load: queries",)}, "regressed", 0),
        (2, 3, {"floors": ("queries=2",)}, "unchanged", 0),
        ("2 + int(db.execute('select random() & 0').fetchone()[0])", 3, {}, "unchanged", 0),
    ],
)
def test_it_is_a_metric_like_any_other(repo, old, new, more, verdict, status):
    repo.commit(library(old) | {"bench.py": SUITE})
    repo.write(library(new))
    result = check("python bench.py", settings=Settings(rounds=1, metrics=("queries",), **more))
    assert (counted(result)["s/load"].verdict, result.exit_status) == (verdict, status)


def test_a_count_that_varies_is_no_finding(repo):
    cycle = "from itertools import cycle; turns = cycle([%d, 9])\n"
    text = library("next(turns)")["lib.py"]
    text = text.replace("load()", "load(_)")
    repo.commit({"lib.py": cycle % 1 + text, "bench.py": SUITE.replace("None", "list")})
    repo.write({"lib.py": cycle % 2 + text})
    result = check("python bench.py", settings=ONCE)
    assert counted(result)["s/load"].verdict == "inconclusive"
    assert any("vary from call to call" in note.message for note in result.analysis.notes)


def test_bisect_and_history_follow_it(repo):
    repo.commit(library(1) | {"bench.py": SUITE})
    repo.commit({"other": ""})
    bad = repo.commit(library(5))
    assert bisect("HEAD~2", "HEAD", "python bench.py", settings=ONCE).analysis.first_bad == bad
    measure_history(1, "python bench.py", anchor=0, settings=ONCE)
    [trend] = history().trends
    assert (trend.metric, trend.since_best_percent) == ("queries", pytest.approx(400))


PLAIN_TEST = {"test_a.py": "import lib\ndef test_a(): lib.load()\n"}


@pytest.mark.slow
def test_a_commit_that_no_test_runs_is_no_hole(repo):
    repo.commit(library(1) | PLAIN_TEST)
    repo.commit(library(5))
    repo.commit({"README.md": "a"})
    repo.commit(library(9))
    measure_history(3, anchor=0, settings=ONCE)
    assert history().holes == [] and len(history().trends[0].worse_now) == 2


def test_plain_tests_are_found_and_counted_under_two_settings(repo):
    repo.commit(library("int(__import__('os').environ['N'])") | PLAIN_TEST)
    result = check(baseline_env=["N=1"], candidate_env=["N=7"], settings=ONCE)
    assert (counted(result)["test_a.py::test_a"].candidate, result.exit_status) == (7, 1)


@pytest.mark.parametrize(("count", "status"), [(2, 0), (9, 1)])
def test_in_a_plain_test_fixtures_are_left_out_and_one_more_query_is_no_finding(
    repo, count, status
):
    test = "import lib, pytest\n@pytest.fixture\ndef data(): lib.load()\n"
    test += "def test_a(data): lib.load()\n"
    repo.commit(library(1) | {"test_a.py": test})
    repo.write(library(count))
    result = check("python -m pytest", settings=ONCE)
    row = counted(result)["test_a.py::test_a"]
    assert (row.baseline, row.candidate, result.exit_status) == (1, count, status)
    assert row.pieces[0].place == "lib.py:6"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "eager", "lazy"),
    [("django", 'select_related("author")', "all()"), ("alchemy", "joinedload(Book.author)", "")],
)
def test_a_server_is_logged_in_to_and_its_n_plus_one_is_named(repo, monkeypatch, name, eager, lazy):
    monkeypatch.setenv("SHOP_LOGIN", 'open&"sesame')
    source = (SHOPS / f"{name}_shop.py.txt").read_text()
    config = (SHOPS / f"{name}.toml").read_text().replace("\n]", '\n"/books"]')
    repo.commit({"shop.py": source, "benchproof.toml": config})
    repo.write({"shop.py": source.replace(eager, lazy)})
    result = check(settings=ONCE)
    rows = counted(result)
    assert [row.verdict for row in rows.values()] == ["unchanged", "unchanged", "regressed"]
    books, line = rows["GET /books"], source[: source.index("book.author.name")].count("\n") + 1
    assert (books.baseline, books.candidate) == (1, 21)
    assert books.pieces[0].place == f"shop.py:{line}" and "WHERE" in books.pieces[0].name


DJANGO = {
    "manage.py": "import os, django.core.management as m\n"
    "os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nm.execute_from_command_line()",
    "settings.py": "INSTALLED_APPS = ['app']\n"
    "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n"
    "TEMPLATES = [{'BACKEND': 'django.template.backends.django.DjangoTemplates',"
    " 'DIRS': ['pages'], 'APP_DIRS': True}]",
    "app/__init__.py": "",
    "app/models.py": "from django.db import models\nclass Book(models.Model): pass",
    "app/tests.py": """from django.template.loader import render_to_string
from django.test import TestCase
from app.models import Book
class Listing(TestCase):
    def test_it(self):
        Book.objects.create()
        assert "1" in render_to_string("a.html", {"books": Book.objects})
""",
}


@pytest.mark.slow
@pytest.mark.parametrize("template", ["app/templates/a.html", "pages/a.html"])
def test_djangos_own_runner_is_found_and_an_edited_template_counts(repo, template):
    repo.commit(DJANGO | {template: "{{ books.count }}"})
    repo.write({template: "{{ books.count }}" * 5})
    row = counted(check(settings=ONCE))["app.tests.Listing.test_it"]
    assert (row.candidate - row.baseline, row.verdict) == (4, "regressed")
