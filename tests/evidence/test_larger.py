import math

import pytest
from observed import case

from benchproof.evidence import larger
from benchproof.model.tested import Grown, Observation, OneRun, Spent

SIZES = [1, 256, 1024, 4096, 16384, 65536]


def curve(cost, answer="returns 1", inner=False, enough=60e6, timer=1):
    times = []
    for size in SIZES:
        if not times or times[-1] < enough:
            times.append(5e3 + cost(size))
    sizes = SIZES[: len(times)]
    grown = Grown(
        **{"test": "t", "name": "v", "unit": "items", "is_whole": True, "is_inner": inner},
        **{"n": sizes, "sizes": sizes, "answers": [answer] * len(sizes)},
        **{"modules": [], "given": [], "lines": [], "types": []},
    )
    functions = ({0: Spent(time, 1, 1), timer: Spent(time, time - 1, 1)} for time in times)
    runs = [OneRun(time=time, functions=own) for time, own in zip(times, functions, strict=True)]
    return Observation(test="larger input", runs=runs, grown=grown)


def linear(size):
    return 100 * size


def quadratic(size):
    return 100 * size + 5 * size**2


def test_a_steeper_curve_is_a_suspect_and_a_gap():
    pair = curve(linear), curve(quadratic)
    assert larger.suspects([(curve(linear), curve(linear)), pair]) == [pair]
    gap = larger.gap(pair)
    assert (SIZES[gap.at], gap.timer) == (4096, 1)
    assert gap.powers == pytest.approx((1, 2), abs=0.05)


def spending(one, spent):
    for run in one.runs:
        run.functions = dict(enumerate(spent(run.time)))
    return one


IDLE, NO_CLOCK = Spent(900, 900, 1), Spent(0, 0, 1)


@pytest.mark.parametrize(
    ("spent", "cause"),
    [
        (lambda time: [IDLE, Spent(time, time, 1), NO_CLOCK], 1),
        (lambda time: [Spent(time / 5, time / 5, 1), IDLE], 0),
        (lambda time: [NO_CLOCK], 0),
        (lambda time: [IDLE], None),
        (lambda time: [IDLE, NO_CLOCK], None),
        (lambda time: [NO_CLOCK, NO_CLOCK], None),
        (lambda time: [Spent(time / 50, time / 50, 1)], None),
    ],
    ids=["all", "a part", "a generator", "none", "a new function", "two generators", "a trifle"],
)
def test_a_function_is_the_cause_only_if_the_growth_is_seen_in_it(spent, cause):
    gap = larger.gap((spending(curve(linear), spent), spending(curve(quadratic), spent)))
    assert (gap.timer if gap.is_its_cause else None) == cause


def test_no_function_is_crowded_out_by_the_suspects_of_another():
    worst = [(curve(linear), curve(lambda size: 9 * size**2)) for _ in range(9)]
    others = [(curve(linear, timer=at), curve(quadratic, timer=at)) for at in range(2, 8)]
    assert larger.suspects([*worst, others[0]]) == [worst[0], others[0], *worst[1:3]]
    assert larger.suspects([*worst, *others]) == [worst[0], *others]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (quadratic, quadratic),
        (quadratic, lambda size: 4 * quadratic(size)),
        (linear, lambda size: linear(size) * math.log2(size + 1) / 2),
        (quadratic, linear),
    ],
    ids=["both quadratic", "a factor", "a logarithm", "a gain"],
)
def test_curves_that_grow_alike_have_no_gap(old, new):
    assert larger.gap((curve(old), curve(new))) is None


def test_a_large_factor_that_comes_with_size_needs_equal_answers():
    def slow(size):
        return 30 * linear(size)

    assert larger.gap((curve(linear), curve(slow)))
    assert not larger.gap((curve(linear), curve(slow, "returns 2")))


def test_an_inner_value_needs_equal_answers_and_no_error():
    def gap(old, new):
        return larger.gap((curve(linear, old, True), curve(quadratic, new, True)))

    assert gap("returns 1", "returns 1")
    assert not gap("returns 1", "returns 2")
    assert not gap("raises ValueError", "raises ValueError")


def test_an_input_that_the_baseline_refuses_is_no_gap():
    assert not larger.gap((curve(linear, "raises ValueError"), curve(quadratic)))


def test_every_edited_function_has_a_source_but_no_test_with_effects():
    many = [case(f"a.py::test_{at}", timer=0) for at in range(500)]
    rare, effects = case("b.py::test", timer=1), case("c.py::test", timer=2, has_effects=True)
    found = larger.sources([*many, rare, effects, case("d.py::test")])
    assert rare in found and set(found) < {*many, rare} and len(found) <= 60
