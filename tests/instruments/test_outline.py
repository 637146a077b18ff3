from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.instruments.perf_record import _function
from benchproof.runtimes.table import SYNTAXES

SOURCES = {
    "a.cc": ("__attribute__((noinline)) std::string ns::render(int a) { return f(a); }", "render"),
    "a.c": ("static char *\nname(void)\n{ return 0; }", "name"),
    "a.go": ("package a\nfunc (s *Set[T]) Add(v T) { go func() {}() }", "Set.Add"),
    "a.rs": ("impl<T> A<T> { #[inline] pub(crate) fn get<U>(&self) { let _ = || 1; } }", "get"),
    "A.java": ("class A { @Override <T> void run(T t) { f(() -> 1); } }", "A.run"),
    "a.ts": ("export const sum = <T,>(a: T[]): number => a.reduce((x) => x);", "sum"),
    "a.js": ("pp$1.read = function () { return [].map(function () {}); };", "read"),
}


@pytest.mark.parametrize("file", SOURCES)
def test_a_function_is_found_and_its_closures_are_part_of_it(file):
    source, name = SOURCES[file]
    assert [one.name for one in SYNTAXES[Path(file).suffix].outline(source.encode())] == [
        "<module>",
        name,
    ]


@given(st.sampled_from(list(SOURCES)), st.integers(0, 80), st.binary(max_size=20))
def test_a_broken_source_still_has_an_outline(file, at, junk):
    source = SOURCES[file][0].encode()
    assert all(
        one.first <= one.last
        for one in SYNTAXES[Path(file).suffix].outline(source[:at] + junk + source[at:])
    )


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("ns::render[abi:cxx11](int)", "render"),
        ("work(int)::{lambda()#1}::operator()() const", "work"),
        ("main.Sum[go.shape.int_0].func1.2", "Sum"),
        ("a/b.(*Set[go.shape.string]).Add-fm", "Add"),
        ("<a::B as core::ops::Drop>::drop::{{closure}}::h0123456789abcdef", "drop"),
    ],
)
def test_a_symbol_goes_by_the_name_in_the_source(symbol, name):
    assert _function(symbol) == name
