from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.agent.growing import growths

LEAVES = st.one_of(st.none(), st.integers(-99, 99), st.text(max_size=8), st.binary(max_size=8))
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.lists(inner, max_size=3).map(tuple),
        st.dictionaries(st.text(max_size=3), inner, max_size=3),
    ),
    max_leaves=6,
)


def grown(value, n):
    return [eval(one.source, {"n": n}) for one in growths(ascii(value))]


@given(VALUES)
def test_a_grown_value_keeps_its_type_and_grows_with_n(value):
    for one in islice(growths(ascii(value)), 40):
        small, large = (eval(one.source, {"n": n}) for n in (2, 9))
        assert type(small) is type(large) is type(value)
        assert len(ascii(large)) > len(ascii(small))


@pytest.mark.parametrize(
    ("value", "larger"),
    [
        (["a/b", "c"], ["a/b", "c", "a/b", "c"]),
        (["a/b", "c"], ["a0/b", "c0", "a1/b", "c1"]),
        ({"k": 1}, {"k0": 1, "k1": 1}),
        ({1}, {1, 1001}),
        ([{"id": 7}], [{"id": 7}, {"id": 1007}]),
        ({"rows": [1]}, {"rows": [1, 1]}),
        ("<b>x</b>", "<b>x</b><b>x</b>"),
        ("<b>x</b>", "<<b>x</b>"),
        ("<b>x</b>", "<b><b>x</b>"),
        ("a b", "a  \0"),
        (b"--\r\nbody\r\n--", b"--\r\nbody\r\nbody\r\n--"),
    ],
)
def test_a_whole_value_or_a_part_grows_with_equal_or_other_items(value, larger):
    assert larger in grown(value, 2)
