"""Record this machine's noise into `traces/`: rounds of unchanged programs. Needs cc."""

import json
import shlex
import sys
from pathlib import Path

from harness import PROGRAMS, STATES, benchproof, call, scratch
from load import machine

TRACES = Path(__file__).parent / "traces"
ROUNDS = 300


def main():
    TRACES.mkdir(exist_ok=True)
    python = shlex.join([sys.executable, str(PROGRAMS / "words.py"), "60000", "0"])
    cases = [
        ("python", python, "lockstep"),
        ("c", "./hash 2000000 0", "lockstep"),
        ("c", "./hash 2000000 0", "serial"),
    ]
    with scratch() as work:
        call("cc", "-O2", "-o", "hash", PROGRAMS / "hash.c", cwd=work)
        for state in STATES:
            for language, command, design in cases:
                name = f"{language}-{design}-{state}"
                flags = ("--design", design, "--rounds", ROUNDS, "--out", name)
                with machine(state):
                    benchproof("race", *flags, command, command, cwd=work)
                events = map(json.loads, (work / name / "journal.jsonl").read_text().splitlines())
                rounds = [event for event in events if event.get("purpose") == "measurement"]
                rows = [
                    ",".join(str(nanoseconds(p["usage"], design)) for p in r["processes"])
                    for r in rounds
                ]
                (TRACES / f"{name}.csv").write_text("\n".join(["first_ns,second_ns", *rows, ""]))


def nanoseconds(usage, design):
    return usage["wall_ns"] if design == "serial" else usage["user_ns"] + usage["system_ns"]


if __name__ == "__main__":
    main()
