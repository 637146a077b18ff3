"""The series and the state of one workload."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from benchproof.model import service
from benchproof.model.analysis import Comparison
from benchproof.model.counts import ExactFigure
from benchproof.model.journal import (
    MIXED,
    Basis,
    Choice,
    Failure,
    OwnWay,
    Process,
    Reach,
    Round,
    Tested,
)
from benchproof.model.manifest import SIDES, Side, WorkloadEntry
from benchproof.model.metric import ALLOCATION_METRICS, Metric, is_speed, metrics_of
from benchproof.model.results import Reported, Results
from benchproof.model.series import Series
from benchproof.stats.paired import Method, Needs

# Each metric, and how the parts of a round add up.
_COMBINED: dict[str, Callable[[Iterable[int]], int]] = {
    "time": sum,
    "cpu_time": sum,
    "peak_memory": max,
    "total_memory": max,
}
_ALWAYS = ("time", "cpu_time", "peak_memory")

_RoundValues = dict[tuple[str | None, str], dict[Side, float]]
"""What one round gave, by series."""


@dataclass
class WorkloadState:
    entry: WorkloadEntry
    method: Method
    series: dict[tuple[str | None, str], Series] = field(default_factory=dict)
    choice: Choice | None = None
    rounds: int = 0
    warmups: Counter[Side] = field(default_factory=Counter)
    positions: dict[Side, list[int]] = field(default_factory=dict)
    reach: Reach | None = None
    relaid: set[str] = field(default_factory=set)
    """The benchmarks whose code gets other addresses in each round."""
    audited: set[str] | None = None
    """This is None unless a harness is driven."""
    own_ways: dict[str, OwnWay] = field(default_factory=dict)
    tested: Tested | None = None
    counted: dict[tuple[str | None, str], ExactFigure] = field(default_factory=dict)
    aside: set[str] = field(default_factory=set)
    """The benchmarks that do not do on the candidate what they did."""
    restarted: int = 0
    doubt: str | None = None
    failures: list[Failure] = field(default_factory=list)
    """The failures that ended the whole workload."""
    failed_benchmarks: list[Failure] = field(default_factory=list)
    broken: dict[Side, dict[str, str]] = field(default_factory=lambda: {side: {} for side in SIDES})
    """The benchmarks that another tool reports as failed, and why."""
    skipped: dict[Side, set[str]] = field(default_factory=lambda: {side: set() for side in SIDES})
    warnings: dict[str, None] = field(default_factory=dict)
    judged: dict[tuple[str | None, str], tuple[object, Comparison]] = field(default_factory=dict)
    """Each series' latest comparison, with the state that it was made from."""
    _probes: list[_RoundValues] = field(default_factory=list)
    _measured: Counter[Side] = field(default_factory=Counter)
    _parts: dict[Side, list[dict[str, int]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.metrics = metrics_of(self.method)
        for metric in _ALWAYS:
            self._series(None, None, metric).may_gate = self.entry.domain.direct

    @property
    def gating(self) -> int:
        """How many comparisons share the error rate of the noisy ones."""
        return sum(not self.method.is_count(series.metric) for series in self.deciding())

    def deciding(self) -> list[Series]:
        return [s for s in self.usable() if s.on_both_sides and s.threshold(self.entry.rules)[1]]

    def usable(self) -> Iterable[Series]:
        """Return all series but a failed benchmark's, whose figures may share its fault."""
        failed = {name for names in self.broken.values() for name in names}
        if not failed:
            return self.series.values()
        return [series for series in self.series.values() if series.benchmark not in failed]

    def note_results(self, side: Side, results: Results | Reported) -> None:
        self.broken[side] |= results.failed
        self.skipped[side].update(results.skipped)
        self.warnings |= dict.fromkeys(results.warnings)

    def add_import(self, results: Results) -> None:
        """Every figure is a value of its own."""
        self.note_results("candidate", results)
        most, known, workload = 1, self.series, self.entry.name
        for figure in results.figures:
            name = key, metric = figure.key or figure.benchmark, figure.metric
            if (series := known.get(name)) is None:
                known[name] = Series(
                    workload=workload,
                    benchmark=figure.benchmark,
                    key=key,
                    metric=metric,
                    traits=figure.traits,
                    values={"candidate": [figure.value]},
                    latest={"candidate": figure.reading()},
                )
                continue
            if series.latest["candidate"].method != (figure.method or figure.traits.unit):
                self.broken["candidate"][figure.benchmark] = "its figures are in unlike units"
            series.values["candidate"].append(figure.value)
            most = max(most, len(series.values["candidate"]))
        self._measured["candidate"] = max(self._measured["candidate"], most)

    def processes(self, side: Side) -> int:
        """Count the side's measured processes, taking the parts of a round as one."""
        return self._measured[side]

    def sources(self) -> dict[str, str | None]:
        """Map each benchmark that has had results to its key, or to None if it is a pipeline."""
        ours = (s for s in self.series.values() if s.looks or not s.audit)
        readings = (reading for series in ours for reading in series.latest.values())
        return {r.source: None if r.pipeline else r.key for r in readings}

    def cpu_times(self) -> dict[str, tuple[float, float]]:
        """Return both sides' latest CPU times, for each benchmark whose harness reports them."""
        latest = {
            s.benchmark: s.latest
            for s in self.usable()
            if s.metric == "cpu_time" and s.on_both_sides
        }
        return {
            name: (r["baseline"].value, r["candidate"].value) for name, r in latest.items() if name
        }

    def needs(self) -> Needs | None:
        """Return what the latest comparison of the workload's time still needs for a verdict."""
        _, row = self.judged.get((None, "time"), (None, None))
        return row.parts.needs if row and row.parts else None

    def counts_allocations(self, benchmark: str) -> bool | None:
        """Return False if their metrics are switched off, True if a rule names one, or None."""
        rules = self.entry.rules
        series = [self._blank(None, benchmark, metric) for metric in ALLOCATION_METRICS]
        gating = [one for one in series if one.threshold(rules)[1]]
        if any(r.metric == one.metric and one.named(r.benchmark) for one in gating for r in rules):
            return True
        return None if gating else False

    def fail(self, failure: Failure) -> None:
        if failure.benchmark is None:
            self.failures.append(failure)
            return
        self.failed_benchmarks.append(failure)
        self.judged.clear()
        # What it gave before may have come from the same fault, and must not look like a gain.
        self.series = {k: s for k, s in self.series.items() if s.source != failure.benchmark}

    def start_again(self, choice: Choice, fewest_rounds: int) -> None:
        # A test that could not have ended yet, and is left for a blind reason, has spent nothing.
        spent = self.rounds >= (fewest_rounds if choice.blind else 1)
        self.restarted = min(self.restarted + spent, len(self.method.attempt_shares) - 1)
        self.choice, self.rounds, self.doubt = choice, 0, None
        self._measured.clear()
        self.judged.clear()
        for series in self.series.values():
            if not series.own_way:
                series.forget()
        self.series[None, "time"].solo = [] if choice.design == MIXED else None
        for values in self._probes[: choice.kept_probes]:
            self.rounds += 1
            self._measured.update(SIDES)
            self._append(values, paired=True)
        self._probes = []

    def forget_unused_warmups(self) -> None:
        """A resumed run warms up anew, and must not seem to have warmed up more than another."""
        if not self._measured.total():
            self.warmups.clear()

    def add(self, round: Round, reported: Mapping[Side, Reported], paired: bool) -> list[Series]:
        """Add a round's figures, and return the series that gained a value."""
        if round.own_way:
            return self._add_own_way(round, reported)
        values: _RoundValues = {}
        last = round.part == round.parts
        for process in round.processes:
            side = process.side
            self.warmups[side] += last and round.purpose == "warmup" and not self._measured.total()
            if last and round.purpose == "measurement":
                self._measured[side] += 1
                if round.position is not None:
                    self.positions.setdefault(side, []).append(round.position)
            for metric, value in self._whole(round, process).items():
                self._series(None, None, metric)
                values.setdefault((None, metric), {})[side] = value
            self.note_results(side, own := reported.get(side) or Reported([], {}, []))
            for reading in own.readings:
                key, metric = reading.key, reading.metric
                series = self._series(key, reading.benchmark, metric, reading.traits)
                if not series.own_way:
                    series.latest[side] = reading
                    values.setdefault((key, metric), {})[side] = reading.value
            # A harness runs until it has enough samples, so its own duration says nothing.
            if "suite" in process.wrote:
                self.series[None, "time"].stop_gating()
            # Its memory may well be a compiler's or a runner's.
            if "results" in process.wrote or process.in_runner:
                self.series[None, "peak_memory"].stop_gating()
            if process.took_turns or "results" in process.wrote:
                self.series[None, "time"].may_gate = self.series[None, "cpu_time"].may_gate = False
        if round.purpose == "warmup":
            self._note_looks(values)
        elif round.purpose == "probe":
            self._probes.append(values)
        elif round.purpose == "measurement":
            self.rounds += last
            if (solo := self.series[None, "time"].solo) is not None and not round.own_clock:
                times = values.pop((None, "time"))
                solo.append((times["baseline"] or 1, times["candidate"] or 1))
                del values[None, "cpu_time"]
            return self._append(
                values, paired, round.processes[0].side if round.own_clock else None
            )
        return []

    def _add_own_way(self, round: Round, reported: Mapping[Side, Reported]) -> list[Series]:
        values: _RoundValues = {}
        for process in round.processes:
            own = reported.get(process.side) or Reported([], {}, [])
            self.note_results(process.side, own)
            for reading in own.readings:
                series = self._series(
                    reading.key, reading.benchmark, reading.metric, reading.traits
                )
                series.latest.setdefault(process.side, reading)
                by_side = values.setdefault((reading.key, reading.metric), {})
                by_side[process.side] = reading.value
        measured = []
        for name, by_side in values.items():
            series = self.series[name]
            if len(by_side) == 2 and round.purpose == "audit":
                series.audit = by_side
            elif len(by_side) == 2 and series.own_way:
                for side, value in by_side.items():
                    series.values[side].append(value)
                measured.append(series)
        return measured

    def go_own_way(self, way: OwnWay) -> None:
        """The metrics that the harness does not give are measured as before."""
        self.own_ways[way.benchmark] = way
        self.judged.clear()
        for series in self.series.values():
            if series.origin == way.benchmark and series.audit:
                series.forget()
                series.own_way, series.as_built = True, []

    def set_aside(self, benchmark: str) -> None:
        self.aside.add(benchmark)
        self.judged.clear()
        for series in self.series.values():
            series.may_gate &= series.origin != benchmark

    def _note_looks(self, values: _RoundValues) -> None:
        for name, by_side in values.items():
            if series := self.series.get(name):
                best = max if series.traits.higher_is_better else min
                for side, value in by_side.items():
                    series.looks[side] = best(value, series.looks.get(side, value))

    def note_reach(self, reach: Reach) -> None:
        self.reach = reach
        self.judged.clear()
        self.series = {k: s for k, s in self.series.items() if s.origin not in reach.elsewhere}
        for series in self.series.values():
            series.may_gate &= series.origin not in reach.unlike

    def lay_out_anew(self, benchmarks: list[str]) -> None:
        self.relaid.update(benchmarks)
        self.judged.clear()
        for series in self.series.values():
            if series.origin in benchmarks and is_speed(series.unit):
                series.as_built = self.method.changes(*map(series.values.__getitem__, SIDES))
                series.forget()
                series.solo = None if series.solo is None else []

    def basis(self, series: Series) -> Basis | None:
        return self.reach.same.get(series.origin) if self.reach and not series.own_way else None

    def _append(
        self, values: _RoundValues, paired: bool, first: Side | None = None
    ) -> list[Series]:
        """Append the values to their series. If the sides took turns, `first` began."""
        measured = []
        for name, by_side in values.items():
            series = self.series.get(name)
            if series and (not paired or (len(by_side) == 2 and series.on_both_sides)):
                if paired and series.latest:
                    self._use_samples(series, by_side, first)
                for side, figure in by_side.items():
                    series.values[side].append(figure)
                measured.append(series)
        return measured

    def _use_samples(self, series: Series, by_side: dict[Side, float], first: Side | None) -> None:
        """Keep what the samples inside a round show. Paired by turn, they give its change."""
        old, new = (series.latest[side] for side in SIDES)
        rate, block = series.traits.higher_is_better, dict(self.method.turns_a_block)
        if first:
            if (size := block.get(self.entry.format or "")) and is_speed(series.unit):
                change = self.method.by_block(old.turns, new.turns, size, rate)
            else:
                baseline_began = None if series.latest[first].at_once else first == "baseline"
                change = self.method.by_turn(old.turns, new.turns, baseline_began)
            if change is not None:
                by_side["candidate"] = by_side["baseline"] * math.exp(change)
        if self.entry.format == service.FORMAT and old.samples and new.samples:
            series.percentiles.append((old.samples, new.samples))
        if any(old.turns) and any(new.turns):
            series.means.append(self.method.by_mean(old.turns, new.turns, rate))

    def _whole(self, round: Round, process: Process) -> dict[str, int]:
        if not self.entry.domain.direct:
            return {} if process.instructions is None else {"instructions": process.instructions}
        parts = self._parts[process.side] = self._parts.get(process.side, [])[: round.part - 1]
        parts.append(self.method.figures(process.usage, round.time_clock))
        if round.part != round.parts or round.subset:
            return {}
        return {
            name: _COMBINED[name](part[name] for part in parts)
            for name in parts[0]
            if name in parts[-1]
        }

    def _series(
        self, key: str | None, benchmark: str | None, metric: str, traits: Metric | None = None
    ) -> Series:
        if (series := self.series.get((key, metric))) is None:
            series = self.series[key, metric] = self._blank(key, benchmark, metric, traits)
        return series

    def _blank(
        self, key: str | None, benchmark: str | None, metric: str, traits: Metric | None = None
    ) -> Series:
        return Series(
            workload=self.entry.name,
            benchmark=benchmark,
            key=key,
            metric=metric,
            traits=traits or self.metrics[metric],
            usual_percent=self.method.percent,
            obeys=metric in self.method.obeyed,
        )
