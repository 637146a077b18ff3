import pytest
from simulation import Cost, simulate

from benchproof.model.analysis import Comparison
from benchproof.report.table import verdict_word
from benchproof.report.terminal import render
from benchproof.report.text import excerpt


def screen(programs, width=None, verbose=False, **settings):
    result, _ = simulate(programs, design="serial", **settings)
    return [line.plain for line in render(result.analysis, width, verbose)]


def test_the_first_screen_answers_the_question():
    heading, *rest = screen({"parse": (Cost(), Cost(cpu_ms=63))})
    assert heading.startswith("baseline -> candidate    11 rounds in serial, ")
    assert rest == [
        "",
        "workload  metric       baseline  candidate  change (99%)         verdict",
        "parse     time          60.0 ms    63.0 ms  +5.0%  [+5.0, +5.0]  slower",
        "parse     peak memory  10.0 MiB   10.0 MiB   0.0%  [0.0, 0.0]    unchanged",
        "",
        "Fix first: parse is 3.00 ms slower. To see why: benchproof explain",
    ]


def test_a_long_name_is_kept_whole_and_cuts_no_figure():
    lines = screen({"n" * 300: (Cost(), Cost())}, width=80)
    assert lines.count("n" * 300) == 1
    assert all(len(line) <= 80 for line in lines if line != "n" * 300)


def test_a_large_suite_shows_what_changed():
    programs = {f"w{n}": (Cost(), Cost(cpu_ms=90 if n == 7 else 60)) for n in range(20)}
    lines = screen(programs)
    assert [line.split()[0] for line in lines if line.startswith("w") and " ms " in line] == ["w7"]
    assert "39 comparisons unchanged; --verbose lists them." in lines


def test_an_open_verdict_says_what_would_settle_it():
    assert "Try --rounds 8" in screen({"w": (Cost(), Cost())}, rounds=3)[-1]


def test_cpu_time_appears_when_it_tells_something_else():
    lines = screen({"w": (Cost(), Cost(cpu_ms=120, cpus=2))})
    assert any("CPU time" in line and line.endswith("(slower)") for line in lines)


def test_an_error_is_not_lost_above_a_page_of_usage():
    shown = excerpt("starting\nnpm error the lock is out of date\n" + "  --flag\n" * 30)
    assert shown == ["npm error the lock is out of date", "...", *["  --flag"] * 12]


@pytest.mark.parametrize(
    ("ends", "word"),
    [
        ((5, 6), "too little to matter"),
        ((-28, -23), "too little to matter"),
        ((-1, 2), "unchanged"),
    ],
)
def test_a_tests_row_is_called_unchanged_only_if_it_may_be(ends, word):
    interval = {"low_percent": ends[0], "high_percent": ends[1]}
    row = Comparison(workload="w", metric="time", verdict="unchanged", tests=("t",), **interval)
    assert verdict_word(row) == word
