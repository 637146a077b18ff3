from benchproof.instruments.stack_files import folded
from benchproof.model.stacks import Frame
from benchproof.report.html.flame import MOST_DEPTH, MOST_FRAMES, flame


def test_the_sides_merge_and_malformed_lines_are_skipped():
    data = flame(b"a;gone 3\nno time\n7\nb -1\nb nan\nb " + b"9" * 5000, b"a;\xff 4\r\na 1\n").data
    assert data["names"] == ["all", "a", "gone", "\ufffd"]
    assert data["parents"] == [None, 0, 1, 1]
    assert data["times"] == [[3, 5], [3, 5], [3, 0], [0, 4]]
    assert flame(b"", b"nothing here") is None


def test_a_deep_stack_keeps_both_ends():
    names = flame(b"", b"main;" + b"again;" * 50_000 + b"leaf 1").data["names"]
    assert (len(names), names[1], names[-1]) == (MOST_DEPTH + 1, "main", "leaf")


def test_a_wide_profile_keeps_its_heaviest_frames_as_a_tree():
    data = flame(b"", b"".join(b"f%d;g %d\n" % (n, n) for n in range(3000))).data
    assert len(data["names"]) == MOST_FRAMES
    assert "f2999" in data["names"]
    assert all(parent < at for at, parent in enumerate(data["parents"]) if at)


def test_a_call_of_a_few_nanoseconds_keeps_its_fractions():
    stack = (Frame(("", "f"), "", None, own=True),)
    assert flame(folded({stack: 0.25}), folded({stack: 2.75})).data["times"][1] == [0.25, 2.75]
    assert folded({stack: 1e6 + 0.25}) == b"f 1000000\n"
