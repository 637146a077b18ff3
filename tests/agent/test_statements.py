import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.agent.statements import without_values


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
        ("SELECT $q$ a ' b $q$ || $$c$$ || E'd\\'e'", "SELECT ? || ? || ?"),
        ('RELEASE SAVEPOINT "s139_x7"', "RELEASE SAVEPOINT ?"),
        (f"SELECT {'column, ' * 9}last FROM t", "SELECT ... FROM t"),
    ],
)
def test_a_statement_loses_its_values_and_keeps_its_names(statement, plain):
    assert without_values(statement) == plain


@given(st.text(), st.integers(0))
def test_no_value_survives(text, number):
    quoted = text.replace("'", "''")
    statement = f"UPDATE t SET a = '{quoted}' WHERE b = {number}"
    assert without_values(statement) == "UPDATE t SET a = ? WHERE b = ?"
