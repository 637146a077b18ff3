"""One process's benchmarks: which to run, measuring each, and writing down what they gave."""

from __future__ import annotations

import gc
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from . import devices, records
from .allocations import LONGEST_COUNTED_NS, Tally, steadily
from .answers import digest
from .case import Case
from .clock import Clock
from .sampling import Sampler
from .turns import Turns
from .work import Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .records import Record

    Counting = Callable[[Tally], Callable[[], None]]
    """Runs under the tally, and returns what to do once its counts can be read."""

_LEAST_NUMBER, _LARGEST_NUMBER = 1e-100, 1e18


class BadSetting(ValueError):
    """A BENCH_* variable cannot be used."""


class Harness:
    def __init__(self) -> None:
        self.filter = os.environ.get("BENCH_FILTER", "")
        self.selection = _selection(os.environ.get("BENCH_SELECT"))
        least = os.environ.get("BENCH_MIN_TIME_NS", "").strip()
        if least and not (least.isascii() and least.isdigit()):
            raise BadSetting(f"BENCH_MIN_TIME_NS must be a number of nanoseconds, not {least!r}")
        self._least_ns = int(least) if least else None
        self.turns = Turns()
        self.rows: dict[str, Record] = {}
        self.summaries: list[Record] = []
        self.failed: dict[str, Case] = {}
        self.pending: list[tuple[Case, Counting]] = []

    def place(self, case: Case) -> int | None:
        """Return its position, or None if not selected. Both sides keep this order, and so meet."""
        if self.filter not in case.name or case.key in self.turns.left_out:
            return None
        if self.selection is None:
            return 0
        return self.selection.get(case.key, self.selection.get(case.name))

    def least_ns(self, case: Case) -> int | None:
        if self._least_ns is None and case.min_time is not None:
            return round(case.min_time * 1e9)
        return self._least_ns

    def measure(
        self, case: Case, work: Work, counted: Work | None, count: bool | None, **facts: int
    ) -> Record:
        """`counted` is the work whose allocations are counted later, if `count` says so."""
        sampler = Sampler(work.sample, self.turns, work.start_trace(), lambda: work.awaited)
        sampler.facts.update(facts)
        devices.forget_peak()
        repeatable = not (case.prepare or case.teardown)
        if own := self.turns.own_way:
            length_ns = 0 if self.turns.only_company else own["share"] * 1e9
            sampler.at_length(case.warmup, length_ns, repeatable)
            return self.add(case, sampler)
        sampler.measure(case.warmup, self.least_ns(case), repeatable)
        row = self.add(case, sampler)
        if work.trace and work.trace.follows:
            self._tell_answer(work)
        work.queries.complete(lambda: work.sample(1, Clock()))
        self.turns.tell_queries(work.queries.told())
        if examine(lambda: work.sample(sampler.evals, sampler.clock), sampler.evals):
            return row
        if count is None:
            count = case.insists or row["median_ns"] <= LONGEST_COUNTED_NS
        if counted and count and not devices.waiter():  # its threads allocate as they please
            self.pending.append((case, lambda tally: _count(case, counted, row, tally)))
        return row

    def _tell_answer(self, work: Work) -> None:
        """Tell the launcher the work's result, if a later call returns the same as the first."""
        if (answer := digest(work.result)) is not None:
            if work.latest is work.result is not None:  # each call may change it
                work.sample(1, Clock())
            if digest(work.latest) == answer:
                self.turns.tell_answer(answer)

    def add(self, case: Case, sampler: Sampler) -> Record:
        row = self.rows[case.key] = records.bench_end(case, sampler.evals, sampler.totals)
        if sampler.first_ns:
            row["first_call_ns"] = sampler.first_ns
        if peak := devices.peak_bytes():
            row["device_peak_bytes"] = peak
        if self.turns.at_once:
            row["paired_samples"] = "at_once"
        return row

    def numbers(self, recorded: Iterable[tuple[object, object]]) -> dict[str, float]:
        """Return those of a test's own records that can be compared."""
        found = {}
        for name, value in recorded:
            if isinstance(value, bool) or not hasattr(value, "__float__"):
                continue
            try:
                number = float(value)
            except (TypeError, ValueError, OverflowError):  # as of an array
                continue
            if number == 0 or _LEAST_NUMBER < number < _LARGEST_NUMBER:
                found[str(records.plain(str(name)))] = number
            else:
                message = f"{name} is {number:g}, and only figures from 0 to 1e18 are compared"
                self.turns.remark("figure_not_compared", message)
        return found

    def count_allocations(self) -> None:
        """Count the allocations of all pending cases, apart from any timed sample."""
        pending, self.pending = self.pending, []
        if not pending:
            return
        tally = Tally()
        finishers: list[Callable[[], None]] = []

        def count(counting: Counting) -> Callable[[], None]:
            return lambda: finishers.append(counting(tally))

        try:
            with tally.tracking():
                for case, counting in pending:
                    self.guard(case, count(counting))
        except (ImportError, OSError, RuntimeError) as error:
            advice = "install memray for the measured Python"
            reason = advice if isinstance(error, ImportError) else f"memray failed: {error}"
            self.turns.remark("allocations_not_counted", f"allocations are not counted; {reason}")
        for finish in finishers:
            finish()

    def guard(self, case: Case, action: Callable[[], None]) -> None:
        """Run the action, and record what it raises as this benchmark's failure alone."""
        try:
            action()
        except (Exception, SystemExit) as error:
            import traceback

            ours = (os.path.dirname(__file__), "<timed loop>")
            frames = traceback.extract_tb(error.__traceback__)
            details = "".join(
                traceback.format_list([f for f in frames if not f[0].startswith(ours)])
            )
            problem = traceback.format_exception_only(type(error), error)[-1].strip()
            print(f"{case.name} raised {problem}\n{details}", file=sys.stderr)
            self.fail(case, problem, details)
        self.turns.running(None)

    def fail(self, case: Case, problem: str, details: str) -> None:
        self.rows.pop(case.key, None)
        self.failed[case.key] = case
        self.turns.fail(case, problem, details)

    def withdraw(self, case: Case, reason: str) -> None:
        """Drop a case that was skipped or expected to fail, perhaps after it had begun."""
        self.rows.pop(case.key, None)
        self.turns.withdraw(case, reason)

    def write(self, defined: Sequence[Case]) -> None:
        self.turns.running(None)
        self.turns.close()
        if self.turns.advice.get("survey") and sys.dont_write_bytecode:
            _keep_bytecode()
        if self.turns.advice:
            gc.freeze()  # collecting it all on the way out can take longer than the benchmarks
        errors = Counter(case.suite for case in self.failed.values())
        rows: dict[str, list[Record]] = {suite: [] for suite in errors}
        for row in self.rows.values():
            rows.setdefault(row["suite"], []).append(row)
        if not (rows or self.summaries) and self.selection is None:
            # Or it would look like a program that reports nothing, and be timed as a whole.
            rows[defined[0].suite if defined else "empty"] = []
        definitions = Counter(case.suite for case in defined)
        groups = (records.group(s, definitions[s], rows[s], errors[s]) for s in rows)
        if path := os.environ.get("BENCH_JSONL"):
            records.append(path, (record for group in groups for record in group))
        if path := os.environ.get("BENCH_SUMMARY_JSONL"):
            records.append(path, self.summaries)


def examine(sample: Callable[[], object], evals: int) -> bool:
    """Give a benchmark to the probe under `explain`, and return whether there was one."""
    probe = getattr(sys.modules.get("_benchproof_probe"), "examine", None)
    if probe:
        probe(sample, evals)
    return bool(probe)


def _keep_bytecode() -> None:
    """Write the side's bytecode, or every later process would compile the project again."""
    import compileall

    root = os.environ.get("BENCHPROOF_ROOT", "\0") + os.sep
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.startswith(root):
            compileall.compile_file(file, quiet=2)


def _count(case: Case, work: Work, row: Record, tally: Tally) -> Callable[[], None]:
    span, empty = steadily(lambda: work.spans(row["evals"], tally))

    def finish() -> None:
        if counts := tally.count(span, empty):
            records.add_allocations(row, case.allocations, counts)

    return finish


def _selection(path: str | None) -> dict[str, int] | None:
    if not path:
        return None
    try:
        with open(path, encoding="utf-8-sig") as file:
            return {line.strip(): at for at, line in enumerate(file)}
    except (OSError, UnicodeError) as error:
        raise BadSetting(f"BENCH_SELECT: cannot read {path} as UTF-8: {error}") from None
