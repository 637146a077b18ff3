import pytest

from benchproof.instruments.timers import inserted
from benchproof.model.tested import Timer
from benchproof.runtimes.table import SYNTAXES


@pytest.mark.parametrize(
    ("ending", "source", "timed"),
    [
        (".js", "function f() { g(() => {}); }", "function f() {< g(() => {<>}); >}"),
        (".js", "const f = (a) => (b) => b;", "const f = (a) => <(b) => <b>>;"),
        (".go", "package p\nfunc f() {}", "package p\nfunc f() {<>}"),
        (".c", "void f(void) {}", "void f(void) {<>}"),
        (".rs", "fn f() {}", "fn f() {<>}"),
    ],
)
def test_a_timer_begins_before_it_ends_even_in_an_empty_body(ending, source, timed):
    functions = SYNTAXES[ending].outline(source.encode())
    found = inserted(source.encode(), functions, {"f": Timer(0, False)}, lambda *_: ("<", ">"))
    assert found.decode() == timed
