import pytest
from observed import case, seen

from benchproof.evidence import suspects
from benchproof.model.tested import Spent

QUIET = [case(f"quiet{n}") for n in range(20)]


def names(cases):
    return [one.name for one in cases]


def test_time_in_either_run_or_work_makes_a_suspect_and_the_likeliest_comes_first():
    cases = [
        case("once", 1, 2, again=(1, 1)),
        case("work", 0.1, 0.1, work=(100, 900)),
        case("tiny", 0.01, 0.03),
        case("long", 500, 1500),
    ]
    assert names(suspects.grown([*QUIET, *cases])) == ["work", "long", "once"]


def test_a_slow_spell_of_the_cpu_makes_none_unless_both_runs_show_it():
    spell = [case(f"t{n}", 1, 1.5, again=(1, 1)) for n in range(30)]
    assert names(suspects.grown([*spell, case("own", 1, 3, again=(1, 1)), *spell])) == ["own"]
    assert len(suspects.grown([case(f"t{n}", 1, 1.5) for n in range(30)])) == 30


def test_an_import_is_not_suspected_for_being_compiled_or_for_a_few_milliseconds():
    cases = [case("import a", 20, 20, again=(20, 300)), case("import b", 2, 9)]
    assert names(suspects.grown([*cases, case("import c", 20, 90)])) == ["import c"]


def test_a_try_says_which_runs_have_grown():
    grew = case("a", 1, 9)
    assert suspects.looks_slower(grew, (seen(1, 1, 1), seen(9, 9, 9))) == [False]
    assert suspects.looks_slower(grew, (seen(1, 1, 1), seen(9, 1, 1))) == [True]
    assert suspects.looks_slower(grew, (seen(1), seen(9))) == [True]
    assert suspects.looks_slower(case("b"), (seen(1, 1, 1), seen(9, 1, 1))) == []


def test_a_try_cannot_clear_what_both_plain_runs_have_shown():
    assert suspects.is_doubted(case("a", 2, 9), tried=True)
    assert not suspects.is_doubted(case("a", 2, 9, again=(2, 2)), tried=True)
    assert not suspects.is_doubted(case("a", 1, 1.5), tried=True)
    assert suspects.is_doubted(case("a", 1, 1.5), tried=False)


def test_work_has_moved_only_if_another_case_has_lost_as_much():
    gains = case("a", work=(100, 1100))
    assert suspects.has_moved(gains, [gains, case("import m", work=(5000, 4020))])
    assert not suspects.has_moved(gains, [gains, case("b", work=(90_000, 0)), *QUIET])
    assert not suspects.has_moved(case("native", 1, 9), QUIET)


def test_a_functions_best_tests_are_not_those_with_effects_unless_they_show_something():
    def best(*cases):
        return names(suspects.best(0, True, {one: one.followed for one in cases}, True, 3))

    assert best(case("sends", timer=0, has_effects=True)) == []
    assert best(case("sends", 1, 5, timer=0, has_effects=True)) == ["sends"]
    assert best(case("long", 900, 900, timer=0), case("quick", timer=0)) == ["quick"]
    assert best(case("long", 900, 9000, timer=0), case("quick", timer=0))[0] == "long"


def test_a_growth_is_due_to_the_functions_that_hold_most_of_it():
    assert suspects.is_due_to(case("a", 1, 5, timer=0, share=0.9), {0})
    assert not suspects.is_due_to(case("a", 1, 5, timer=0, share=0.4), {0})
    assert not suspects.is_due_to(case("a", 1, 5, timer=1), {0})


def test_the_test_that_calls_a_function_most_is_tried_however_noisy_the_times_are():
    noisy = [case(f"noisy {n}", 1, 3, timer=0, work=(900, 1000)) for n in range(20)]
    busy = case("busy", 1, 1, timer=0, share=0.1, work=(900, 900))
    busy.followed[0].runs[0].functions[0] = Spent(1e5, 1e5, 30)
    assert busy in suspects.best(0, True, {c: c.followed for c in (*noisy, busy)}, True, 4)


def test_the_test_whose_work_grew_most_gets_rounds_whatever_a_try_has_read():
    noisy = [case(f"noisy {n}", 1, 3, timer=0) for n in range(20)]
    busier = case("busier", 1, 1, timer=0, share=0.1, work=(3000, 4000))
    assert suspects.best(0, True, {c: c.followed for c in (*noisy, busier)}, True, 1) == [busier]


@pytest.mark.parametrize(
    ("old", "new", "later"),
    [
        ((0.026, 0.026, 0.026), (0.606, 0.512, 0.614), True),
        ((0.026, 0.026, 0.026), (5, 0.512, 0.614), True),
        ((1, 1, 1), (1.4, 1.3, 1.3), True),
        ((1, 0.02, 0.02), (9, 0.024, 0.024), False),
        ((1, 0.02, 0.02), (9, 0.02, 0.02), False),
    ],
    ids=["as recorded", "a pause at first", "a third", "a cache and noise", "a cache"],
)
def test_a_function_that_is_slower_in_every_run_is_not_judged_by_its_first(old, new, later):
    assert suspects.shows_in_later_runs((seen(*old, timer=0), seen(*new, timer=0)), 0) == later
