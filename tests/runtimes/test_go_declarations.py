import pytest

from benchproof.runtimes.go.declarations import Declarations

SOURCE = """package m
import ("os"; "runtime/debug")
var size, other = 1, 2
var sink int
var ballast []byte
func helper() int { return 3 }
func Work() int { return size }
func init() { %s }
"""


@pytest.mark.parametrize(
    ("body", "counts"),
    [
        ('if os.Getenv("A") != "" { sink = helper() }', False),
        ("size = helper()", True),
        ("sink = Work()", True),
        ("debug.SetGCPercent(1)", True),
        ("go helper()", True),
        ("ballast = make([]byte, 1<<30)", True),
        ("ballast = (&[1<<30]byte{})[:]", True),
        ('os.Setenv("A", "1")', True),
    ],
)
def test_an_init_counts_unless_it_shares_nothing_with_the_benchmark(tmp_path, body, counts):
    (source := tmp_path / "m.go").write_text(SOURCE % body)
    (tests := tmp_path / "m_test.go").write_text("package m\nfunc BenchmarkWork() { Work() }\n")
    found = Declarations([source, tests])
    used, _ = found.behind("BenchmarkWork", found.around(source, {6, 7, 8} - {6 * counts}))
    names = {name for one in used for name in one.names}
    assert b"Work" in names and (b"init" in names) == counts
