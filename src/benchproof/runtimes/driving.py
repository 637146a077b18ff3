"""What the drivers of tests share. A driver runs in place of the user's command, on one side."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median_low

import msgspec

from benchproof.agent import policy
from benchproof.agent.case import Case
from benchproof.agent.clock import pinned
from benchproof.agent.turns import Turns
from benchproof.model.tested import Observation, Orders

_RUNS, _BRIEF_RUNS, _LONG_SECONDS = 12, 6, 0.5


def read_orders() -> Orders:
    return msgspec.json.decode(Path(os.environ[policy.ORDERS]).read_bytes(), type=Orders)


def report(observations: Iterable[Observation]) -> None:
    """Write them, and then that the tests have come to their end."""
    with Path(os.environ[policy.OBSERVATIONS]).open("ab", buffering=0) as file:
        for one in observations:
            file.write(msgspec.json.encode(one) + b"\n")
        file.write(msgspec.json.encode(Observation(test=policy.FINISHED)) + b"\n")


def wanted(orders: Orders, names: Iterable[str]) -> list[str]:
    """These runners do not tell which file a test is in, so any may be in an edited one."""
    named, spared = set(orders.tests or ()), set(orders.spared)
    ordered = (name for name in names if orders.tests is None or orders.files or name in named)
    ours = (name for name in ordered if policy.is_in_part(name.partition("#")[0], *orders.part))
    return [name for name in ours if name not in spared]


def follow(orders: Orders, names: Iterable[str], run: Callable[[str], Observation]) -> None:
    """Carry out the orders, with a runner that can run any one test once."""
    turns, chosen = Turns() if orders.repeats else None, wanted(orders, names)
    Path(os.environ[policy.OBSERVATIONS] + policy.COUNT).write_text(str(len(chosen)))
    report(_in_turns(name, orders, run, turns) if turns else run(name) for name in chosen)


def _in_turns(
    name: str, orders: Orders, run: Callable[[str], Observation], turns: Turns
) -> Observation:
    turns.announce(Case.named(name))
    seen: list[Observation] = []
    with pinned(turns.begin(1, 0, False)[2]):
        state, began = policy.MORE, time.monotonic()
        while turns.take(state):
            seen.append(run(name))
            is_long = seen[2:] and time.monotonic() - began > _LONG_SECONDS
            if seen[-1].problem or name in orders.once or is_long:
                state = policy.PLENTY
            elif len(seen) >= (_BRIEF_RUNS if orders.briefly else _RUNS):
                state = policy.ENOUGH
    turns.running(None)
    first, later = seen[0], [one for one in seen[1:] if not one.problem]
    first.runs += [run for one in later for run in one.runs]
    if later and name in orders.weighed:
        first.memory = {"peak_memory": median_low(one.touched for one in later)}
    return first
