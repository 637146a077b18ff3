"""From a `profile.coz` to curves: how much the program would gain if a line were faster."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import linear_regression

from benchproof.errors import UnreadableResults
from benchproof.model.evidence import REPEATED_CURVE, CozResult, CozSupport
from benchproof.model.lines import json_object

_THROUGHPUT = ("throughput-point", "progress-point")
_WHOLE = re.compile(r"\d{1,20}")


@dataclass
class _Point:
    """The experiments with one speed-up of one line, as one progress point saw them."""

    experiments: int = 0
    samples: int = 0
    duration: float = 0
    visits: float = 0
    occupancy: float = 0

    def cost(self, kind: str) -> float:
        """Return the time between visits or, by Little's law, from arrival to departure."""
        return (self.duration if kind == "throughput" else self.occupancy) / self.visits


def curves(text: str, name: str, workload: str) -> list[CozResult]:
    """Read the curves of a Coz profile, the most promising first."""
    points: dict[tuple[str, str, str], dict[float, _Point]] = defaultdict(
        lambda: defaultdict(_Point)
    )
    experiment: tuple[str, float, float, int] | None = None
    known = False
    for at, kind, fields in _records(text):
        known |= kind in ("startup", "experiment")
        try:
            if kind == "experiment":
                samples = int(_number(fields.get("selected-samples", "0")))
                experiment = (
                    fields["selected"],
                    _number(fields["speedup"]),
                    _number(fields["duration"]),
                    samples,
                )
            elif kind == "startup":
                experiment = None
            elif experiment and kind in (*_THROUGHPUT, "latency-point"):
                line, speedup, duration, samples = experiment
                visits = _number(fields["delta" if kind in _THROUGHPUT else "arrivals"])
                way = "throughput" if kind in _THROUGHPUT else "latency"
                if visits and duration:
                    point = points[line, way, fields["name"]][speedup]
                    point.experiments += 1
                    point.samples += samples
                    point.duration += duration
                    point.visits += visits
                    point.occupancy += _number(fields.get("difference", "0")) * duration
        except (KeyError, ValueError) as error:
            raise UnreadableResults(
                f"{name}:{at}: this {kind} is cut short or garbled at {error}"
            ) from None
    if not known:
        raise UnreadableResults(f"{name}: it is no profile of Coz's")
    results = [_curve(workload, *key, by_speedup) for key, by_speedup in points.items()]
    return sorted(
        results, key=lambda r: (r.support.status != REPEATED_CURVE, -r.max_program_speedup)
    )


def busiest_lines(text: str) -> list[str]:
    counts: Counter[str] = Counter()
    for _, kind, fields in _records(text):
        if kind == "samples" and _WHOLE.fullmatch(fields.get("count", "")):
            counts[fields.get("location", "")] += int(fields["count"])
    return [line for line, _ in counts.most_common()]


def _records(text: str) -> Iterator[tuple[int, str, dict[str, str]]]:
    for at, line in enumerate(text.split("\n"), 1):
        kind, *pairs = line.strip().split("\t")
        fields = {key: value for key, _, value in (p.partition("=") for p in pairs)}
        if kind.startswith('{"'):  # later versions write JSON lines
            record = json_object(line.encode(errors="replace")) or {"type": "experiment"}
            fields = {key.replace("_", "-"): str(value) for key, value in record.items()}
            kind = fields.get("type", "").replace("_", "-")
        yield at, kind, fields


def _number(text: str) -> float:
    """Parse a number, within bounds that let no product or ratio of such numbers overflow."""
    if (value := float(text)) and not 1e-30 <= value < 1e30:
        raise ValueError(f"{text!r:.60}")
    return value


def _curve(
    workload: str, line: str, kind: str, name: str, points: dict[float, _Point]
) -> CozResult:
    # Without experiments at 0, the least speed-up is all that there is to compare with.
    reference = points[min(points)].cost(kind)
    curve = [
        (s, 1 - points[s].cost(kind) / reference if reference else 0.0) for s in sorted(points)
    ]
    speedups, gains = zip(*curve, strict=True)
    fewest = min(point.experiments for point in points.values())
    status = (
        "point_only" if len(points) < 2 else "unreplicated_curve" if fewest < 2 else REPEATED_CURVE
    )
    file, _, number = line.rpartition(":")
    return CozResult(
        workload=workload,
        kind=kind,
        file=file,
        line=int(number) if _WHOLE.fullmatch(number) else 0,
        progress_point=name,
        min_program_speedup=min(gains),
        max_program_speedup=max(gains),
        slope=linear_regression(speedups, gains).slope if len(curve) > 1 else 0,
        total_selected_samples=sum(point.samples for point in points.values()),
        support=CozSupport(
            status=status,
            speedup_point_count=len(points),
            experiment_count=sum(point.experiments for point in points.values()),
            baseline_experiment_count=points[0].experiments if 0 in points else 0,
            minimum_experiments_per_point=fewest,
        ),
        curve=[list(point) for point in curve],
    )
