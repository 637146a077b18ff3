import sqlite3
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchproof.agent.statements import text_of, without_values


@pytest.mark.parametrize(
    ("statement", "plain"),
    [
        (
            "SELECT a1 FROM t WHERE id = 12 AND x > -1.5e3",
            "SELECT a1 FROM t WHERE id = ? AND x > -?",
        ),
        (
            'SELECT "t"."2 b" FROM t WHERE id IN (%s, %s,\n %s)',
            'SELECT "t"."2 b" FROM t WHERE id IN (?)',
        ),
        ("INSERT INTO t VALUES (1, 'a'), (2, 'it''s') -- who", "INSERT INTO t VALUES (?)"),
        ("SELECT $1::int, :name, %(a)s FROM t /* 'x */", "SELECT ?::int, ? FROM t"),
        ("SELECT $q$ a ' b $q$ || $$c$$ || E'd\\ne';", "SELECT ? || ? || ?"),
        ('RELEASE SAVEPOINT "s139_x7"', "RELEASE SAVEPOINT ?"),
        (f"SELECT {'column, ' * 9}last FROM t", "SELECT ... FROM t"),
        ('SELECT "a" FROM "t" WHERE b IN ("c", "d""e")', 'SELECT ? FROM "t" WHERE b IN (?)'),
        ('INSERT INTO "t" ("a", "b") VALUES ("c")', 'INSERT INTO "t" ("a", "b") VALUES (?)'),
        ('UPDATE "t" SET "a" = "b", "c" = f(1, "d")', 'UPDATE "t" SET "a" = ?, "c" = f(?)'),
        ('SELECT TRIM(a FROM "b") AS "c"', 'SELECT TRIM(a FROM ?) AS "c"'),
        ('SELECT a IS DISTINCT FROM "b"', "SELECT a IS DISTINCT FROM ?"),
        ("SELECT `a` LIKE %s ESCAPE '\\' FROM t", "SELECT `a` LIKE ? ESCAPE ? FROM t"),
        ("SELECT x'AB', 0xFF, .5, ARRAY['a', 'b']", "SELECT ?, ARRAY[?]"),
        ("PRAGMA key = word", "PRAGMA key ..."),
        ("SELECT a; SET b = word", "SELECT a ..."),
        ("SELECT a, 'the boys' word'", "SELECT a, ? ..."),
        ("SELECT 'a' || 'b\\' word' || 'c'", "SELECT ? ..."),
        ("SELECT a /* /* */ word */", "SELECT a ..."),
        ("SELECT a # word", "SELECT a ..."),
        ("SELECT q'[a' word ']'", "SELECT ..."),
        ("SELECT [a '], ' word '", "SELECT ..."),
    ],
)
def test_a_statement_loses_its_values_and_keeps_its_names(statement, plain):
    assert without_values(statement) == plain


SPECIAL = [*"'\"`\\$#[]();.,\n\r ", "--", "/*", "*/", "$$", "FROM", "ESCAPE ", "zz", " zz "]
CONTENTS = st.lists(st.sampled_from(SPECIAL)).map(lambda parts: "".join(parts) + "zz")
SPELLINGS = [
    lambda text: "'" + text.replace("'", "''") + "'",
    lambda text: '"' + text.replace('"', '""') + '"',
    lambda text: "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'",
    lambda text: "E'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'",
    lambda text: '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"',
    lambda text: f"$tag${text}$tag$",
    lambda text: "q'{" + text + "}'",
    lambda text: "1 /* /* " + text.replace("*", "") + " */ zz */",
    lambda text: "1 -- " + text.replace("\n", "") + "\n",
    lambda text: "1 #" + text.replace("\n", "") + "\n",
]
LITERALS = st.builds(lambda spell, text: spell(text), st.sampled_from(SPELLINGS), CONTENTS)
PLACES = [
    'SELECT {} FROM "t" WHERE "t"."a" = {}',
    'INSERT INTO "t" ("a", "b") VALUES ({}, {})',
    'UPDATE "t" SET "a" = ({}), "b" = f(1, {})',
    "SELECT TRIM({} FROM {})",
    "DELETE FROM t WHERE {} IS DISTINCT FROM {}",
    "SET a = {}, b = {}",
]


@settings(max_examples=1000)
@given(st.sampled_from(PLACES), LITERALS, LITERALS, st.none() | st.integers(0, 100))
def test_no_literal_survives_in_any_dialect_wherever_the_statement_ends(place, one, other, end):
    assert "z" not in without_values(place.format(one, other)[:end])


@given(st.text("az -/*$#;\n").map("a{}'a".format), st.integers(0))
def test_plain_values_leave_one_statement(text, number):
    statement = f"UPDATE t SET a = {SPELLINGS[0](text)} WHERE b = {number}"
    assert without_values(statement) == "UPDATE t SET a = ? WHERE b = ?"


@given(st.lists(st.sampled_from([*SPECIAL, "SELECT ", '"a"'])).map("".join) | st.binary())
def test_anything_gives_one_line(statement):
    assert not {"\n", "\t"} & set(without_values(text_of(statement)))


@pytest.mark.parametrize("kind", [str, str.encode])
@pytest.mark.parametrize("filling", ["z", "z', 'z", "''"])
def test_a_large_statement_takes_little_memory(kind, filling):
    statement = kind(f"SELECT a, f('z{filling * 5_000_000}')")
    tracemalloc.start()
    plain = without_values(text_of(statement))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert plain.startswith("SELECT a, f(") and "z" not in plain and peak < 10_000_000


def test_a_long_statement_is_not_cut_within_a_name_which_may_be_a_secret():
    assert without_values(f"DELETE FROM {'z' * 400}") == "DELETE FROM ..."


def test_only_objects_that_are_known_are_read():
    assert text_of(["a value"]) == text_of(sqlite3.Error("a value")) == "?"


@pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
def test_a_composed_statement_is_read_without_its_literals(driver):
    sql = pytest.importorskip(f"{driver}.sql")
    parts = sql.Identifier("s", "t"), sql.Literal("O'Private")
    assert text_of(sql.SQL("UPDATE {} SET a = {}").format(*parts)) == 'UPDATE "s"."t" SET a = ?'
