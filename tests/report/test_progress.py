from benchproof.model.analysis import Comparison
from benchproof.model.progress import Progress
from benchproof.report import progress
from benchproof.report.progress import ProgressDisplay
from benchproof.report.table import change_texts


def timing(name, verdict, percent=0.0, **more):
    fields = {
        "workload": "w",
        "metric": "time",
        "unit": "ns",
        "gates": True,
        "rounds": 6,
        "threshold_percent": 2,
    }
    return Comparison(
        benchmark=name, key=name, verdict=verdict, percent_change=percent, **fields | more
    )


def test_a_finding_is_printed_once_as_soon_as_it_is_proved(capsys):
    rows = (timing("parse", "regressed", 12.0), timing("dump", "inconclusive", 30.0))
    with ProgressDisplay() as display:
        for _ in range(3):
            display(Progress("measuring", rows))
    told = capsys.readouterr().err.splitlines()
    assert [line for line in told if "%" in line] == ["slower: parse: time +12.0%"]


def test_a_log_gets_a_line_when_something_is_settled_and_else_twice_a_minute(capsys, monkeypatch):
    now, spoke = [0], []
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    with ProgressDisplay() as display:
        for now[0] in range(80):
            last = "unchanged" if now[0] >= 40 else "inconclusive"
            display(Progress("measuring", (timing("parse", "unchanged"), timing("dump", last))))
            spoke += [now[0]] if "of 2 settled" in capsys.readouterr().err else []
    assert spoke == [0, 30, 40, 70]


def test_only_a_budget_is_told_as_a_bound(capsys):
    with ProgressDisplay() as display:
        display(Progress("measuring", expected_seconds=(20, float("inf"))))
    assert capsys.readouterr().err == "measuring; expect about 20 s if the answer is clear\n"


def test_an_interval_that_says_nothing_is_not_shown():
    row = timing("parse", "inconclusive", 5.0, low_percent=-100.0, high_percent=49623940.0)
    assert change_texts(row) == ("+5.0%", "")


def test_an_estimate_that_has_passed_is_not_shown(capsys):
    for elapsed in (10, 30, 50):
        with ProgressDisplay() as display:
            display(Progress("measuring", expected_seconds=(20, 40), elapsed_seconds=elapsed))
    assert [line.partition("so far")[2] for line in capsys.readouterr().err.splitlines()] == [
        ", expect about 20 s if the answer is clear, else up to 40 s",
        ", expect up to 40 s",
        "",
    ]
