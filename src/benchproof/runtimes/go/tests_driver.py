"""Runs one side's ordinary Go tests. In rounds, a turn is a process that repeats one test."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import Any

from benchproof.agent import policy, records
from benchproof.agent.case import Case
from benchproof.agent.climbing import CannotReplay
from benchproof.agent.clock import pinned
from benchproof.agent.turns import Turns
from benchproof.runtimes.go.binary import GoTest, Package, all_cpus, check, relinked, start
from benchproof.runtimes.replay import Start, replay

_REPEATS, _TURNS, _LONG_SECONDS = (4, 10), (5, 2), 0.2
_NS_A_TURN = 2e6  # less than its process takes to start
_TESTS = re.compile(r"(?m)^(?:func )?((?:Test|Example|Fuzz)\w*)")
_Seen = dict[str, Any]


def main() -> None:
    order, orders = GoTest(*json.loads(sys.argv[1])), json.loads(_text(os.environ[policy.ORDERS]))
    packages = {one.path: one for one in _packages(order, set(sys.argv[2:]))}
    if orders["larger"]:
        replay(orders, lambda test: test.rpartition(".")[0], partial(_for, order, packages))
    elif orders["repeats"]:
        turns = Turns()
        for key in orders["tests"]:
            _report(_in_turns(order, packages, key, orders, turns))
    else:
        files = [Path(os.environ["BENCHPROOF_ROOT"], file) for file in orders["files"]]
        for one in packages.values():
            wanted, spared = (_names(one, orders[key] or []) for key in ("tests", "spared"))
            own = (f for f in files if f.parent == Path(one.folder) and f.suffix == ".go")
            wanted.update(
                name for file in filter(Path.exists, own) for name in _TESTS.findall(_text(file))
            )
            everything = orders["tests"] is None
            if everything and (spared or orders["part"][1] > 1) and not _build(order, one):
                everything, wanted = False, set(_listed(order, one)) - spared
            wanted = {name for name in wanted if policy.is_in_part(name, *orders["part"])}
            if wanted or everything:
                _report(*_once_each(order, one, sorted(wanted)))
    _report({"test": policy.FINISHED})


def _for(order: GoTest, packages: dict[str, Package], path: str, tests: list[str]) -> Start:
    """Return how these tests are started, in a build that hears their calls."""
    package = packages[path]._replace(binary=f"{packages[path].binary}.hears")
    if error := _build(order, package):
        raise CannotReplay(f"their calls cannot be heard: {error}")
    chosen = f"-test.run=^({'|'.join(_names(package, tests))})$"
    variables = {"PWD": package.folder, "BENCHPROOF_GO_PREFIX": f"{path}."}
    return Start([package.binary, *order.test_flags, chosen], package.folder, variables)


def _names(package: Package, tests: list[str]) -> set[str]:
    parts = (test.rpartition(".") for test in tests)
    return {name for path, _, name in parts if path == package.path}


def _packages(order: GoTest, edited: set[str]) -> list[Package]:
    """Return those whose tests depend on one of the folders, or all of them if none is given."""
    if not (index := Path(order.folder, "packages.json")).exists():
        fields = '{{.ImportPath}}\t{{.Dir}}\t{{.DepOnly}}\t{{join .Deps ","}}'
        command = [order.go, "list", "-e", "-deps", "-test", "-f", fields, *order.build_flags]
        listing = subprocess.run([*command, *order.packages], stdout=subprocess.PIPE, text=True)
        check(listing.returncode)
        rows = [line.split("\t") for line in listing.stdout.splitlines()]
        paths = {path for path, folder, _, _ in rows if folder in edited}
        found = [
            (path.removesuffix(".test"), folder, f"{order.folder}/{number}.test")
            for number, (path, folder, needed, deps) in enumerate(rows)
            if path.endswith(".test") and needed == "false"
            if not edited or not paths.isdisjoint(deps.split(","))
        ]
        index.parent.mkdir(parents=True, exist_ok=True)
        index.write_text(json.dumps(found))
    return [Package(*one) for one in json.loads(index.read_text())]


def _build(order: GoTest, package: Package) -> str | None:
    """Return the compiler's complaint, if it has one."""
    if Path(package.binary).exists():
        return None
    command = [order.go, "test", "-c", "-vet=off", "-o", package.binary, *order.build_flags]
    done = subprocess.run([*command, package.path], capture_output=True, errors="replace")
    lines = (line for line in done.stderr.splitlines() if not line.startswith(("#", "go: down")))
    return next(lines, "it does not build") if done.returncode else None


def _once_each(order: GoTest, package: Package, wanted: list[str]) -> Iterator[_Seen]:
    """A test that ends the process takes no other with it. One that had company runs again."""
    if error := _build(order, package):
        yield {"test": package.path, "problem": policy.UNLOADED, "error": error}
        return
    seen, status, output = _run(order, package, wanted)
    found = {one["test"]: one for one in seen}
    if status and not found:
        last = output.strip().rpartition("\n")[2]
        yield {"test": package.path, "problem": policy.UNLOADED, "error": last}
        return
    ended = re.search(r"(?m)^(PASS|FAIL)$", output)
    names = wanted if ended else wanted or _listed(order, package)
    for name in dict.fromkeys([*found, *names]):
        one = found.get(name)
        if name and (one["overlapped"] if one else not ended):
            alone, status, _ = _run(order, package, [name])
            one = alone[-1] if alone[1:] else {"problem": policy.FAILED} if status else None
        if one and name:
            yield one | {"test": f"{package.path}.{name}"}
        elif one:  # any test leads through what comes before the first
            yield one | {"test": policy.IMPORT + package.path, "modules": [*found][1:2]}


def _listed(order: GoTest, package: Package) -> list[str]:
    with start(order, package, "^$", "1x", ["-test.list=."], subprocess.PIPE) as process:
        return _TESTS.findall(process.communicate()[0].decode(errors="replace"))


def _in_turns(
    order: GoTest, packages: dict[str, Package], key: str, orders: Any, turns: Turns
) -> _Seen:
    path, _, name = key.rpartition(".")
    if imports := key.startswith(policy.IMPORT):
        path, name = key.removeprefix(policy.IMPORT), "".join(orders["modules"][key])
    if not (package := packages.get(path)) or _build(order, package):
        return {"test": key, "problem": policy.FAILED}
    turns.announce(Case.named(key))
    if turns.advice.get("facts", {}).get(policy.FRESH_LAYOUT):
        package = relinked(order, package)
    offer = 1 if imports or key in orders["once"] else _repeats(order, package, name)
    count, _, cpu = turns.begin(offer, 0, False)
    with pinned(cpu):
        state, began, found = policy.MORE, time.monotonic(), _Seen()
        while turns.take(state):
            seen, status, _ = _run(order, package, [name], f"-test.count={count}", "-test.cpu=1")
            own = seen[:1] if imports else seen[1:]
            found = found or (own[0] if own else {"problem": policy.FAILED, "runs": []})
            if status and count > 1:  # perhaps it cannot be repeated
                found, count = {}, 1
                continue
            later = sorted((one["runs"][0] for one in own[1:]), key=lambda run: run["time"])
            # About half of a short test's runs take several times as long, so the median jumps.
            found["runs"] += later[len(later) // 5 :][:1]
            done = not later or time.monotonic() - began > _LONG_SECONDS
            enough = (
                policy.ENOUGH if len(found["runs"]) > _TURNS[orders["briefly"]] else policy.MORE
            )
            state = policy.PLENTY if done else enough
        if key in orders["weighed"] and count > 1:
            seen = _run(order, package, [name], f"-test.count={count}", weighs=True)[0][2:]
            sizes = {"peak_memory": "touched", "kept_memory": "kept"} if seen else {}
            found["memory"] = {k: median_low(one[v] for one in seen) for k, v in sizes.items()}
    turns.running(None)
    return found | {"test": key}


def _repeats(order: GoTest, package: Package, name: str) -> int:
    """The first few runs of a short test are still slow, each for reasons of its own."""
    seen = _run(order, package, [name], "-test.cpu=1")[0][1:]
    fitting = int(_NS_A_TURN / max(seen[0]["runs"][0]["time"], 1)) if seen else 0
    return min(max(fitting, _REPEATS[0]), _REPEATS[1])


def _run(
    order: GoTest, package: Package, names: list[str], *more: str, weighs: bool = False
) -> tuple[list[_Seen], int, str]:
    """Return a record of the start-up and of each run of a test, the status, and the output."""
    flags = [f"-test.run=^({'|'.join(names)})$", *more] if names else []
    if not any(flag.startswith("-test.parallel") for flag in order.test_flags):
        flags.append(f"-test.parallel={max(all_cpus(), 2)}")  # on one CPU too: subtests may meet
    with tempfile.NamedTemporaryFile() as file, tempfile.NamedTemporaryFile() as printed:
        os.environ.update(BENCHPROOF_GO_RUNS=file.name, BENCHPROOF_GO_WEIGHS="1" * weighs)
        status = start(order, package, "^$", "1x", flags, printed.fileno()).wait()
        seen, output = [json.loads(line) for line in file], _text(printed.name)
    failed = set(re.findall(r"(?m)^--- FAIL: (\S+)", output))
    return (
        [one | {"problem": policy.FAILED} if one["test"] in failed else one for one in seen],
        status,
        output,
    )


def _text(path: str | Path) -> str:
    return Path(path).read_text("utf-8", "replace")


def _report(*observations: _Seen) -> None:
    records.append(os.environ[policy.OBSERVATIONS], list(observations))
