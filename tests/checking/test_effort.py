"""The rule for giving up an open verdict."""

from types import SimpleNamespace

from benchproof import Settings
from benchproof.checking.rounds.effort import Effort, unproved
from benchproof.model.analysis import Comparison


class Given(Effort):
    to_decide, to_clear, benchmarks = 10, 6, 1
    measure = judge = expected_seconds = None


def row(name, rounds=12, change=0.0, **more):
    more = {"verdict": "inconclusive", "threshold_percent": 2, "more_rounds": 20} | more
    sizes = {"percent_change": change, "mean_percent_change": change, "unit": "ns"}
    return Comparison(workload="w", benchmark=name, metric="time", rounds=rounds, **sizes, **more)


def given(accepted=(), **settings):
    state = SimpleNamespace(rounds=12, judged={}, counted={}, failed_benchmarks=[], failures=[])
    session = SimpleNamespace(
        settings=Settings(**settings),
        may_end_early=not settings.get("strict"),
        manifest=SimpleNamespace(kind="check", accepted=accepted),
        run_state=SimpleNamespace(workloads={"w": state}),
    )
    effort = Given(session, state, unproved)
    effort.peers = (effort, Given(session, state, unproved))
    return effort


def kept(seconds, *rows, cleared=1, looks=(), elsewhere=(), **settings):
    effort = given(**settings)
    effort._cleared_seconds, effort.peers[1].rows = cleared, list(elsewhere)
    for effort.seconds, still_open in looks:
        effort.worth_more_rounds(still_open)
    effort.seconds, effort.rows = seconds, list(rows)
    return sorted({one.benchmark for one in effort.worth_more_rounds([*filter(unproved, rows)])})


def test_past_its_patience_only_what_looks_changed_or_stops_a_pass_goes_on():
    rows = [row("calm"), row("changed", change=5), row("wide", wide_open=True)]
    assert kept(5, *rows) == ["calm", "changed", "wide"]
    assert kept(60, *rows) == ["changed", "wide"]
    assert kept(600, *rows, row("tired", rounds=20, change=5)) == ["changed"]
    assert kept(600, *rows, budget=1000) == ["calm", "changed", "wide"]


def test_a_look_before_the_first_round_does_not_make_the_patience_endless():
    assert kept(60, row("calm"), cleared=None, looks=[(0, []), (10, [row("calm")])]) == []


def test_a_failure_ends_the_wait_for_a_bound_unless_it_is_accepted():
    rows = [row("bad", change=50, verdict="regressed"), row("wide", wide_open=True)]
    assert kept(60, *rows) == []
    assert kept(60, *rows, accepted=["bad"]) == ["wide"]


def test_another_workloads_failure_ends_the_wait_too():
    rows, bad = [row("calm"), row("wide", wide_open=True)], row("b", change=50, verdict="regressed")
    assert kept(15, *rows) == ["calm", "wide"]
    assert kept(15, *rows, elsewhere=[bad]) == []
    assert kept(15, *rows, elsewhere=[bad], strict=True) == ["calm", "wide"]


def test_soon_after_a_failure_only_what_is_young_and_much_worse_goes_on():
    rows = [row("bad", change=50, verdict="regressed"), row("unsure", change=5)]
    rows += [row("next", rounds=3, change=30), row("gain", rounds=3, change=-30)]
    assert kept(14, *rows) == ["gain", "next", "unsure"]
    assert kept(16, *rows) == ["next"]
    assert kept(16, *rows, strict=True) == kept(16, *rows, budget=99) == ["gain", "next", "unsure"]


def test_only_a_young_and_large_slowdown_comes_first():
    def looks_worse(*rows):
        effort = Given(None, None, unproved)
        effort.waiting = list(rows)
        return effort.looks_worse

    assert looks_worse(row("calm"), row("bad", rounds=2, change=30))
    assert not looks_worse(row("gain", change=-30), row("small", change=3))
    assert not looks_worse(row("once", rounds=1, change=30), row("old", rounds=20, change=30))


def followed(*looks):
    """Each look has the workload's rounds and the row's. Returns after which ones it goes on."""
    effort = given(budget=1000)
    return [
        bool(effort.worth_more_rounds([row("it", rounds=own)]))
        for effort.state.rounds, own in looks
    ]


def test_a_row_to_which_rounds_no_longer_add_is_given_up():
    assert followed((6, 6), (50, 6), (200, 6)) == [True, True, False]
    assert all(followed((6, 6), (200, 200)))


def test_a_row_that_starts_again_late_gets_its_rounds():
    assert all(followed((0, 0), (2, 2), (290, 290), (290, 0), (292, 2)))
    assert followed((0, 0), (290, 290), (290, 0), (400, 0))[2:] == [True, False]
