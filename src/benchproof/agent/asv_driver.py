"""Runs an asv suite with our harness. It takes the flags of `asv run`."""

from __future__ import annotations

import argparse
import json
import os
import pickle
import random
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import perf_counter, perf_counter_ns
from typing import Any

from . import asv_values, records
from .asv_discovery import Found, discover
from .case import Case
from .clock import Clock
from .harness import BadSetting, Harness
from .policy import PLENTY
from .work import Work, on_a_roomy_stack

# A set-up longer than both of these is made once a process, and else before every call. The audit
# holds that against asv's own runner.
_CHEAP_SET_UP_NS, _CHEAP_SET_UP_CALLS = 50_000_000, 5
_USUAL_SECONDS = 0.4
_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_LAST_COMMA = re.compile(r'"(?:\\.|[^"\\])*"|,(?=\s*[}\]])')


class _Skipped(Exception):
    """A benchmark is skipped, and the exception's text is the reason."""


class _Caches:
    """As in asv, each `setup_cache` has a folder of its own, in which its benchmarks run."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._made: dict[str | None, tuple[str, bytes]] = {}

    def enter(self, theirs: Any) -> None:
        if (key := theirs.setup_cache_key) not in self._made:
            os.makedirs(own := os.path.join(self._folder, str(len(self._made))), exist_ok=True)
            os.chdir(own)
            try:
                self._made[key] = own, pickle.dumps(theirs.do_setup_cache())
            except NotImplementedError as error:
                raise _Skipped(str(error)) from None
        own, pickled = self._made[key]
        os.chdir(own)
        theirs.set_cache(pickle.loads(pickled))


class _Benchmark:
    def __init__(self, theirs: Any) -> None:
        self.theirs, self.has_hooks = theirs, bool(theirs._setups or theirs._teardowns)
        self.set_up_ns, self._ready, self._used = 0, False, False
        self._arguments = theirs._build_params()

    def prepare(self, anew: bool = False) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """With `anew`, what an earlier sample has used is set up again."""
        if anew and self._used:
            self.tear_down()
        if not self._ready:
            started = perf_counter_ns()
            if self.theirs.do_setup():
                raise _Skipped("its setup or a mark says so")
            self._ready, self.set_up_ns = True, perf_counter_ns() - started
        self._used = anew
        return self._arguments, {}

    def run(self) -> Any:
        self.prepare()
        return self.theirs.do_run()

    def tear_down(self) -> None:
        if self._ready:
            self._ready = False
            self.theirs.do_teardown()


def _raise(error: Exception) -> None:
    raise error


class _Run:
    def __init__(self, attributes: dict[str, Any], scratch: str) -> None:
        self.harness = Harness()
        self._attributes = attributes
        self._caches = _Caches(scratch)

    def cases(self, folder: str, patterns: list[re.Pattern[str]]) -> dict[Case, Found]:
        """A module may be slow to import, so a round imports only those that it needs."""
        harness, keys = self.harness, "\n".join(self.harness.selection or ())
        broken: dict[str, Exception] = {}

        def chosen(name: str) -> bool:
            return not patterns or any(pattern.search(name) for pattern in patterns)

        def find(wanted: Callable[[str], bool]) -> dict[Case, Found]:
            found = {one.full_name: one for one in discover(folder, wanted, broken)}.values()
            return {Case(f.module or "asv", f.name, main): f for f in found if chosen(f.full_name)}

        cases = find(lambda module: not keys or module in keys)
        if keys and sum(harness.place(case) is not None for case in cases) < len(
            harness.selection or ()
        ):
            cases = find(lambda _: True)  # a benchmark may go by a name of its own
        for module, error in broken.items():
            if not keys and (chosen(module) or not cases):
                harness.guard(Case(module, "(import)", main), partial(_raise, error))
            elif not keys:
                harness.turns.remark(
                    "not_imported",
                    f"{module} was not searched, since importing it raised {error!r:.200}",
                )
        return cases

    def measure(self, case: Case, found: Found) -> None:
        measured, count = self.harness.turns.announce(case)
        if measured:
            self.harness.guard(case, partial(self._unless_skipped, case, found, count))

    def _unless_skipped(self, case: Case, found: Found, count: bool | None) -> None:
        try:
            attributes = self._attributes
            if own := self.harness.turns.own_way:
                lengths = {"warmup_time": 0, "repeat": (1, 10**9, own["share"] * _USUAL_SECONDS)}
                attributes = {**attributes, **lengths}
            random.seed(case.key)  # so that `setup` draws the same data on both sides
            self._caches.enter(theirs := found.anew(attributes))
            benchmark = _Benchmark(theirs)
            try:
                if found.kind == "time" and self.harness.turns.own_way:
                    row = asv_values.in_a_copy(partial(self._as_asv_does, case, benchmark))
                    self.harness.rows[case.key] = row
                elif found.kind.startswith("time"):
                    self._time(case, benchmark, count, raw=found.kind == "timeraw")
                else:
                    self._value(case, benchmark, found.kind)
            finally:
                benchmark.tear_down()
        except (_Skipped, NotImplementedError) as error:
            if type(error) is NotImplementedError:  # in a call, only asv's own class is a skip
                raise
            self.harness.withdraw(case, str(error))

    def _as_asv_does(self, case: Case, benchmark: _Benchmark) -> object:
        with self.harness.turns.own_turn(alone=benchmark.has_hooks) as parallel:
            (clock := Clock(wall_only=parallel)).open()
            began, found = clock.tick(), on_a_roomy_stack(benchmark.run)()
            share = clock.own_share(began)
        benchmark.tear_down()
        share = share if benchmark.theirs.timer is perf_counter else 1
        calls, total = len(found["samples"]), sum(found["samples"]) * share * 1e9
        return records.bench_end(case, calls * found["number"], [round(total * found["number"])])

    def _time(self, case: Case, benchmark: _Benchmark, count: bool | None, raw: bool) -> None:
        turns, (arguments, _) = self.harness.turns, benchmark.prepare()
        known = turns.advice.get("facts", {}).get("set_up_ns", 0)
        cheap = known <= max(_CHEAP_SET_UP_NS, _CHEAP_SET_UP_CALLS * turns.advice.get("call_ns", 0))
        single = bool(benchmark.theirs.number)
        anew = benchmark.has_hooks and (cheap or single)
        case.prepare = benchmark.prepare if anew else None
        if raw:
            function = asv_values.in_new_interpreter(benchmark.theirs.func(*arguments))
            work = Work(function, lambda: ((), {}), None, collect=False)
        else:
            work = Work(
                benchmark.theirs.func, partial(benchmark.prepare, anew), None, collect=False
            )
        self.harness.measure(
            case, work, None if raw else work, count, set_up_ns=benchmark.set_up_ns
        )
        self.harness.count_allocations()

    def _value(self, case: Case, benchmark: _Benchmark, kind: str) -> None:
        def peak() -> object:
            size = benchmark.run()
            benchmark.tear_down()
            return size

        self.harness.turns.begin(1, 0, False)
        self.harness.turns.take(PLENTY)
        value = asv_values.in_a_copy(peak) if kind == "peakmem" else benchmark.run()
        if value is None or value != value:  # NaN, which asv shows as skipped
            raise _Skipped("it gave no figure")
        if value < 0:
            raise ValueError(f"it gave {value}, and only figures of 0 or more can be compared")
        self.harness.summaries.append(
            records.value(case, kind, str(benchmark.theirs.unit), float(value))
        )


def main(scratch: str) -> int:
    parser = argparse.ArgumentParser(prog="asv run", allow_abbrev=False)
    parser.add_argument("--bench", "-b", action="append", default=[], type=_pattern)
    parser.add_argument("--attribute", "-a", action="append", default=[])
    parser.add_argument("--config")
    flags, others = parser.parse_known_args()
    try:
        folder = _benchmark_folder(flags.config)
        given = (attribute.partition("=") for attribute in flags.attribute)
        run = _Run({name: _literal(text) for name, _, text in given}, scratch)
    except BadSetting as error:
        print(error, file=sys.stderr)
        return 2
    if others:
        run.harness.turns.remark("flags_ignored", f"ignored in `asv run`: {' '.join(others)}")
    cases = run.cases(folder, flags.bench)
    places = {c: at for c in cases if (at := run.harness.place(c)) is not None}
    # A peak is measured in a copy of this process, which must not hold what others have left.
    order = sorted(places, key=lambda case: (cases[case].kind != "peakmem", places[case]))
    for case in order:
        run.measure(case, cases[case])
    run.harness.write(list(cases))
    return 0


def _benchmark_folder(given: str | None) -> str:
    names = [given] if given else ["asv.conf.json", "asv.conf.jsonc"]
    if not (path := next(filter(os.path.isfile, names), None)):
        raise BadSetting(f"there is no {names[0]} here; run it where that is, or give --config")
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        for pattern in (_COMMENT, _LAST_COMMA):  # their lines stay, for the place of an error
            text = pattern.sub(lambda m: m[0] if m[0][0] == '"' else "\n" * m[0].count("\n"), text)
        settings, home = json.loads(text), os.path.dirname(os.path.abspath(path))
        folder = os.path.join(home, settings.get("benchmark_dir", "benchmarks"))
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise BadSetting(f"{path}: this is no configuration of asv's: {error}") from None
    if not os.path.isdir(folder):
        raise BadSetting(f"{path}: its `benchmark_dir`, {folder}, is no folder")
    # asv would install the project. One that is not installed is taken from this side as it lies.
    if root := os.environ.get("BENCHPROOF_ROOT"):
        sys.path += [root, os.path.join(root, "src")]
    project, built = str(settings.get("project", "")), root or home
    os.environ.update(ASV="true", ASV_PROJECT=project, ASV_CONF_DIR=home, ASV_BUILD_DIR=built)
    os.environ.update(ASV_ENV_NAME="existing", ASV_ENV_TYPE="existing", ASV_ENV_DIR=sys.prefix)
    return os.path.normpath(folder)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None


def _literal(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return text


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="benchproof-") as folder:
        sys.exit(main(folder))
