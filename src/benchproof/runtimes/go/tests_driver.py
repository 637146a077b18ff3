"""Runs one side's ordinary Go tests under the timers. A turn is a process that repeats one test."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median_low
from typing import Any

from benchproof.agent import records
from benchproof.agent.case import Case
from benchproof.agent.clock import pinned
from benchproof.agent.policy import ENOUGH, FRESH_LAYOUT, MORE, OBSERVATIONS, PLENTY, SURVEY
from benchproof.agent.turns import Turns, selected_keys
from benchproof.runtimes.go.binary import GoTest, Package, check, relinked, start

_REPEATS, _TURNS, _LONG_SECONDS = 4, 5, 0.4
_Run = dict[str, Any]


def main() -> None:
    order, edited = GoTest(*json.loads(sys.argv[1])), set(sys.argv[2:])
    selection, turns = selected_keys(), Turns()
    listed = {p.path: p for p in _packages(order, edited)}
    if SURVEY not in os.environ:
        for key in selection or ():
            package, _, name = key.rpartition(".")
            if package in listed:
                _report([_repeated(order, _built(order, listed[package]), name, turns)])
        return
    for one in listed.values():
        wanted = [
            key.rpartition(".")[2] for key in selection or () if key.rpartition(".")[0] == one.path
        ]
        if wanted or selection is None:
            runs = _every_test(order, _built(order, one), wanted)
            _report([_observation(one, run["test"], [run]) for run in runs])
    if not listed:  # no test can reach the edits
        _report([{"test": "", "times": [1]}])


def _packages(order: GoTest, edited: set[str]) -> list[Package]:
    """Those whose tests depend on an edited folder, or all if a module's own files are edited."""
    if not (index := Path(order.folder, "packages.json")).exists():
        fields = '{{.ImportPath}}\t{{.Dir}}\t{{.DepOnly}}\t{{join .Deps ","}}'
        command = [order.go, "list", "-e", "-deps", "-test", "-f", fields, *order.build_flags]
        listing = subprocess.run([*command, *order.packages], stdout=subprocess.PIPE, text=True)
        check(listing.returncode)
        rows = [line.split("\t") for line in listing.stdout.splitlines()]
        paths = {path for path, folder, _, _ in rows if folder in edited}
        everything = any(Path(folder, "go.mod").exists() for folder in edited)
        found = [
            (path.removesuffix(".test"), folder, f"{order.folder}/{number}.test")
            for number, (path, folder, needed, deps) in enumerate(rows)
            if path.endswith(".test") and needed == "false"
            if everything or not paths.isdisjoint(deps.split(","))
        ]
        index.parent.mkdir(parents=True, exist_ok=True)
        index.write_text(json.dumps(found))
    return [Package(*one) for one in json.loads(index.read_text())]


def _built(order: GoTest, package: Package) -> Package:
    if not Path(package.binary).exists():
        flags = ["-c", "-vet=off", "-o", package.binary, *order.build_flags]
        check(subprocess.call([order.go, "test", *flags, package.path]))
    return package


def _every_test(order: GoTest, package: Package, wanted: list[str]) -> Iterator[_Run]:
    """A test that ends the process takes no other with it."""
    runs, status = _run(order, package, [f"-test.run=^({'|'.join(wanted)})$"] if wanted else [])
    if status <= 1:
        yield from runs
        return
    yield from (run | {"failed": run["failed"] or run is runs[-1]} for run in runs)
    with start(order, package, "^$", "1x", ["-test.list=^Test"], subprocess.PIPE) as process:
        listed = process.communicate()[0].decode(errors="replace").split()
    names = [name for name in listed if name.startswith("Test") and (name in wanted or not wanted)]
    if later := names[names.index(runs[-1]["test"]) + 1 if runs else 1 :]:
        yield from _every_test(order, package, later)


def _repeated(order: GoTest, package: Package, name: str, turns: Turns) -> dict[str, object]:
    turns.announce(Case.named(f"{package.path}.{name}"))
    if turns.advice.get("facts", {}).get(FRESH_LAYOUT):
        package = relinked(order, package)
    flags, samples = [f"-test.run=^{name}$", f"-test.count={_REPEATS}", "-test.cpu=1"], []
    with pinned(turns.begin(1, 0, False)[2]):
        state, began = MORE, time.monotonic()
        while turns.take(state):
            runs, status = _run(order, package, flags)
            if status or len(runs) < _REPEATS:
                turns.running(None)
                first_passed = runs and not runs[0]["failed"]
                problem = "cannot be repeated" if first_passed else "fail on a side"
                return {"test": f"{package.path}.{name}", "problem": problem}
            samples.append(sorted(runs[1:], key=lambda run: run["time"])[_REPEATS // 2 - 1])
            long = time.monotonic() - began > _LONG_SECONDS
            state = PLENTY if long else ENOUGH if len(samples) >= _TURNS else MORE
    return _observation(package, name, samples)


def _run(order: GoTest, package: Package, flags: list[str]) -> tuple[list[_Run], int]:
    with tempfile.NamedTemporaryFile() as file:
        os.environ["BENCHPROOF_GO_RUNS"] = file.name
        status = start(order, package, "^$", "1x", flags, 1).wait()
        return [json.loads(line) for line in file], abs(status)


def _observation(package: Package, name: str, runs: list[_Run]) -> dict[str, object]:
    last, numbers = runs[-1], {number for run in runs for number in run["functions"]}
    memory = {"peak_memory": "taken", "kept_memory": "kept"}
    return {
        "test": f"{package.path}.{name}",
        "problem": "fail on a side"
        if last["failed"]
        else "are skipped"
        if last["skipped"]
        else None,
        "times": [run["time"] for run in runs],
        "edited": [run["edited"] for run in runs],
        "functions": {n: [run["functions"].get(n, [0])[0] for run in runs] for n in numbers},
        "own": {n: [run["functions"].get(n, [0, 0])[1] for run in runs] for n in numbers},
        "calls": {number: calls for number, (*_, calls, _) in last["functions"].items()},
        "outermost": [int(number) for number, (*_, alone) in last["functions"].items() if alone],
        "timers_ns": last["timers"],
        "waits": all(run["cpu"] < run["time"] / 4 and run["time"] > 1e6 for run in runs),
        "memory": {ours: median_low(run[own] for run in runs) for ours, own in memory.items()},
    }


def _report(observations: list[dict[str, object]]) -> None:
    records.append(os.environ[OBSERVATIONS], observations)
