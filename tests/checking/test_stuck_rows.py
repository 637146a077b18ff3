from types import SimpleNamespace

from benchproof.checking.rounds.effort import Effort
from benchproof.checking.rounds.of_tests import OfTests
from benchproof.model.analysis import Comparison


def test_a_row_to_which_rounds_no_longer_add_is_given_up(monkeypatch):
    effort, state = OfTests.__new__(OfTests), SimpleNamespace(rounds=6)
    Effort.__init__(effort, None, state, bool)
    monkeypatch.setattr(effort, "_has_failed_long_ago", lambda: False)
    monkeypatch.setattr(effort, "_must_reach_a_bound", lambda: True)
    monkeypatch.setattr(effort, "_within_patience", list)

    def row(key, rounds):
        known = {"workload": "w", "benchmark": key, "metric": "time", "verdict": "inconclusive"}
        return Comparison(key=key, rounds=rounds, wide_open=True, **known)

    assert len(effort.worth_more_rounds([row("stuck", 6), row("fed", 6)])) == 2
    state.rounds = 200
    assert effort.worth_more_rounds([row("stuck", 6), row("fed", 200)]) == [row("fed", 200)]
