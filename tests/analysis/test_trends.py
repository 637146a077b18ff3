import csv
import math
import random
from pathlib import Path
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.analysis.standing import standing
from benchproof.analysis.timeline import Placed
from benchproof.analysis.trends import trends
from benchproof.model.history import Commit, StoredFigure
from benchproof.stats.chain import Chain, Link
from benchproof.stats.methods import CURRENT

TRACE = Path(__file__).parents[2] / "benchmarks/traces/python-lockstep-loaded.csv"
LINE = [Commit(commit=str(at), date="", title="") for at in range(201)]
NAME = ("w", None, None, "time", "ns", False)


def paired(links, scale=lambda at: 1e6):
    """Each link is a baseline, a candidate, and its rounds' changes."""
    figures, placed = [], {}
    for number, (old, new, changes) in enumerate(links):
        found = CURRENT.judge(changes, math.log(1.02), 0.009)
        ends = (100 * math.expm1(end) for end in found.interval)
        values = (scale(new) * math.exp(found.median), scale(new))
        figures.append(StoredFigure(str(number), *NAME, 2, *values, *ends, found.verdict))
        placed[str(number)] = Placed(old, new, f"runner {number}", "")
    [trend] = trends(figures, placed, LINE)
    return trend


def unpaired(values, host=lambda at: "one"):
    figures = [StoredFigure(str(at), *NAME, 10, value) for at, value in enumerate(values)]
    placed = {str(at): Placed(None, at, host(at), host(at)) for at in range(len(values))}
    return trends(figures, placed, LINE)


def rounds(percent):
    return [math.log1p(percent / 100) + wobble / 2000 for wobble in range(-6, 7)]


def told(trend):
    return [(c.kind, int(c.since), int(c.commit), c.proved) for c in trend.changes]


def test_three_steps_in_recorded_noise_survive_changing_runners():
    with TRACE.open() as file:
        noise = [math.log(int(r["second_ns"]) / int(r["first_ns"])) for r in csv.DictReader(file)]
    coin, steps = random.Random(1), {40: 1.05, 101: 1 / 1.05, 170: 1.05}

    def changes(at):
        drawn = coin.sample(noise, 25)
        return [math.log(steps.get(at, 1)) + d * coin.choice((1, -1)) for d in drawn]

    links = [(at - 1, at, changes(at)) for at in range(1, 201)]
    trend = paired(links, scale=lambda at: 1e6 * (1 + at % 3))
    assert told(trend) == [("step", at - 1, at, True) for at in steps]
    assert [change.worse for change in trend.changes] == [True, False, True]
    assert max(p.value for p in trend.points) / min(p.value for p in trend.points) < 1.12


def test_creep_is_a_lead_until_an_anchor_proves_it():
    links = [(at - 1, at, rounds(1)) for at in range(1, 11)]
    assert told(paired(links)) == [("creep", 0, 10, False)]
    anchored = paired([*links, (0, 10, rounds(10.46))])
    assert told(anchored) == [("creep", 0, 10, True)]
    assert anchored.changes[0].percent_change == pytest.approx(10.46)


def test_an_anchor_across_a_step_is_no_creep_and_a_gap_is_no_step():
    links = [(at - 1, at, rounds(8 * (at == 4))) for at in (1, 2, 3, 4, 5, 9)]
    trend = paired([*links, (0, 5, rounds(8))])
    assert told(trend) == [("step", 3, 4, True)]
    assert [point.commit for point in trend.points if point.gap] == ["8"]


def test_unpaired_runs_are_drawn_for_each_host_and_have_no_steps():
    values = [100 * (1.2 if at >= 30 else 1) for at in range(60)]
    by_host = unpaired(values, host=lambda at: "old" if at < 20 else "new")
    assert {t.host: (len(t.points), t.changes) for t in by_host} == {
        "old": (20, []),
        "new": (40, []),
    }


def test_a_rough_figure_of_code_that_was_not_reached_does_not_scale_the_trend():
    rough = StoredFigure("0", *NAME, 2, 700, 700, None, None, "unchanged", False)
    timed = StoredFigure("1", *NAME, 2, 150, 100, 49, 51, "regressed")
    [trend] = trends([rough, timed], {"0": Placed(0, 1, "", ""), "1": Placed(1, 2, "", "")}, LINE)
    assert [point.value for point in trend.points] == pytest.approx([100, 100, 150])


def test_a_large_gain_that_stayed_open_is_a_lead_and_ends_worse_now():
    slower = StoredFigure("0", *NAME, 2, 123, 100, 21, 25, "regressed")
    still_open = StoredFigure("1", *NAME, 2, 88, 123, None, None, "inconclusive")
    placed = {"0": Placed(0, 1, "", ""), "1": Placed(1, 2, "", "")}
    trend = standing(*trends([slower, still_open], placed, LINE))
    assert told(trend) == [("step", 0, 1, True), ("step", 1, 2, False)]
    assert not trend.worse_now and trend.points[-1].value == pytest.approx(88)


@given(st.lists(st.sampled_from([0, 1, 5e-324, 1e6, 1e300]), min_size=1, max_size=12))
def test_odd_values_make_a_trend(values):
    assert median(point.value for point in unpaired(values)[0].points) == median(values)


@given(st.lists(st.floats(-1, 1), min_size=2, max_size=12), st.randoms())
def test_links_that_agree_give_back_their_levels(levels, coin):
    pairs = [(coin.randrange(end), end) for end in range(1, len(levels)) for _ in range(2)]
    links = [Link(a, b, levels[b] - levels[a], coin.uniform(0, 0.02)) for a, b in pairs]
    expected = [level - levels[0] for level in levels]
    assert Chain(len(levels), links).levels == pytest.approx(expected, abs=1e-3)
