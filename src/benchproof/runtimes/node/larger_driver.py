"""Runs one side's JavaScript tests for the larger inputs of their calls."""

import json
import os
import sys
from pathlib import Path

from benchproof.agent import records
from benchproof.agent.policy import FINISHED, OBSERVATIONS, ORDERS
from benchproof.runtimes.replay import Start, replay


def main() -> None:
    runner, *command = sys.argv[1:]
    orders = json.loads(Path(os.environ[ORDERS]).read_bytes())

    def place_of(test: str) -> str:
        return "" if runner in ("jest", "mocha") else test.partition(" > ")[0]

    def start(_place: str, tests: list[str]) -> Start:
        Path(own := f"{os.environ[ORDERS]}.part").write_text(json.dumps(orders | {"tests": tests}))
        return Start(command, ".", {ORDERS: own, OBSERVATIONS: f"{own}.seen"})

    replay(orders, place_of, start)
    records.append(os.environ[OBSERVATIONS], [{"test": FINISHED}])
