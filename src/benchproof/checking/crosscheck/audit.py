"""Our short samples rest on assumptions, so the harness itself runs what was timed, once a side.

The sides share a CPU for that where they can, and each is charged its own part of the time.
Where it disagrees, and does so again, that benchmark's rounds are left to the harness.
"""

from collections.abc import Collection, Generator, Iterator
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from benchproof.agent.policy import AWAITED, COLD, WAITS
from benchproof.analysis.audit import Discrepancy, auditable, discrepancies, unaudited
from benchproof.analysis.matching import listed
from benchproof.analysis.workload_state import WorkloadState
from benchproof.measure.designs.design import Pairing
from benchproof.measure.dispatcher import Failed
from benchproof.measure.launcher.messages import Direction, OwnLoop
from benchproof.measure.runner import ALONE, TOGETHER, Played, Slot
from benchproof.model.journal import Audited, Event, Note, OwnWay, Purpose
from benchproof.model.manifest import SIDES, Side
from benchproof.model.series import Series
from benchproof.model.wire.receipt import MOST_BENCHMARKS
from benchproof.units import format_quantity

SECONDS = 4.0
"""For each side. Many benchmarks share it, but each gets its least share of the usual length."""
_LEAST_SHARE = 0.1
_USUAL_SECONDS, _USUAL_CALLS = 1, 5
_SHORTER, _IN_COMPANY_SHARE = 1 / 8, 0.02
_GROSS = 1.5

_Figures = dict[Side, float]


class _Way(NamedTuple):
    share: float
    in_company: bool = False


class _Suspicion(NamedTuple):
    series: Series
    found: set[Discrepancy]
    gross: bool = True


class Audit:
    def __init__(self, state: WorkloadState, pairing: Pairing) -> None:
        self._state, self._pairing, self._suite = state, pairing, pairing.suite
        self._runner = pairing.suite.runner

    def announce(self) -> Iterator[Event]:
        """After the warm-up."""
        job = self._runner.job
        if self._suite.takes_turns and job.kind.is_its_process and not job.wrap:
            yield Audited(workload=job.name, benchmarks=[])

    def run(self, names: list[str], seconds: float) -> Iterator[Event]:
        share, _ = self._length(names, seconds)
        trouble = yield from self._play("audit", names, _Way(share), self._never_ran())
        yield from self._adopt_unknown(_Way(share))
        if missing := {name for name in names if not any(s.audit for s in self._series([name]))}:
            message = f"the harness itself gave no figure to check ours by: {listed(missing)}"
            message += f" (it {trouble})" if trouble else ""
            yield Note(workload=self._state.entry.name, kind="no_audit", message=message)
        series = [one for one in self._series(names) if one.values["candidate"] and not one.own_way]
        at_length = [found for found in map(self._by_the_audit, series) if found]
        shown = {id(one.series): one.found for one in at_length}
        # What a run alone has shown would show in company too, and says nothing about the order.
        in_order = [
            one._replace(found=unexplained)
            for one in map(self._by_the_warm_up, series)
            if one and (unexplained := one.found - shown.get(id(one.series), set()))
        ]
        shorter = max(share * _SHORTER, _LEAST_SHARE)
        yield from self._try(_Way(shorter, in_company=True), in_order, _GROSS, briefly_first=True)
        if shorter < share / 2:
            yield from self._try(_Way(shorter), at_length, fully=True)
        yield from self._try(_Way(share), at_length)
        yield from self._try(
            _Way(share, in_company=True), [s for s in at_length if s.gross], _GROSS
        )
        yield Audited(workload=self._state.entry.name, benchmarks=names)

    def rounds(self, names: Collection[str]) -> Iterator[Event]:
        """One for each of these, which go their harness's own way."""
        groups: dict[_Way, list[str]] = {}
        for name, own in self._state.own_ways.items():
            if name in names:
                groups.setdefault(_Way(own.share, own.in_company), []).append(name)
        for way, group in groups.items():
            had = [len(series.values["candidate"]) for series in self._series(group)]
            trouble = yield from self._play("measurement", group, way)
            if had == [len(series.values["candidate"]) for series in self._series(group)]:
                problem = trouble or f"no longer gives a figure for {listed(group)}"
                raise Failed(self._runner.job.failure("candidate", problem))

    @property
    def due(self) -> list[str]:
        return unaudited(self._state)

    def expected_seconds(self, names: Collection[str]) -> float:
        """Return the time for those of these that are still to be audited, if nothing disagrees."""
        if self._state.audited is None or not (left := {*names}.difference(self._state.audited)):
            return 0
        return self._length(left, SECONDS)[1] + self._suite.process_ns / 1e9

    def usual_seconds(self, names: Collection[str]) -> float:
        """Return about what the harness spends on these, on one side."""
        calls = (m.advice.call_ns / 1e9 for m in self._suite.members.values() if m.name in names)
        return sum(max(_USUAL_SECONDS, call * _USUAL_CALLS) for call in calls)

    def _length(self, names: Collection[str], seconds: float) -> tuple[float, float]:
        """Return the share of its usual length that each gets, and the seconds of all."""
        usual = self.usual_seconds(names) or 1
        share = min(max(min(SECONDS, seconds) / usual, _LEAST_SHARE), 1)
        return share, share * usual

    def _series(self, names: Collection[str]) -> list[Series]:
        return [s for s in self._state.deciding() if s.origin in names and auditable(s)]

    def _by_the_audit(self, series: Series) -> _Suspicion | None:
        if not (series.audit and (found := self._against(series, series.audit))):
            return None
        return _Suspicion(series, found, bool(self._against(series, series.audit, _GROSS)))

    def _by_the_warm_up(self, series: Series) -> _Suspicion | None:
        """That has run the whole suite, briefly and in its order."""
        if series.metric != "time" or len(series.looks) < len(SIDES):
            return None
        member = self._suite.members.get(series.key or "")
        cold = member is None or member.advice.facts.get(COLD)
        found = {
            (place, way)
            for place, way in self._against(series, series.looks, _GROSS)
            if place == "change" or (way == "above" and not cold)
        }
        return _Suspicion(series, found) if found else None

    def _against(self, series: Series, figures: _Figures, leeway: float = 1) -> set[Discrepancy]:
        member = self._suite.members.get(series.key or "")
        apart = member is None or member.advice.parallel or member.advice.facts.get(WAITS)
        leeway = max(leeway, _GROSS if apart or not self._together else 1)
        kind = self._runner.job.kind
        # The collector's work follows the bytes, and so needs no timing if those get a verdict.
        allocated = (
            min(one.values["candidate"], default=0)
            for one in self._series([series.origin])
            if one.metric == "allocated_bytes"
        )
        unseen_ns = kind.loop_ns + kind.collector_ns * next(allocated, 0)
        return discrepancies(series, figures, unseen_ns, leeway)

    @property
    def _together(self) -> bool:
        """Both sides may run at once. One after the other, the machine's drift counts in full."""
        return bool(self._state.choice and self._state.choice.design == TOGETHER.name)

    def _try(
        self,
        way: _Way,
        suspects: list[_Suspicion],
        leeway: float = 1,
        fully: bool = False,
        briefly_first: bool = False,
    ) -> Iterator[Event]:
        """Those that this way shows again go on in it. A short one must show it `fully`."""
        left = [one for one in suspects if one.series.origin not in self._state.own_ways]
        # In company the sides feel other noise, so it must show twice. A brief run only sifts,
        # since it may hold little but a first call.
        first = way._replace(share=_IN_COMPANY_SHARE) if briefly_first else way
        for attempt in (first, way) if way.in_company else (way,):
            before = [one.series.audit for one in left]
            if left:
                yield from self._play("audit", [one.series.origin for one in left], attempt)
            left = [
                one
                for one, earlier in zip(left, before, strict=True)
                if one.series.audit is not earlier and self._shows_again(one, leeway, fully)
            ]
        for name, series in {one.series.origin: one.series for one in reversed(left)}.items():
            yield self._own_way(name, way, _reason(series, way))

    def _shows_again(self, suspect: _Suspicion, leeway: float, fully: bool) -> bool:
        series, found, _ = suspect
        shown = self._against(series, series.audit, leeway) & found
        in_change = {discrepancy for discrepancy in found if discrepancy[0] == "change"}
        return bool(shown) and (shown >= (in_change or found) or not fully)

    def _adopt_unknown(self, way: _Way) -> Iterator[Event]:
        unknown = (s for s in self._state.deciding() if s.audit and not (s.looks or s.own_way))
        for name, metric in {
            s.origin: s.metric for s in unknown if not s.values["candidate"]
        }.items():
            yield self._own_way(name, way, f"only the harness itself gives its {metric}")

    def _own_way(self, name: str, way: _Way, reason: str) -> OwnWay:
        return OwnWay(
            workload=self._state.entry.name, benchmark=name, reason=reason, **way._asdict()
        )

    def _never_ran(self) -> list[str]:
        """The keys of those that we took for skipped. The harness may know better."""
        reports = (
            one.report for played in self._pairing.warm.seen for one in played.outcomes.values()
        )
        skipped = {key for report in reports if report for key in report.skipped}
        return [] if self._state.audited else sorted(skipped - self._suite.members.keys())

    def _play(
        self, purpose: Purpose, names: list[str], way: _Way, also: Collection[str] = ()
    ) -> Generator[Event, None, str | None]:
        """Returns what went wrong on both sides. What fails only on the candidate is a failure."""
        members, wanted = self._suite.members, {s.key or "" for s in self._series(names)}
        keys = [key for key, member in members.items() if len(member.sides) > 1]
        last = max((at for at, key in enumerate(keys) if key in wanted), default=-1)
        keys = [key for key in keys[: last + 1] if way.in_company or key in wanted]
        keys += [*sorted(wanted - members.keys()), *also]
        for start in range(0, len(keys), MOST_BENCHMARKS):
            part = keys[start : start + MOST_BENCHMARKS]
            advice = {key: members[key].advice for key in wanted & members.keys()}
            awaits = any(one.facts.get(AWAITED) for one in advice.values())
            loop = OwnLoop(share=way.share, in_company=way.in_company, stand_in=awaits)
            cpu, patience = self._runner.draw_cpu(), self._runner.job.timeout
            direction = Direction(
                selection=part, advice=advice, own_loop=loop, cpu=cpu, patience=patience
            )
            style = TOGETHER if self._together else ALONE
            [played] = self._runner.play_all(purpose, style, [Slot(direction=direction)])
            trouble = _troubles(played)
            yield played.discarded if trouble else played.round
            if "baseline" in trouble:
                return trouble["baseline"][0]
            if trouble:
                problem, output = trouble["candidate"]
                failure = self._runner.job.failure("candidate", f"{problem}, in a longer run")
                raise Failed(replace(failure, error_output=output))
        return None


def _troubles(played: Played) -> dict[Side, tuple[str, str]]:
    """Each side's problem, and its last words."""
    found = {failure.side: (failure.problem, failure.error_output) for failure in played.failures}
    for side, outcome in played.outcomes.items():
        for fault in outcome.report.failed.values() if outcome.report else ():
            found[side] = (f"failed in {fault.name}: {fault.problem}", fault.details)
    return found


def _reason(series: Series, way: _Way) -> str:
    ours = {side: median(series.values[side]) for side in SIDES}
    their, our = (
        " -> ".join(format_quantity(figures[side], series.unit) for side in SIDES)
        for figures in (series.audit, ours)
    )
    how = "in the suite's order" if way.in_company else "in a long run"
    return f"{how} its {series.metric.replace('_', ' ')} is {their}, and in short samples {our}"
