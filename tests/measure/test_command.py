import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.errors import UsageError
from benchproof.measure.command import from_arguments, from_text


@pytest.mark.parametrize(
    "text",
    [
        "sort a > b",
        "a | b",
        "a; b",
        "A=1 b",
        "cd x",
        "exit 1",
        "ls *",
        "echo $HOME",
        'echo "$A"',
        "ls ~",
    ],
)
def test_shell_syntax_gets_a_shell(text):
    assert from_text(text) == text


def test_plain_words_do_not():
    assert from_text("""python -c 'print(1 > 2)' "a b" --n=1""") == (
        "python",
        "-c",
        "print(1 > 2)",
        "a b",
        "--n=1",
    )


@pytest.mark.parametrize("operator", [">", "|", "2>&1", "&&"])
def test_an_operator_is_never_timed_as_an_argument(operator):
    with pytest.raises(UsageError, match="one string"):
        from_arguments(["sort", "a", operator, "b"])


@given(st.lists(st.text(st.characters(exclude_characters="\0"))))
def test_quoted_words_come_back_or_go_to_the_shell_whole(words):
    text = shlex.join(["program", *words])
    assert from_text(text) in (("program", *words), text)
