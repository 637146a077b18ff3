import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.instruments.blame import Anchor, blame, scaled
from benchproof.instruments.edits import edited_functions
from benchproof.model.stacks import Frame
from benchproof.runtimes.table import SYNTAXES


def rounds(old, new, noise=0.03, seed=1, speeds=False):
    """Stacks are written as `main/f/g`, and a name in capitals is a library's."""
    draws = random.Random(seed)

    def profile(times, speed):
        return {
            tuple(Frame(("a.py", name), "a.py", 1, name.islower()) for name in stack.split("/")): (
                time * speed * draws.lognormvariate(0, noise)
            )
            for stack, time in times.items()
        }

    pairs = []
    for _ in range(20):
        speed = draws.uniform(1, 2)
        pairs.append((profile(old, speed), profile(new, draws.uniform(1, 2) if speeds else speed)))
    return pairs


def blamed(pairs, edited="", anchor=None, sign=1):
    edits = {("a.py", name): ("a.py", 7) for name in edited.split()}
    pairs = scaled(pairs, anchor)
    return [(f.function, f.mostly_in) for f in blame(pairs, edits, anchor, 0.01, sign) if f.blamed]


BASE = {"main": 10, "main/f": 20, "main/f/helper": 20, "main/g/helper": 20, "main/g/LIB/DEEP": 30}


@pytest.mark.parametrize(
    ("change", "edited", "expected"),
    [
        ({"main/f/helper": 30}, "f g", ("f", "helper")),
        ({"main/f/helper": 30}, "", ("helper", None)),
        ({"main/g/LIB/DEEP": 40}, "", ("g", "LIB")),
        ({"main/f/new": 10}, "f new", ("new", None)),
        ({"main/f": 0, "main/f/moved": 20, "main/g": 10}, "f moved g", ("g", None)),
    ],
)
def test_the_guilty_function_alone_is_blamed(change, edited, expected):
    assert blamed(rounds(BASE, BASE | change), edited) == [expected]


def test_a_speed_up_and_serial_rounds():
    assert blamed(rounds(BASE, BASE | {"main/f": 5}), sign=-1) == [("f", None)]
    serial = rounds(BASE, BASE | {"main/f": 30}, speeds=True)
    assert blamed(serial, anchor=Anchor(100, 110, 1)) == [("f", None)]


@given(st.integers(0, 10_000), st.sampled_from([0.001, 0.03]), st.booleans())
def test_chance_is_not_blamed(seed, noise, serial):
    pairs = rounds(BASE, BASE, noise, seed, speeds=serial)
    assert blamed(pairs, "f", Anchor(100, 101, 1) if serial else None) == []


def test_only_real_edits_count(tmp_path):
    files = {
        "a.py": (
            "class A:\n    def m(self): return 1\n    def n(self): return 1\ndef f(): pass\n",
            (
                'import os\n# moved\ndef f():\n    "said"\n    pass\nclass A:\n'
                "    def n(self): return 1\n    def m(self): return 2\n"
            ),
        ),
        "b.c": (
            "int f(void);\nstatic int\ng(int a)\n{\n  if (a) {\n    return 1;\n  }\n}\nint "
            "f(void) { return 1; }\n",
            "int f(void) { /* said */ return 1; }\nstatic int\ng(int "
            "a)\n{\n  if (a) {\n    return 2;\n  }\n}\n",
        ),
    }
    for name, sides in files.items():
        for side, text in zip("ab", sides, strict=True):
            (tmp_path / side).mkdir(exist_ok=True)
            (tmp_path / side / name).write_text(text)
    assert edited_functions(tmp_path / "a", tmp_path / "b", [*files, "gone.py"], SYNTAXES) == {
        ("a.py", "<module>"): ("a.py", 1),
        ("a.py", "A.m"): ("a.py", 8),
        ("a.py", "m"): ("a.py", 8),
        ("b.c", "<module>"): ("b.c", 1),
        ("b.c", "g"): ("b.c", 3),
        ("", "g"): ("b.c", 3),
    }


@pytest.mark.parametrize("body", ["def run(self): return 2", "pass"], ids=["edited", "removed"])
def test_an_untouched_method_of_the_same_name_is_not_the_edit(tmp_path, body):
    source = "class A:\n  def run(self): return 0\nclass B:\n  %s\n"
    for side, own in (("a", "def run(self): return 1"), ("b", body)):
        (tmp_path / side).mkdir()
        (tmp_path / side / "m.py").write_text(source % own)
    found = edited_functions(tmp_path / "a", tmp_path / "b", ["m.py"], SYNTAXES)
    assert found["m.py", "run"] == found["m.py", "B.run"] == ("m.py", 4)
