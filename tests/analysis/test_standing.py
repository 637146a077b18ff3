"""Histories with a planted truth, through all that `history` does with their figures."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from benchproof.analysis.overview import overview
from benchproof.analysis.standing import standing
from benchproof.analysis.timeline import Commands, Placed
from benchproof.model.history import Commit, Indexed, Lack, StoredFigure, StoredRun


def history(levels, names=None, pairs=None, undone=lambda *_: 0):
    """A level of None is a broken commit. Each other one is compared with the last good one."""
    line = [Commit(commit=str(at), date="", title="") for at in range(len(levels))]
    names, good = names or ["w"] * len(levels), [0]
    runs, figures, placed = [], [], {}
    for at in range(1, len(levels)):
        good += [at] if pairs is None and levels[at] else []
    every = pairs or [(max(g for g in good if g < at), at) for at in range(1, len(levels))]
    for old, new in every:
        run = StoredRun(run_id=f"{old}-{new}", folder="", kind="check", created="")
        name, lacks = names[new], []
        if levels[new] is None:
            lacks = [Lack(workload=name, kind="failed", detail="it broke", error_output="why")]
        else:
            percent = 100 * (levels[new] / levels[old] - 1)
            verdict = (
                "unchanged" if abs(percent) < 2 else "regressed" if percent > 0 else "improved"
            )
            measured = (levels[new], levels[old], percent - 0.5, percent + 0.5, verdict)
            figures.append(
                StoredFigure(run.run_id, name, None, None, "time", "ns", False, 2, *measured)
            )
        plain = {"trees": {}, "machine": "", "directory": ".", "shares_files": False, "plan": ""}
        own = {"arguments": {name: "-- app"}, "plans": {name: ""}, "lacks": lacks}
        runs.append(Indexed(run=run, finished=True, whole=True, **plain, **own))
        placed[run.run_id] = Placed(old, new, "", "")
    return overview(runs, figures, placed, line, {}, Commands(runs, "."), undone)


def blamed(trend):
    return [int(change.commit) for change in trend.worse_now]


@pytest.mark.parametrize("last", [130, 160])
def test_a_revert_clears_its_own_step_whether_times_multiply_or_add(last):
    [trend], _ = history([100, 200, 260, last])
    assert (blamed(trend), trend.changes[0].fixed_by) == ([2], "3")
    assert (trend.best_commit, trend.since_best_percent) == ("0", pytest.approx(last - 100))


def test_the_distance_is_that_of_the_points_if_the_steps_allow_it():
    [trend], _ = history([100, 200, 260, 130])
    rough = [replace(one, low_percent=one.percent_change - 20) for one in trend.changes]
    points = [*trend.points[:-1], replace(trend.points[-1], value=trend.points[0].value * 1.25)]
    found = standing(replace(trend, changes=rough, points=points))
    assert found.since_best_percent == pytest.approx(25)
    assert standing(replace(trend, points=points)).since_best_percent == pytest.approx(30)


def test_the_doubt_of_a_reverted_step_allows_it_too():
    [trend], _ = history([100, 125, 156, 131])
    first, *others = trend.changes
    rough = [replace(first, low_percent=19, high_percent=31), *others]
    found = standing(replace(trend, changes=rough), lambda step, _: float(step.commit == "1"))
    assert (blamed(found), found.since_best_percent) == ([2], pytest.approx(31))


def test_a_partial_undo_says_what_is_left():
    [trend], _ = history([100, 292, 106])
    assert trend.since_best_percent == trend.worse_now[0].left_percent == pytest.approx(6)


@pytest.mark.parametrize(
    ("levels", "guilty"),
    [
        ([100, 300, 280], [1]),
        ([100, 200, 260, 240], [1, 2]),
        ([100, 200, 260, 160], [2]),
        ([100, 200, 260, 130], [2]),
        ([100, 200, 90], []),
    ],
)
def test_a_step_whose_lines_are_gone_is_cleared_only_if_its_time_is_gone_too(levels, guilty):
    [trend], _ = history(levels, undone=lambda step, _: step.commit == "1")
    assert blamed(trend) == guilty
    assert trend.since_best_percent == (pytest.approx(levels[-1] - 100) if guilty else None)


def test_a_broken_commit_shows_its_output_and_gets_no_bisection_that_cannot_finish():
    [trend], [hole] = history([100, None, 150])
    [step] = trend.changes
    assert (step.commits, step.broken, step.command, hole.error_output) == (2, 1, None, "why")


@pytest.mark.parametrize(
    ("lacking", "holes"), [({None}, []), ({"b"}, [("b",)]), ({None, "a", "b"}, [()])]
)
def test_a_process_that_could_not_be_compared_is_no_hole_beside_its_benchmarks(lacking, holes):
    line = [Commit(commit=str(at), date="", title="") for at in range(4)]
    figures = [
        StoredFigure(
            str(at), "w", name, name, "memory", "bytes", False, 2, 9, 9, -1, 1, "unchanged"
        )
        for at in (1, 2, 3)
        for name in (None, "a", "b")
        if at != 2 or name not in lacking
    ]
    placed = {str(at): Placed(at - 1, at, "", "") for at in (1, 2, 3)}
    _, found = overview([], figures, placed, line, {}, Commands([], "."))
    assert [hole.benchmarks for hole in found] == holes


def test_one_commit_that_nothing_has_looked_at_is_no_creep():
    [trend], _ = history([100, 100, 150, 150], pairs=[(0, 1), (2, 3), (0, 3)])
    assert [(c.kind, c.since, c.commit) for c in trend.changes] == [("step", "1", "2")]


@given(st.lists(st.tuples(st.integers(1, 4), st.floats(0.97, 1.03)), min_size=2, max_size=12))
def test_old_points_stay_where_they_are(arrivals):
    def points(count):
        figures, placed = [], {}
        for at, (reach, noise) in enumerate(arrivals[:count], 5):
            for old in {at - 1, at - reach}:
                measured = (100 * at * noise, 100 * at, 100 * noise - 101, 100 * noise - 99)
                figures.append(
                    StoredFigure(f"{old}-{at}", "w", None, None, "time", "ns", False, 2, *measured)
                )
                placed[f"{old}-{at}"] = Placed(old, at, "", "")
        line = [Commit(commit=str(at), date="", title="") for at in range(20)]
        [trend], _ = overview([], figures, placed, line, {}, Commands([], "."))
        return {point.commit: point.value for point in trend.points}

    before, after = points(len(arrivals) - 1), points(len(arrivals))
    assert {commit: after[commit] for commit in before} == pytest.approx(before)


EVENTS = st.one_of(
    st.tuples(st.just("step"), st.sampled_from([1.07, 1.16, 1.4, 2.1, 5.3])),
    st.tuples(
        st.sampled_from(["revert", "revert", "nothing", "failure", "rename"]), st.integers(0)
    ),
)


@given(st.lists(EVENTS, min_size=1, max_size=14))
def test_worse_now_agrees_with_the_planted_truth(events):
    levels, names, guilty, level = [1000], ["w0"], {}, 1000
    for at, (kind, value) in enumerate(events, 1):
        if kind == "step" and value not in guilty.values():
            guilty[at], level = value, level * value
        elif kind == "revert" and guilty:
            level /= guilty.pop([*guilty][value % len(guilty)])
        elif kind == "rename":
            guilty = {}  # a new trend begins, at the level that it finds
        names.append(f"w{at}" if kind == "rename" else names[-1])
        levels.append(None if kind == "failure" else level)
    trends, _ = history(levels, names)
    worse = [trend for trend in trends if trend.worse_now]
    assert [(t.workload, blamed(t)) for t in worse] == ([(names[-1], [*guilty])] if guilty else [])
    for trend in worse:
        assert trend.since_best_percent == pytest.approx(100 * (math.prod(guilty.values()) - 1))
