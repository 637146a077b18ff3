from hypothesis import given
from hypothesis import strategies as st

from benchproof.bench.turns import ENOUGH, MORE
from benchproof.measure.launcher.messages import Direction
from benchproof.measure.launcher.talk import Begin, Failed, Next
from benchproof.measure.launcher.turn_order import TurnOrder

KEYS = list("abcd")


def process(side, benchmarks, log):
    """Yields what the library would say, and is sent the answers."""
    for key, evals, needed, fate in benchmarks:
        yield Next(key, key)
        plan = yield Begin(evals, 1, False)
        paired, taken = plan["paired"], 0
        while True:
            state = MORE if taken < needed else ENOUGH
            answer = (yield state) if paired else None
            paired = answer is True
            if answer is False or (answer is None and state != MORE):
                break
            log.append((side, key, plan["evals"], paired))
            taken += 1
            if fate == "crash":
                return
            if fate == "raise":
                yield Failed(key, key, "", "")
                break


def play(scripts, choose):
    turn_order, log, answers = TurnOrder(Direction(selection=KEYS), 2), [], {0: None, 1: None}
    clients = [
        turn_order.client(s, lambda answer, s=s: answers.update({s: answer})) for s in (0, 1)
    ]
    running = {side: process(side, scripts[side], log) for side in (0, 1)}
    while running:
        assert answers, "both sides wait"
        side = choose(sorted(answers))
        try:
            turn_order.hear(clients[side], running[side].send(answers.pop(side)))
        except StopIteration:
            del running[side]
            turn_order.end(side)
    return log


def test_sides_alternate_with_equal_samples_and_pass_over_what_one_lacks():
    first = [("a", 1, 1, ""), ("c", 100, 1, "")]
    second = [("b", 1, 1, ""), ("c", 10, 2, "")]
    together = [(0, "c", 10, True), (1, "c", 10, True)] * 2
    assert play([first, second], min) == [(0, "a", 1, False), (1, "b", 1, False), *together]


fates = st.sampled_from(["", "", "", "raise", "crash"])
benchmark = st.tuples(st.sampled_from(KEYS), st.integers(1, 9), st.integers(1, 4), fates)
script = st.lists(benchmark, unique_by=lambda one: one[0])


@given(script, script, st.randoms(use_true_random=False))
def test_no_order_of_events_deadlocks_or_loses_a_benchmark(first, second, random):
    log = play([first, second], random.choice)
    for side, benchmarks in enumerate((first, second)):
        crash = next((at for at, one in enumerate(benchmarks) if one[3] == "crash"), len(KEYS))
        reached = benchmarks[: crash + 1]
        assert [*dict.fromkeys(key for s, key, *_ in log if s == side)] == [b[0] for b in reached]
        for key, _, needed, fate in reached:
            samples = sum(entry[:2] == (side, key) for entry in log)
            assert samples == 1 if fate else needed <= samples <= 4
    for key in KEYS:
        paired = [(side, evals) for side, own, evals, paired in log if paired and own == key]
        offers = [evals for own, evals, *_ in first + second if own == key]
        assert paired == [(turn % 2, min(offers)) for turn in range(len(paired))]
