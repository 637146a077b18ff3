from dataclasses import replace

import pytest
from observed import case, seen

from benchproof.change.units import Unit
from benchproof.evidence.account import account, failed_slowly
from benchproof.evidence.cases import Observed

WORK, BASE, DATA = (
    Unit("function", "m.py", "work", 3),
    Unit("class", "m.py", "C"),
    Unit("file", "a"),
)
TIMERS, UNLOADED = {WORK.key: 0}, {"test_x.py": "ImportError: no y"}
BROKEN = (None, "failed")


def state(unit, *cases, **more):
    return account([unit], [Observed(TIMERS, cases, **more)])[unit].state


@pytest.mark.parametrize(
    ("problems", "expected"),
    [
        ((None, None), "measured"),
        (BROKEN, "unmeasured"),
        (("failed", None), "unmeasured"),
        (("failed", "failed"), "unmeasured"),
        ((None, "skipped"), "unmeasured"),
        (("skipped", "skipped"), "not run"),
    ],
)
def test_a_function_has_the_state_of_the_tests_that_enter_it(problems, expected):
    assert state(WORK, case("other"), case("its", timer=0, problems=problems)) == expected


def test_a_value_whose_users_only_failing_tests_enter_is_unmeasured():
    value, lost = Unit("value", "m.py", "N"), case("its", timer=0, problems=("failed", "failed"))
    assert state(value, case("other"), lost, users=[0], opened=None) == "unmeasured"
    assert state(value, case("other", timer=0), lost, users=[0], opened=None) == "measured"
    assert state(value, case("other"), lost, opened=None) == "measured"


@pytest.mark.parametrize("unit", [BASE, DATA, Unit("dependency", "uv.lock")])
def test_a_test_that_the_change_breaks_leaves_an_edit_without_a_timer_unmeasured(unit):
    cases = (case("other"), case("its", problems=BROKEN))
    assert state(unit, *cases, opened=None, broken=cases[1:]) == "unmeasured"
    assert state(unit, *cases, opened=None) == "measured"


def test_a_failing_test_of_which_the_timers_told_nothing_may_run_it():
    fails = case("a", problems=BROKEN)
    assert state(WORK, fails) == "not run"
    assert state(WORK, replace(fails, followed=(seen(), seen()))) == "unmeasured"


def test_a_new_function_needs_a_figure_only_if_it_replaces_one_that_said_something_else():
    def states(*texts):
        sides = zip(("baseline", "candidate"), texts, strict=True)
        units = [Unit("function", "m.py", side, 1, side, text=text) for side, text in sides if text]
        cases = [case(unit.name, timer=at, problems=BROKEN) for at, unit in enumerate(units)]
        timers = {unit.key: at for at, unit in enumerate(units)}
        return [one.state for one in account(units, [Observed(timers, cases)]).values()]

    assert states(b"fast", b"slow") == ["no effect", "unmeasured"]
    assert states(b"same", b"same") == ["no effect", "no effect"]
    assert states(b"gone", None) == states(None, b"new") == ["no effect"]


def test_one_usable_test_is_enough_in_any_workload():
    lost, good = case("a", timer=0, problems=BROKEN), case("b", timer=0)
    both = account([WORK], [Observed(TIMERS, [lost]), Observed(TIMERS, [good]), Observed()])
    assert both[WORK].state == "measured"
    assert "such as a" in account([WORK], [Observed(TIMERS, [lost]), Observed()])[WORK].reason


def test_a_file_of_tests_that_does_not_load_may_run_whatever_no_other_does():
    assert state(WORK, case("a")) == "not run"
    assert state(WORK, case("a"), unloaded=UNLOADED) == "unmeasured"
    assert state(DATA, case("a"), unloaded=UNLOADED) == "unmeasured"
    assert state(WORK, case("a", timer=0), unloaded=UNLOADED) == "measured"
    assert state(Unit("file", "docs/a.png"), case("a"), unloaded=UNLOADED) == "no effect"


def test_what_cannot_be_placed_is_run_by_every_test_if_its_file_may_have_been_opened():
    assert (state(BASE, case("a")), state(DATA, case("a"))) == ("not run", "no effect")
    assert state(BASE, case("a"), opened={"m.py"}) == "measured"
    assert state(DATA, case("a"), opened=None) == "measured"
    assert state(Unit("dependency", "go.mod"), case("a")) == "measured"
    assert state(BASE, case("a", problems=BROKEN), case("import m"), opened=None) == "unmeasured"


def test_a_source_that_nothing_builds_is_unmeasured_though_it_is_opened():
    unit = Unit("function", "fast.c", "work")
    for one in (unit, unit._replace(only_on="candidate"), unit._replace(only_on="baseline")):
        assert state(one, case("a"), opened=None, unbuilt=["fast.c"]) == "unmeasured"


def test_a_test_that_fails_after_a_long_time_may_have_timed_out():
    cases = [case("slow", 100, 5000, problems=BROKEN), case("wrong", 1, 30, problems=BROKEN)]
    assert [name for name, _ in failed_slowly(Observed(cases=cases))] == ["slow"]
    assert not list(failed_slowly(Observed(cases=[*cases, case("slow")])))


def test_tests_that_were_left_out_may_run_what_the_others_do_not():
    assert state(WORK, case("a"), overlooked={"m.py": "why"}) == "unmeasured"
    assert state(WORK, case("a"), overlooked={"other.py": "why"}) == "not run"
    assert state(WORK, case("a", timer=0), overlooked={"m.py": "why"}) == "measured"
