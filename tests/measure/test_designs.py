"""`auto` on a simulated machine: every blind spot of lockstep, at its true size."""

import itertools
import random

import pytest
from simulation import Cost, row, simulate

from benchproof import host, verify
from benchproof.measure import collisions


@pytest.fixture(autouse=True)
def no_other_writers(monkeypatch):
    monkeypatch.setattr(collisions, "likely_files", lambda _: {})


def crowded(alone, beside):
    return lambda together: Cost(cpu_ms=beside if together else alone)


def failing_together(together):
    return Cost(exit_code=int(together))


PORT = frozenset({"network"})
CASES = {
    "more work": (Cost(), Cost(cpu_ms=63), "lockstep", 5),
    "a sleep": (Cost(), Cost(sleep_ms=6), "lockstep", 10),
    "a sleep in a child": (Cost(children=True), Cost(children=True, sleep_ms=6), "lockstep", 10),
    "a long one": (Cost(children=True), Cost(children=True, sleep_ms=18), "serial", 30),
    "two threads become one": (Cost(cpus=2), Cost(), "mixed", 100),
    "more work in two threads": (Cost(cpus=2), Cost(cpus=2, cpu_ms=63), "mixed", 5),
    "a shared cache line": (
        Cost(cpus=2),
        lambda pinned: Cost(60 if pinned else 84, cpus=2),
        "mixed",
        40,
    ),
    "a shared cache": (crowded(60, 160), crowded(138, 200), "serial", 130),
    "a cache that hides a small change": (crowded(60, 66), crowded(66, 66), "serial", 10),
    "a port": (Cost(resources=PORT), Cost(cpu_ms=66, resources=PORT), "serial", 10),
    "an unseen collision": (failing_together, Cost(cpu_ms=66), "serial", 10),
    "mostly waiting": (Cost(cpu_ms=1, sleep_ms=99), Cost(cpu_ms=1, sleep_ms=109), "serial", 10),
}


@pytest.mark.parametrize("case", CASES)
def test_a_change_is_found_at_its_true_size(case):
    baseline, candidate, design, percent = CASES[case]
    result, _ = simulate({"w": (baseline, candidate)})
    time = row(result)
    assert (time.verdict, time.design, result.exit_status) == ("regressed", design, 1)
    assert time.percent_change == pytest.approx(percent)


@pytest.mark.parametrize("case", ["two threads become one", "a shared cache", "a long one"])
def test_forced_lockstep_withholds_the_verdict_where_it_is_blind(case):
    result, _ = simulate({"w": CASES[case][:2]}, design="lockstep")
    assert (row(result).verdict, row(result).design) == ("inconclusive", "lockstep")
    assert result.exit_status == 3 and "--design serial" in result.analysis.notes[-1].message


def test_a_collision_is_noticed_even_where_failures_are_ignored():
    def quitting(together):
        return Cost(cpu_ms=57, exit_code=1) if together else Cost()

    result, _ = simulate({"w": (Cost(), quitting)}, ignore_failure=True)
    assert (row(result).verdict, row(result).design) == ("unchanged", "serial")


def test_a_metric_that_nothing_reports_is_never_a_pass():
    result, _ = simulate({"w": (Cost(), Cost())}, metrics=("custom:hits",))
    assert (result.exit_status, result.analysis.notes[-1].kind) == (3, "nothing_gates")


def test_too_little_memory_for_two(monkeypatch):
    monkeypatch.setattr(host, "available_memory_kib", lambda: 15 * 1024)
    result, _ = simulate({"w": (Cost(), Cost())})
    assert "too little memory" in result.analysis.workloads[0].design_reason


def test_a_machine_that_changes_speed_does_not_end_lockstep():
    processes = itertools.count()

    def drifting(_):
        return Cost(cpu_ms=100 if next(processes) // 16 % 2 else 50)

    result, _ = simulate({"w": (drifting, drifting)}, rounds=200)
    assert (row(result).verdict, row(result).design) == ("unchanged", "lockstep")


@pytest.mark.parametrize(("fine_rounds", "rounds"), [(3, 11), (6, 15)])
def test_only_a_late_switch_starts_the_test_again_with_less_to_spend(fine_rounds, rounds):
    calls, noise = itertools.count(), itertools.cycle((1, 0.85, 1.15))

    def candidate(together):
        return Cost(cpu_ms=66 * (next(noise) if together else 1))

    def baseline(together):
        return Cost(exit_code=together and next(calls) >= fine_rounds)

    result, _ = simulate({"w": (baseline, candidate)})
    assert (row(result).design, row(result).rounds) == ("serial", rounds)


def test_a_plain_distortion_is_seen_at_once_and_the_solo_runs_are_kept():
    """As when two programs spin while they wait for one GPU."""
    result, machine = simulate({"w": (crowded(1500, 3000), crowded(1650, 3150))})
    assert (row(result).verdict, row(result).design, row(result).rounds) == (
        "regressed",
        "serial",
        11,
    )
    assert row(result).percent_change == pytest.approx(10)
    sizes = [len(request.launches) for request in machine.requests if not request.staggered]
    assert (sizes.count(2), sizes.count(1)) == (2, 2 * (1 + 11))  # as many as in --design serial
    verify(result.folder)


def test_an_open_doubt_gives_way_while_the_budget_can_still_decide(clock):
    drift = itertools.cycle((1, 1, 1, 1, 1.1, 1.1, 1.1, 1.1))

    def spinning(alone):
        return lambda together: Cost(cpu_ms=alone * (1.3 if together else 1) * next(drift))

    result, _ = simulate({"w": (spinning(1500), spinning(1650))}, clock=clock, budget=60)
    assert (row(result).verdict, row(result).design) == ("regressed", "serial")


def test_the_order_is_a_seeded_coin_and_the_sides_get_the_same_draws():
    def firsts():
        _, machine = simulate({"w": (Cost(), Cost())}, rounds=60)
        pairs = [request.launches for request in machine.requests if len(request.launches) == 2]
        for name in ("PYTHONHASHSEED", "BENCHPROOF_PADDING"):
            assert all(a.env[name] == b.env[name] for a, b in pairs)
            assert len({a.env[name] for a, _ in pairs}) > 50
        assert all(len(str(a.env)) == len(str(b.env)) for a, b in pairs)
        return [a.command[1] for a, _ in pairs]

    order = firsts()
    assert order == firsts()
    assert 20 < order.count("baseline") < 40


def test_settled_workloads_stop_while_others_go_on():
    coin = random.Random(1)

    def noisy(_):
        return Cost(cpu_ms=60 * coin.lognormvariate(0, 0.03))

    result, _ = simulate(
        {"clear": (Cost(), Cost(cpu_ms=90)), "noisy": (noisy, noisy)}, design="serial"
    )
    assert row(result, workload="clear").rounds == 8  # until its memory is `unchanged` too
    assert row(result, workload="noisy").rounds > 30


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [(10, 30, "regressed"), (1, 1.9, "unchanged"), (30, 10, "improved")],
)
def test_peak_memory_must_also_differ_by_a_mebibyte(before, after, verdict):
    result, _ = simulate({"w": (Cost(rss_mib=before), Cost(rss_mib=after))})
    assert row(result, "peak_memory").verdict == verdict
    assert [r.kind for r in result.analysis.regressions] == ["rss"] * (verdict == "regressed")


def test_too_few_rounds_say_how_many_more_and_fail_only_if_strict():
    programs = {"w": (Cost(), Cost(cpu_ms=90))}
    result, _ = simulate(programs, rounds=1)
    assert (row(result).verdict, row(result).more_rounds, result.exit_status) == (
        "inconclusive",
        10,
        0,
    )
    assert result.analysis.regressions[0].wall_status == "sample_regression_uncertain"
    assert simulate(programs, rounds=1, strict=True)[0].exit_status == 3


def test_a_failure_is_never_a_gain_and_a_regression_outranks_it():
    broken = (Cost(), Cost(cpu_ms=1, exit_code=1))
    result, _ = simulate({"broken": broken, "fine": (Cost(), Cost())})
    assert {r.workload for r in result.analysis.comparisons} == {"fine"}
    assert (result.exit_status, result.analysis.candidate.failed) == (3, 1)
    assert simulate({"broken": broken, "slow": (Cost(), Cost(cpu_ms=90))})[0].exit_status == 1
