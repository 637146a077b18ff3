import sys
from types import ModuleType

import pytest

from benchproof.agent.scripts import written_down

LIBRARY = """
def _edited(words):
    _benchproof_timers
    return len(words)
def count(text, limit=5, *, strict=False):
    return _edited(text.split())
class Reader:
    def __init__(self, text): self.words = text.split()
    def add(self, word): self.words.append(word)
    @property
    def size(self): return _edited(self.words)
def untouched(text): return text
def each(words):
    yield _edited(words)
    yield words.pop()
_benchproof_timers = None
"""


@pytest.fixture
def lib(monkeypatch):
    monkeypatch.setitem(sys.modules, "lib", module := ModuleType("lib"))
    exec(LIBRARY, vars(module))
    return module


def scripts_of(test):
    found = []

    def add(script, _sends_queries):
        found.append(script)

    with written_down("test", lambda frame: frame.f_globals["__name__"] == "lib", add):
        test()
    return [(one.is_inner, [f"{name} = {text}" for name, text, *_ in one.lines]) for one in found]


def test_a_call_is_written_down_where_it_enters_and_at_the_edit(lib):
    assert scripts_of(lambda: (lib.untouched("x"), lib.count("a b", strict=True))) == [
        (False, ["text = 'a b'", "answer = lib.count(text, strict=True)"]),
        (True, ["words = ['a', 'b']", "answer = lib._edited(words)"]),
    ]


def test_an_object_is_made_and_used_as_the_test_did(lib):
    def test():
        reader, _ = lib.Reader("a"), lib.Reader("other")
        reader.add("b")
        assert reader.size == 2

    assert scripts_of(test)[0][1] == [
        "text = 'a'",
        "a_reader = lib.Reader(text)",
        "word = 'b'",
        "answer = a_reader.add(word)",
        "answer = a_reader.size",
    ]


def test_a_generator_is_one_call_with_its_arguments_as_they_were(lib):
    entries = [lines for inner, lines in scripts_of(lambda: list(lib.each([1, 2]))) if not inner]
    assert entries == [["words = [1, 2]", "answer = lib.each(words)"]]


def test_a_text_with_a_variables_value_is_never_written_down(lib, monkeypatch):
    monkeypatch.setenv("API_KEY", "k3y-0f-0urs")
    written = scripts_of(lambda: lib.count("Bearer k3y-0f-0urs"))
    assert written == [(False, ["answer = lib.count(the_str)"])]


def test_an_inner_call_that_needs_an_object_is_left_alone(lib):
    [(inner, lines)] = scripts_of(lambda: list(lib.each([object()])))
    assert (inner, lines[0]) == (False, "words = [the_object]")
