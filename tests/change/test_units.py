from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.change.change import change_of, is_of_the_tests
from benchproof.change.units import units_between, units_of
from benchproof.change.users import users
from benchproof.runtimes.table import CONVENTIONS, SYNTAXES

PYTHON = '''"""Words."""
import os
LIMIT = 3
@decorate(4)
class Store(Base, slow=False):
    SIZE = 5
    def run(self, by=6):
        "Help."
        return [self.SIZE * n for n in range(LIMIT)]
class Other:
    SIZE = 5
    def run(self):
        yield self.SIZE
if os.name: register(lambda: "a b")
'''
GO = """//go:build linux
package m
import "fmt"
const Limit = 3
type Store struct{ Base }
//go:noinline
func (s *Store) Run(by int) string { return fmt.Sprint("a b", `c d`, Limit*by) }
func init() { go func() { recover() }() }
"""
TYPESCRIPT = """import { a } from "./a";
export const LIMIT = /a b/g;
export class Store extends Base { size = 5; async run(by = 6) { return `x ${by} y`; } }
register(() => LIMIT.test("a b"));
"""
SOURCES = {".py": PYTHON, ".go": GO, ".ts": TYPESCRIPT}


def units(old, new, ending=".py"):
    found = units_between(f"m{ending}", old.encode(), new.encode(), SYNTAXES[ending])
    return {(unit.kind, unit.name) for unit in found}


@given(st.sampled_from(sorted(SOURCES)), st.data(), st.sampled_from("qZ7("), st.booleans())
def test_any_edit_beyond_comments_gives_a_unit(ending, data, letter, replaces):
    old = SOURCES[ending]
    at = data.draw(st.sampled_from([n for n, c in enumerate(old) if c.isalnum() and c != letter]))
    assert units(old, old[:at] + letter + old[at + replaces :], ending)


@pytest.mark.parametrize("ending", SOURCES)
def test_spaces_count_inside_a_text_and_comments_do_not(ending):
    old, mark = SOURCES[ending], "#" if ending == ".py" else "//"
    assert units(old, old.replace('"a b"', '"a  b"'), ending)
    assert not units(old, f"{old}\n\n{mark} a remark\n".replace("\n", "\r\n"), ending)


@pytest.mark.parametrize(
    ("old", "new", "unit"),
    [
        ("(Base,", "(Slow,", ("class", "Store")),
        ("decorate(4)", "decorate(5)", ("class", "Store")),
        ("by=6", "by=7", ("function", "Store.run")),
        ("LIMIT = 3", "LIMIT = 4", ("value", "LIMIT")),
        ("os.name", "os.sep", ("statement", "")),
        ("Help.", "Usage.", ("statement", "")),
        ("class Other:", "class Other[T]:: ", ("unreadable", "")),
    ],
)
def test_each_kind_has_its_name(old, new, unit):
    assert unit in units(PYTHON, PYTHON.replace(old, new))


def sides(tmp_path, old, new):
    for side, files in {"a": old, "b": new}.items():
        for name, text in files.items():
            (tmp_path / side / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / side / name).write_text(text)
    return [tmp_path / "a", tmp_path / "b"]


def test_a_source_too_large_to_read_is_a_unit(tmp_path):
    roots = sides(tmp_path, *({"m.py": f"x = {n}\n" + "#" * 5_000_000} for n in (1, 2)))
    assert [unit.kind for unit in units_of("m.py", roots, SYNTAXES)] == ["file"]


def test_a_classes_value_is_used_by_that_class_and_by_those_who_name_it(tmp_path):
    old = {"m.py": PYTHON, "far.py": "def f(): return Store.SIZE\ndef g(): return Other.SIZE\n"}
    roots = sides(tmp_path, old, old | {"m.py": PYTHON.replace("SIZE = 5", "SIZE = 9", 1)})
    found = users(units_of("m.py", roots, SYNTAXES), roots, list(old), SYNTAXES)
    assert {unit.name for unit in found} == {"Store.run", "f"}


def test_only_documents_and_tests_are_no_units():
    files = [
        "README.md",
        "docs/a.rst",
        ".github/ci.yml",
        "tests/test_a.py",
        "pkg/prompt.md",
        ".env",
    ]
    files += ["pyproject.toml", "pnpm-lock.yaml"]
    of_tests = partial(is_of_the_tests, command="pytest", known=CONVENTIONS)
    change = change_of(files, [Path("a"), Path("b")], of_tests, CONVENTIONS, SYNTAXES)
    assert change.test_files == ["tests/test_a.py"]
    assert [(unit.file, unit.kind) for unit in change.units] == [
        ("pkg/prompt.md", "file"),
        (".env", "file"),
        ("pyproject.toml", "dependency"),
        ("pnpm-lock.yaml", "dependency"),
    ]


def test_each_languages_files_of_tests_are_told_from_its_sources():
    tests = ["a/src/test/java/A.java", "xmltest.cpp", "lib/a_test.cc", "web/test/helper.js"]
    sources = ["a/src/main/java/A.java", "latest.c", "lib/gtest.cc", "web/lib/test/a.js"]
    told = [file for file in tests + sources if is_of_the_tests(file, "", CONVENTIONS, "web")]
    assert told == tests


def test_a_test_among_the_sources_and_what_the_compiler_may_run_are_marked():
    source = b"pub const fn a() { N }\nfn b(c: *const u8) { N }\n#[test]\n#[ignore]\nfn c() { N }"
    units = units_between("a.rs", source, source.replace(b"N", b"M"), SYNTAXES[".rs"])
    assert {unit.name: unit.role for unit in units} == {"a": "constant", "b": "", "c": "test"}
